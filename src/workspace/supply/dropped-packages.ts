// A package that a change takes out of the manifests is still installed in the checkout, and most installers leave it
// there. Code that still uses it would then pass the checks, and fail in a fresh clone.
import path from "node:path";
import { unique } from "../../base/collections.js";
import { splitPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import type { GitSession } from "../../git/session.js";
import { isRegular, type EntryChange } from "../../model/entry.js";
import { Cache } from "../../store/cache.js";
import { sha256 } from "../../system/plain-files.js";
import type { Dropped, InstalledPackage, Language } from "../languages/language.js";
import { has, textOf } from "../languages/project-files.js";
import { unneeded } from "../languages/unneeded.js";
import { isLockfile, isManifest, languageOf } from "./manifests.js";

/** A folder that holds the files of a change, with the paths of all its manifests. */
interface Changed {
  root: string;
  manifests: string[];
}

/** The text that each manifest among the `changes` had before. It is empty for a new one. */
export async function manifestsBefore(
  { objects }: GitSession,
  changes: EntryChange[],
): Promise<[file: string, text: string][]> {
  const texts = changes
    .filter(({ path: file }) => isManifest(file))
    .map(async ({ path: file, before }): Promise<[string, string]> => [
      file,
      before && isRegular(before.mode) ? decodeText(await objects.reader.read(before.id)).text : "",
    ]);
  return Promise.all(texts);
}

/** Compares the texts from `manifestsBefore` with the manifests that the folder has. */
export function findDropped(before: [file: string, text: string][], folder: Changed): Dropped[] {
  const asked = before
    .filter(([file]) => !isLockfile(file))
    .map(([manifest, text]) => ({ manifest, names: namesIn(manifest, text) ?? [] }));
  return notAskedFor(asked, folder);
}

/** A manifest that does not parse has dropped nothing, so that the checks report its real fault. */
function notAskedFor(candidates: Dropped[], folder: Changed): Dropped[] {
  return mergeDropped(candidates).flatMap(({ manifest, names: old }) => {
    if (has(folder.root, manifest) && !namesIn(manifest, textOf(folder.root, manifest))) return [];
    const asked = new Set(alike(manifest, folder).flatMap(([file, text]) => namesIn(file, text) ?? []));
    const names = old.filter((name) => !asked.has(name));
    return names.length > 0 ? { manifest, names } : [];
  });
}

/** What the checks of `target` have already passed without. Nothing uninstalls it from the user's checkouts. */
export function droppedEarlier(stateDir: string, target: string, folder: Changed): Dropped[] {
  return notAskedFor(recordOf(stateDir, target).read() ?? [], folder);
}

/** Adds to `droppedEarlier`, so that work which began before a package was dropped cannot pass on it afterwards. */
export function noteDropped(stateDir: string, target: string, dropped: Dropped[]): void {
  const record = recordOf(stateDir, target);
  if (dropped.length > 0) record.write(mergeDropped([...(record.read() ?? []), ...dropped]));
}

function recordOf(stateDir: string, target: string): Cache<Dropped[]> {
  return new Cache(stateDir, `dropped/${sha256(target)}`, 1);
}

/** One entry for each manifest that has any names. */
export function mergeDropped(all: Dropped[]): Dropped[] {
  const names = new Map<string, string[]>();
  for (const one of all) names.set(one.manifest, unique([...(names.get(one.manifest) ?? []), ...one.names]));
  return [...names].flatMap(([manifest, list]) => (list.length > 0 ? { manifest, names: list } : []));
}

/** The dropped packages in the `copies` under `root`, except those that another installed package needs. */
export function installedButDropped(
  changed: Changed,
  dropped: Dropped[],
  root: string,
  copies: string[],
): InstalledPackage[] {
  return dropped.flatMap(({ manifest }) => {
    const search = { root, folder: splitPath(manifest)[0], copies: copies.map((file) => path.join(root, file)) };
    const texts = alike(manifest, changed).map(([, text]) => text);
    return unneeded(
      languageOf(manifest)?.packages?.installed(search, texts) ?? [],
      namesDropped(dropped, languageOf(manifest)),
    );
  });
}

/** Two languages may each have a package of the same name. */
export function namesDropped(dropped: Dropped[], language: Language | undefined): string[] {
  return dropped.flatMap(({ manifest, names }) => (languageOf(manifest) === language ? names : []));
}

function namesIn(manifest: string, text: string): string[] | undefined {
  return languageOf(manifest)?.packages?.namesIn(splitPath(manifest)[1], text);
}

/** The path and the text of each manifest of the same language as `manifest`, without the lockfiles. */
function alike(manifest: string, { root, manifests }: Changed): [file: string, text: string][] {
  return manifests
    .filter((file) => languageOf(file) === languageOf(manifest) && !isLockfile(file))
    .map((file) => [file, textOf(root, file)]);
}
