import { nameOfKey, type CommitFiles } from "../../git/objects/commit-files.js";
import { getOrCreate } from "../../base/collections.js";
import { MODE } from "../../model/entry.js";
import type { Problem } from "../../model/errors/errors.js";
import { ancestorsOf, foldCase, joinPath, splitPath } from "../../base/paths.js";
import { sourcePathOf, vacatedPathOf, type FileChange } from "../../model/plan.js";
import { invalidPath, throughLinkProblem } from "../repo/paths.js";

/** Judges whether the plan's paths can exist side by side with each other and with the commit's. */
export class PathConflicts {
  readonly vacated: Set<string>;
  private readonly filled: Set<string>;
  /** The spellings that each folded name has among the plan's files and their folders. */
  private readonly planned = new Map<string, Set<string>>();
  private readonly committed = new Map<string, Promise<Map<string, string[]>>>();

  constructor(
    private readonly base: CommitFiles,
    changes: FileChange[],
  ) {
    this.vacated = new Set(changes.flatMap((change) => vacatedPathOf(change) ?? []));
    this.filled = new Set(changes.flatMap((change) => (change.operation === "delete" ? [] : change.path)));
    for (const file of this.filled) {
      for (const name of [...ancestorsOf(file), file])
        getOrCreate(this.planned, foldCase(name), () => new Set()).add(name);
    }
  }

  /** The problem if one of the change's paths leads through a link, a submodule or a file. */
  async routeProblem(change: FileChange): Promise<Problem | undefined> {
    const source = sourcePathOf(change);
    const from = source === undefined ? undefined : await this.obstructed(source, false);
    return from ?? (change.path === source ? undefined : this.obstructed(change.path, true));
  }

  /** The problem if the commit already uses the new path. */
  async takenProblem({ path: file }: FileChange): Promise<Problem | undefined> {
    if (this.vacated.has(file) || !(await this.survives(file))) return undefined;
    const isFolder = (await this.base.entry(file)) === null;
    const hint = isFolder ? "Choose another path." : 'Use the operation "modify" to change it, or choose another path.';
    return { code: "FILE_EXISTS", file, message: `${file} already exists${isFolder ? " as a folder" : ""}.`, hint };
  }

  /** Another name that a case-folding disk cannot tell from the new path, or from one of its new folders. */
  async caseClashOf(file: string): Promise<{ name: string; other: string } | undefined> {
    for (const name of [...ancestorsOf(file), file]) {
      if (await this.base.exists(name)) continue;
      const planned = [...(this.planned.get(foldCase(name)) ?? [])].find((other) => other !== name);
      if (planned !== undefined) return { name, other: planned };
      for (const other of (await this.foldedNames(splitPath(name)[0])).get(foldCase(name)) ?? []) {
        if (await this.survives(other)) return { name, other };
      }
    }
    return undefined;
  }

  private async obstructed(file: string, isNew: boolean): Promise<Problem | undefined> {
    for (const folder of ancestorsOf(file)) {
      const entry = isNew && this.vacated.has(folder) ? null : await this.base.entry(folder);
      if (entry?.mode === MODE.link) {
        return throughLinkProblem(file, folder);
      }
      if (entry?.mode === MODE.submodule) {
        return invalidPath(file, `is inside the submodule ${folder}`, "Run mfc inside the submodule for that file.");
      }
      if (isNew && (entry || this.filled.has(folder))) {
        const message = `${file} needs ${folder} to be a folder, but that is a file${entry ? "" : " of the plan"}.`;
        return { code: "FILE_EXISTS", file, message, hint: "Choose another path, or delete that file in the plan." };
      }
    }
    return undefined;
  }

  /** Whether the file, or anything in the folder, is still there once the plan's deletions are made. */
  private async survives(name: string): Promise<boolean> {
    const files = (await this.base.entry(name)) ? [name] : await this.base.filesUnder(name);
    return files.some((file) => !this.vacated.has(file));
  }

  private foldedNames(folder: string): Promise<Map<string, string[]>> {
    return getOrCreate(this.committed, folder, async () => {
      const names = new Map<string, string[]>();
      for (const key of (await this.base.tree(folder)).keys()) {
        const name = joinPath(folder, nameOfKey(key));
        getOrCreate(names, foldCase(name), () => []).push(name);
      }
      return names;
    });
  }
}
