import { ancestorsOf, joinPath } from "../../base/paths.js";
import type { MfcError } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import type { InputText } from "./input-text.js";
import type { Known, Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

/** Prose may give a path from any folder, or only a file's name. */
function knownOf(files: FileChange[], input: InputText, lookup: Lookup): Known {
  const endsOf = (path: string): string[] => [
    path,
    ...ancestorsOf(path).map((folder) => path.slice(folder.length + 1)),
  ];
  let changed: Set<string> | undefined;
  const spelled = (path: string): string[] =>
    [path.replaceAll("\\", "/"), path.replaceAll("\\", ""), path].map((one) => lookup.tidy(input.decode(one)));
  const anywhere = (ask: Lookup["exists"]) => async (path: string) =>
    (await Promise.all(spelled(path).flatMap((one) => [ask(one), ask(joinPath(lookup.cwd, one))]))).includes(true);
  return {
    exists: anywhere(lookup.exists),
    isTracked: anywhere(lookup.isTracked),
    isChanged(path) {
      changed ??= new Set(
        files
          .flatMap((file) => [file.path, file.from ?? ""])
          .map(lookup.tidy)
          .flatMap(endsOf),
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
