import { unique } from "../../base/collections.js";
import { MfcError, refusal } from "../../model/errors/errors.js";
import { describeRefactor, type Refactor } from "../../model/plan.js";
import { FileView, type ViewSpec } from "../file-view.js";
import { viewAfter } from "./effect.js";
import { moveFile } from "./move-file.js";
import { renameSymbol } from "./rename-symbol.js";

export interface RefactoredFile {
  /** The file's path before the refactors. `path` is its path after them. */
  from: string;
  path: string;
  /** `undefined` if it only moved. */
  text: string | undefined;
  reason: string;
}

interface Refactored {
  files: RefactoredFile[];
  warnings: string[];
}

/** Carries out the refactors in order, each on the result of the last. Nothing is written. */
export function refactor({ spec, refactors }: { spec: ViewSpec; refactors: Refactor[] }): Refactored {
  let view = new FileView(spec);
  const files = new Map<string, RefactoredFile>();
  const warnings: string[] = [];
  for (const [index, step] of refactors.entries()) {
    const effect = located(`refactors[${index}]`, () =>
      step.kind === "move-file"
        ? moveFile(view, step.from, step.to)
        : renameSymbol(view, step.file, step.from, step.to),
    );
    const reason = describeRefactor(step);
    const touched = unique([...effect.moves.keys(), ...effect.texts.keys()]).map((file): RefactoredFile => {
      const [old = "", path = ""] = [file, effect.moves.get(file) ?? file].map((name) => view.relative(name));
      const earlier = files.get(old);
      files.delete(old);
      const reasons = earlier ? `${earlier.reason}; ${reason}` : reason;
      return { from: earlier?.from ?? old, path, text: effect.texts.get(file) ?? earlier?.text, reason: reasons };
    });
    for (const file of touched) files.set(file.path, file);
    warnings.push(...effect.warnings);
    view = viewAfter(view, effect);
  }
  return { files: [...files.values()], warnings };
}

function located<T>(at: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw error instanceof MfcError ? refusal(error.problems.map((problem) => ({ ...problem, at }))) : error;
  }
}
