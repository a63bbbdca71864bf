import { getOrCreate, unique } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { refusal, type MfcError } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import type { Unplaced } from "./code-blocks.js";
import type { InputText } from "./input-text.js";
import type { Known, Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

/** Prose may give a path from any folder, or only a file's name. A folder is changed if a file in it is. */
export function knownOf(files: FileChange[], input: InputText, lookup: Lookup): Known {
  const partsOf = (path: string): string[] => [
    path,
    ...ancestorsOf(path).flatMap((folder) => [folder, path.slice(folder.length + 1)]),
  ];
  let changed: Set<string> | undefined;
  const spelled = (path: string): string[] =>
    [path.replaceAll("\\", "/"), path.replaceAll("\\", ""), path].map((one) => lookup.tidy(input.decode(one)));
  const anywhere = (ask: Lookup["exists"]): Lookup["exists"] => {
    const answers = new Map<string, Promise<boolean>>();
    const find = async (path: string): Promise<boolean> => {
      const places = new Set(spelled(path).flatMap((one) => [one, joinPath(lookup.cwd, one)]));
      return (await Promise.all([...places].map(ask))).includes(true);
    };
    return (path) => getOrCreate(answers, path, () => find(path));
  };
  const texts = new Map<string, Promise<string[]>>();
  const read = async (path: string): Promise<string[]> => {
    const places = spelled(path).flatMap((one) => [one, joinPath(lookup.cwd, one)]);
    const changes = files.filter((file) => places.some((one) => `/${lookup.tidy(file.path)}`.endsWith(`/${one}`)));
    const reads = changes.map((change) => lookup.textsOf(change.from ?? change.path, change));
    return (await Promise.all(reads.length > 0 ? reads : unique(places).map((one) => lookup.textsOf(one)))).flat();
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

/** The first possible problem that is real, given the repository and the input's changes. */
export async function firstProblem(scanner: Scanner, known: Known): Promise<MfcError | undefined> {
  for (const { at, message, hint, holds } of scanner.possibleProblems) {
    if (!holds || (await holds(known))) return scanner.error(message, hint, at);
  }
  return undefined;
}

export function blocksRefusal(blocks: Unplaced[]): MfcError {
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
