import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { sameEntry } from "../../model/entry.js";
import { ancestorsOf, foldCase } from "../../base/paths.js";
import { linkOrCopy, lstat, removeIfEmpty, removeTree, sameInode, tolerate } from "../../system/files.js";
import { makeSharedFolder } from "../../system/shared-files.js";
import { fingerprint, isDiskFile } from "../checkout/disk.js";
import { readIndex } from "../checkout/index-file.js";
import type { CommitFiles } from "../objects/commit-files.js";
import type { JournalPath, PreparedSwap } from "./journal.js";
import type { PrivateIndex } from "./private-index.js";
import { indexChange, type SwapArea } from "./swap-files.js";
import { lastVersion, syncFolders } from "./swap.js";

type Numbered = [position: number, file: JournalPath];

/**
 * Reverses a landing that did not finish. A path is put back only if HEAD still has the old entry, and the disk or the
 * index has exactly the new one. Anything else is the user's work. This can be killed and run again. Returns a warning
 * for each file that had been replaced and was not put back.
 */
export async function putBack(
  area: SwapArea,
  swap: PreparedSwap,
  now: { head: CommitFiles; index: PrivateIndex; rescueFolder: string },
): Promise<string[]> {
  const heads = await Promise.all(swap.paths.map((file) => now.head.entry(file.path)));
  const ours = [...swap.paths.entries()].filter(([position, file]) => sameEntry(heads[position] ?? null, file.head));
  const restored = restoreFiles(area, swap, ours);
  await syncFolders(area, swap);

  const reset = await entriesToReset(
    now.index,
    ours.map(([, file]) => file),
  );
  await now.index.update(reset.map((file) => indexChange(file, file.oldIndex)));
  await now.index.refresh(restored.filter((file) => file.oldIndex && !file.skipWorktree).map((file) => file.path));
  await now.index.install();
  return [...swap.paths.entries()].flatMap((numbered) => reportLeft(area, numbered, now.rescueFolder) ?? []);
}

async function entriesToReset({ git }: PrivateIndex, files: JournalPath[]): Promise<JournalPath[]> {
  const index = await readIndex(git, unique(files.flatMap((file) => [file.path, ...ancestorsOf(file.path)])));
  const due = files
    .filter((file) => sameEntry(index.get(file.path) ?? null, file.newIndex) && !index.get(file.path)?.unmerged)
    .filter((file) => !sameEntry(file.oldIndex, file.newIndex));
  // An old entry would push out whatever the user has staged above or below it.
  for (const file of due) index.delete(file.path);
  const folders = new Set([...index.keys()].flatMap(ancestorsOf));
  const isTaken = (file: string): boolean => folders.has(file) || ancestorsOf(file).some((above) => index.has(above));
  return due.filter((file) => file.oldIndex === null || !isTaken(file.path));
}

function restoreFiles(area: SwapArea, swap: PreparedSwap, files: Numbered[]): JournalPath[] {
  const holds = (file: JournalPath): string => fingerprint(area.view().state(file.path));
  const positions = new Set(files.map(([position]) => position));
  const committed = swap.paths.filter((_, position) => !positions.has(position));
  const theirs = new Set(committed.flatMap((file) => [file.path, ...ancestorsOf(file.path)]));
  const isOurs = (folder: string): boolean => !theirs.has(folder) && !area.view().approach(folder);
  for (const [, file] of files) {
    if (file.oldDisk === null && holds(file) === file.newDisk) fs.unlinkSync(area.live(file.path));
  }
  for (const folder of swap.madeFolders.toReversed()) if (isOurs(folder)) removeIfEmpty(area.live(folder));
  for (const { path: folder, mode } of swap.removedFolders) {
    if (!isOurs(folder) || lstat(area.live(folder))) continue;
    fs.mkdirSync(area.live(folder));
    fs.chmodSync(area.live(folder), mode);
  }

  const restored: JournalPath[] = [];
  for (const [position, file] of files) {
    const old = file.oldDisk === null ? undefined : lastVersion(area, file, position);
    if (old === undefined || holds(file) !== (file.newDisk ?? "absent")) continue;
    // If the file is gone although the landing never removed it, the user has deleted it.
    if (file.newDisk === null && !lstat(area.displaced(position)) && !wasRenamedByCase(file, swap)) continue;
    const spare = path.join(area.folder, "spare");
    removeTree(spare);
    linkOrCopy(old, spare);
    for (const folder of ancestorsOf(file.path)) tolerate(["EEXIST"], () => fs.mkdirSync(area.live(folder)));
    fs.renameSync(spare, area.live(file.path));
    restored.push(file);
  }
  return restored;
}

/** On a case-folding disk, removing the new name above may have removed the old file itself. */
function wasRenamedByCase(file: JournalPath, swap: PreparedSwap): boolean {
  return swap.paths.some((other) => other !== file && foldCase(other.path) === foldCase(file.path));
}

function reportLeft(area: SwapArea, [position, file]: Numbered, rescueFolder: string): string | undefined {
  if (file.oldDisk === null && file.newDisk === null) return undefined;
  const old = file.oldDisk === null ? undefined : lastVersion(area, file, position);
  const held = area.view().state(file.path);
  // Where a new file was, the old tree may have a folder, or a file above it.
  const isBack =
    old === undefined
      ? !isDiskFile(held) || fingerprint(held) === file.oldDisk
      : fingerprint(held) === area.fingerprintOf(old);
  const wasSwapped =
    old === undefined ? isPlaced(area, file) : old !== area.kept(position) || !lstat(area.fresh(file.path));
  if (!wasSwapped || isBack) return undefined;
  const left = `${file.path} has changed since the landing began, so it was left as it is, and may hold part of the change.`;
  if (old === undefined || (!file.uncommitted && area.fingerprintOf(old) === file.oldDisk)) return left;
  return `${left} Your earlier version is in ${rescue(old, rescueFolder, file.path)}.`;
}

/** For files that are not put back: saves each that holds work which no commit has, and says where. */
export function rescueUncommitted(area: SwapArea, swap: PreparedSwap, folder: string): string[] {
  return swap.paths.flatMap((file, position) => {
    const old = file.oldDisk === null ? undefined : lastVersion(area, file, position);
    if (old === undefined || (!file.uncommitted && area.fingerprintOf(old) === file.oldDisk)) return [];
    return `A copy of your uncommitted ${file.path}, from before the landing, is in ${rescue(old, folder, file.path)}.`;
  });
}

function isPlaced(area: SwapArea, file: JournalPath): boolean {
  const fresh = lstat(area.fresh(file.path));
  return !fresh || sameInode(fresh, lstat(area.live(file.path)));
}

/** Saves a file that no commit holds, and gives its new path. */
export function rescue(source: string, folder: string, name: string): string {
  const saved = path.join(folder, name);
  makeSharedFolder(path.dirname(saved));
  removeTree(saved);
  linkOrCopy(source, saved);
  return saved;
}
