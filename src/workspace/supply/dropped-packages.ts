// A package that a change takes out of the manifests is still installed in the checkout, and most installers leave it
// there. Code that still uses it would then pass the checks, and fail in a fresh clone.
import path from "node:path";
import { unique } from "../../base/collections.js";
import { splitPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import type { GitSession } from "../../git/session.js";
import { isRegular, type EntryChange } from "../../model/entry.js";
import { removeTree } from "../../system/plain-files.js";
import type { InstalledPackage } from "../languages/language.js";
import { textOf } from "../languages/project-files.js";
import { isLockfile, isManifest, languageOf } from "./manifests.js";

/** The packages that a manifest used to ask for, and that no manifest asks for now. */
export interface Dropped {
  manifest: string;
  names: string[];
}

/** A folder that holds the files of a change, with the paths of all its manifests. */
interface Changed {
  root: string;
  manifests: string[];
}

/** Compares the manifests that `changes` have replaced or deleted with those that the folder has. */
export async function findDropped(
  { objects }: GitSession,
  changes: EntryChange[],
  folder: Changed,
): Promise<Dropped[]> {
  const ofManifests = changes.filter(({ path: file }) => isManifest(file) && !isLockfile(file));
  const found = ofManifests.map(async ({ path: manifest, before }): Promise<Dropped> => {
    const old =
      before && isRegular(before.mode) ? namesIn(manifest, decodeText(await objects.reader.read(before.id)).text) : [];
    const asked = old.length > 0 ? alike(manifest, folder).flatMap(([file, text]) => namesIn(file, text)) : [];
    return { manifest, names: unique(old).filter((name) => !asked.includes(name)) };
  });
  return (await Promise.all(found)).filter(({ names }) => names.length > 0);
}

/**
 * Removes the dropped packages from the `copies` in a folder, except those that another installed package needs. Gives
 * the names of those that it has removed.
 */
export function removeDropped(changed: Changed, dropped: Dropped[], copies: string[]): string[] {
  const { root } = changed;
  const names = new Set(dropped.flatMap((one) => one.names));
  return dropped.flatMap(({ manifest }) => {
    const search = { root, folder: splitPath(manifest)[0], copies: copies.map((file) => path.join(root, file)) };
    const texts = alike(manifest, changed).map(([, text]) => text);
    const gone = unneeded(languageOf(manifest)?.packages?.installed(search, texts) ?? [], names);
    for (const file of gone.flatMap(({ files }) => files())) removeTree(file);
    return gone.map(({ name }) => name);
  });
}

function unneeded(installed: InstalledPackage[], names: Set<string>): InstalledPackage[] {
  const needed = new Set(installed.flatMap(({ name, needs }) => (names.has(name) ? [] : needs)));
  const rest = new Set([...names].filter((name) => !needed.has(name)));
  return rest.size < names.size ? unneeded(installed, rest) : installed.filter(({ name }) => names.has(name));
}

function namesIn(manifest: string, text: string): string[] {
  return languageOf(manifest)?.packages?.namesIn(splitPath(manifest)[1], text) ?? [];
}

/** The path and the text of each manifest of the same language as `manifest`, without the lockfiles. */
function alike(manifest: string, { root, manifests }: Changed): [file: string, text: string][] {
  return manifests
    .filter((file) => languageOf(file) === languageOf(manifest) && !isLockfile(file))
    .map((file) => [file, textOf(root, file)]);
}
