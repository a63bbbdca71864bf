import { getOrCreate, unique } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { refusal, type MfcError } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import type { UnexplainedBlock } from "./code-blocks.js";
import type { InputText } from "./input-text.js";
import type { KnownFiles, Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

/**
 * Prose may give a path from any folder, or only a file's name. A folder counts as changed if a file in it is changed.
 */
export function knownFilesOf(files: FileChange[], input: InputText, lookup: Lookup): KnownFiles {
  const partsOf = (path: string): string[] => [
    path,
    ...ancestorsOf(path).flatMap((folder) => [folder, path.slice(folder.length + 1)]),
  ];
  let changed: Set<string> | undefined;
  const spelled = (path: string): string[] =>
    [path.replaceAll("\\", "/"), path.replaceAll("\\", ""), path].map((one) => lookup.tidy(input.decode(one)));
  const readingsOf = (path: string): string[] =>
    unique(spelled(path).flatMap((one) => [one, joinPath(lookup.cwd, one)]));
  const anywhere = (ask: Lookup["exists"]): Lookup["exists"] => {
    const answers = new Map<string, Promise<boolean>>();
    const find = async (path: string): Promise<boolean> =>
      (await Promise.all(readingsOf(path).map(ask))).includes(true);
    return (path) => getOrCreate(answers, path, () => find(path));
  };
  const texts = new Map<string, Promise<string[]>>();
  const read = async (path: string): Promise<string[]> => {
    const readings = readingsOf(path);
    const changes = files.filter((file) => readings.some((one) => `/${lookup.tidy(file.path)}`.endsWith(`/${one}`)));
    const reads = changes.map((change) => lookup.textsOf(change.from ?? change.path, change));
    return (await Promise.all(reads.length > 0 ? reads : readings.map((one) => lookup.textsOf(one)))).flat();
  };
  return {
    changed: files.map((file) => file.path),
    textsOf: (path) => getOrCreate(texts, path, () => read(path)),
    exists: anywhere(lookup.exists),
    isTracked: anywhere(lookup.isTracked),
    isIgnored: anywhere(lookup.isIgnored),
    isChanged(path) {
      changed ??= new Set(
        files
          .flatMap((file) => [file.path, file.from ?? ""])
          .map(lookup.tidy)
          .flatMap(partsOf),
      );
      return spelled(path).some((one) => changed?.has(one));
    },
  };
}

/** The first possible problem that turns out to be real, given the repository and the input's changes. */
export async function firstProblem(scanner: Scanner, known: KnownFiles): Promise<MfcError | undefined> {
  for (const { at, message, hint, applies } of scanner.possibleProblems) {
    if (!applies || (await applies(known))) return scanner.error(message, hint, at);
  }
  return undefined;
}

export function blocksRefusal(blocks: UnexplainedBlock[]): MfcError {
  return refusal(
    blocks.map(({ at, path }) => ({
      code: "INVALID_PLAN",
      at: "the input",
      line: at + 1,
      message: `this code block ${path === undefined ? "may be part of the change" : `seems meant for ${path}`}, but does not say what it replaces`,
      hint: "Send it as a diff or a SEARCH/REPLACE block. If it is only an example, use --ignore-code-blocks.",
    })),
  );
}
