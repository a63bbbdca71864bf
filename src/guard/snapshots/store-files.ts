// Stores the uncommitted files of a checkout as they are on the disk. No filter runs, so none can be slow or fail.

import fs from "node:fs";
import path from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { membersOf } from "../../base/json-object.js";
import type { ChangedPath } from "../../git/checkout/porcelain-status.js";
import { findCheckout, type FoundCheckout } from "../../git/find-checkout.js";
import { askGit } from "../../git/uncommitted-files.js";
import type { Manifest, ManifestFile } from "../../store/snapshot-store.js";
import { bestEffort, lstat, readText } from "../../system/plain-files.js";
import type { DayObjects } from "./day-objects.js";

/** In bytes. A larger file is skipped without being read. */
export const LARGEST_KEPT = 10_000_000;
/** A file that is younger than this could change again without getting a new timestamp, so its id is not cached. */
const SETTLED_MS = 2000;
const [LINK, SUBMODULE] = ["120000", "160000"];

interface StoreOptions {
  checkout: FoundCheckout;
  env: NodeJS.ProcessEnv;
  day: string;
  objects: DayObjects;
  /** The files that have not been read by this time are skipped. A later snapshot can still store them. */
  deadline: number;
}

export function storeFiles(paths: ChangedPath[], { checkout, env, day, objects, deadline }: StoreOptions): Manifest {
  const cacheFile = path.join(day, "seen.json");
  const before = readText(cacheFile) ?? "{}";
  const known = membersOf(bestEffort((): unknown => JSON.parse(before)));
  const seen: Record<string, string> = {};

  const blobOf = (file: string, stat: fs.Stats): string | undefined => {
    const version = [stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs].join();
    const earlier = known[version];
    if (typeof earlier === "string") return (seen[version] = earlier);
    if (stat.size > LARGEST_KEPT || Date.now() > deadline || !(stat.isFile() || stat.isSymbolicLink()))
      return undefined;
    const isSettled = stat.ctimeMs < Date.now() - SETTLED_MS;
    const bytes = bestEffort(() => (stat.isFile() ? fs.readFileSync(file) : fs.readlinkSync(file, "buffer")));
    const id = bytes && objects.writeBlob(bytes);
    if (id !== undefined && isSettled) seen[version] = id;
    return id;
  };
  /** Returns `undefined` for a file that cannot be kept. */
  const entryOf = ({ path: name, tracked }: ChangedPath): ManifestFile["entry"] | undefined => {
    const file = path.join(checkout.root, name);
    if (tracked?.mode === null) return null;
    if (tracked?.mode === SUBMODULE) {
      const id = tracked.isAsStaged ? tracked.stagedId : askGit(file, env, ["rev-parse", "HEAD"])?.trim();
      return id === undefined ? undefined : { mode: SUBMODULE, id };
    }
    const stat = bestEffort(() => lstat(file));
    const id = stat && blobOf(file, stat);
    if (!stat || id === undefined) return undefined;
    return { mode: tracked?.mode ?? (stat.isSymbolicLink() ? LINK : stat.mode & 0o100 ? "100755" : "100644"), id };
  };

  const manifest: Manifest = { files: [], skipped: [] };
  for (const changed of smallFoldersFirst(paths)) {
    const { path: name, committed, tracked } = changed;
    if (name.endsWith("/")) {
      const isWorktree = findCheckout(path.join(checkout.root, name))?.stateDir === checkout.stateDir;
      if (!isWorktree) manifest.skipped.push(name.slice(0, -1));
      continue;
    }
    const entry = entryOf(changed);
    if (entry === undefined) manifest.skipped.push(name);
    else if (entry?.id !== committed?.id || entry?.mode !== committed?.mode)
      manifest.files.push({ path: name, entry, added: committed ? undefined : tracked ? "staged" : "untracked" });
  }
  const after = JSON.stringify(seen);
  // This need not be atomic: a partial file does not parse, and the files are then read again.
  if (after !== before) fs.writeFileSync(cacheFile, after);
  return { files: manifest.files.toSorted((a, b) => (a.path < b.path ? -1 : 1)), skipped: manifest.skipped.toSorted() };
}

/**
 * Large untracked folders come last. They are usually dependencies or build output, so little is lost if time runs out.
 */
function smallFoldersFirst(paths: ChangedPath[]): ChangedPath[] {
  const folders = new Map<string, ChangedPath[]>();
  for (const one of paths)
    getOrCreate(folders, one.tracked ? "" : (one.path.split("/", 1)[0] ?? ""), () => []).push(one);
  return [...folders.values()].toSorted((a, b) => a.length - b.length).flat();
}
