import { getOrCreate } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import type { MfcError } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import type { InputText } from "./input-text.js";
import type { Known, Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

/** Prose may give a path from any folder, or only a file's name. A folder is changed if a file in it is. */
function knownOf(files: FileChange[], input: InputText, lookup: Lookup): Known {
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
  return {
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

/** The first doubt that neither the repository nor the input's changes clear up. */
export async function firstDoubt(
  scanner: Scanner,
  files: FileChange[],
  input: InputText,
  lookup: Lookup,
): Promise<MfcError | undefined> {
  const known = knownOf(files, input, lookup);
  for (const { at, message, hint, holds } of scanner.doubts) {
    if (!holds || (await holds(known))) return scanner.error(message, hint, at);
  }
  return undefined;
}
