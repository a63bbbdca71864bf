import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf } from "../../base/paths.js";
import { MODE } from "../../model/entry.js";
import { exchange, ifPresent, linkOrCopy, lstat, removeIfEmpty, syncToDisk, tolerate } from "../../system/files.js";
import type { JournalPath, PreparedSwap } from "./journal.js";
import type { SwapArea } from "./swap-files.js";

/** The errors of a system call if somebody has just created or removed something at its path. */
const RACED = ["ENOENT", "ENOTDIR", "EISDIR", "EEXIST", "ENOTEMPTY"];

/**
 * Puts the staged files in place. Returns false as soon as it finds something that the journal does not expect, and the
 * caller then puts back what was done. It is synchronous, which keeps the half-done state as short as possible.
 */
export function swapIn(area: SwapArea, swap: PreparedSwap): boolean {
  const files = [...swap.paths.entries()];
  const done = tolerate(RACED, () => {
    for (const [position, file] of files) {
      if (file.oldDisk !== null && file.newDisk === null && !takeOut(area, file, position)) return false;
    }
    for (const folder of swap.removedFolders.toReversed()) fs.rmdirSync(area.live(folder.path));
    for (const folder of swap.madeFolders) fs.mkdirSync(area.live(folder));
    for (const [position, file] of files) {
      if (file.newDisk === null) continue;
      if (file.oldDisk === null) place(area, file);
      else if (!replace(area, file, position)) return false;
    }
    return true;
  });
  return done ?? false;
}

/**
 * A hard link, unlike a rename, never replaces a file. The staged name is removed at once, because that changes the
 * ctime, which the index is about to record.
 */
function place(area: SwapArea, file: JournalPath): void {
  linkOrCopy(area.fresh(file.path), area.live(file.path));
  fs.unlinkSync(area.fresh(file.path));
}

function takeOut(area: SwapArea, file: JournalPath, position: number): boolean {
  if (lstat(area.live(file.path))?.isDirectory()) return false;
  fs.renameSync(area.live(file.path), area.displaced(position));
  return area.fingerprintOf(area.displaced(position)) === file.oldDisk;
}

/** Exchanging the two files keeps the old one, so even an edit that was saved at the last instant can be put back. */
function replace(area: SwapArea, file: JournalPath, position: number): boolean {
  const [fresh, live] = [area.fresh(file.path), area.live(file.path)];
  if (area.fingerprintOf(live) !== file.oldDisk) return false;
  if (!exchange(fresh, live)) return (fs.renameSync(fresh, live), true);
  fs.renameSync(fresh, area.displaced(position));
  return area.fingerprintOf(area.displaced(position)) === file.oldDisk;
}

/** The last version of an old file that the checkout held. */
export function lastVersion(area: SwapArea, file: JournalPath, position: number): string | undefined {
  // Between the two steps of `replace`, the old file sits at the new one's staged path.
  const exchanged = file.newDisk !== null && lstat(area.fresh(file.path)) && area.fresh(file.path);
  if (exchanged && area.fingerprintOf(exchanged) !== file.newDisk) return exchanged;
  return [area.displaced(position), area.kept(position)].find((candidate) => lstat(candidate));
}

/** False if a program that had an old file open wrote to it after it left the checkout. */
export function oldFilesAreIntact(area: SwapArea, swap: PreparedSwap): boolean {
  return swap.paths.every((file, position) => {
    const last = file.oldDisk === null ? undefined : lastVersion(area, file, position);
    return last === undefined || area.fingerprintOf(last) === file.oldDisk;
  });
}

export function syncFolders(area: SwapArea, swap: PreparedSwap): Promise<void> {
  const changed = [...swap.paths.map((file) => file.path), ...swap.madeFolders];
  return syncToDisk(changed.map((file) => path.dirname(area.live(file))));
}

/** Removes the folders that the landing emptied. Like git, it keeps the current folder. */
export function pruneFolders(area: SwapArea, swap: PreparedSwap): void {
  const view = area.view();
  const gone = swap.paths.filter((file) => file.newIndex === null || (file.oldDisk !== null && file.newDisk === null));
  const submodules = gone.filter((file) => file.head?.mode === MODE.submodule).map((file) => file.path);
  const folders = unique([...gone.flatMap((file) => ancestorsOf(file.path)), ...submodules]);
  const cwd = ifPresent(() => process.cwd());
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    if (area.live(folder) !== cwd && !view.approach(folder)) removeIfEmpty(area.live(folder));
  }
}
