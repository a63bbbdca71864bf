import path from "node:path";
import type { GitRepository } from "../git/repository.js";
import { listFolder, lstat, removeTree } from "../system/files.js";
import { FileLock } from "../system/lock.js";
import { bestEffort, readText, removeIfEmpty } from "../system/plain-files.js";
import { OWN_FOLDER, projectName } from "./location.js";
import { removeTemporary } from "./own-files.js";
import { readState } from "./state.js";

/** The right to one worktree. Its git folder and its state are under `folder`. */
export interface Slot {
  folder: string;
  lock: FileLock;
  number: number;
}

function poolFolder(repository: GitRepository): string {
  return path.join(repository.stateDir, "worktrees");
}

function trySlot(repository: GitRepository, number: number): Slot | undefined {
  const folder = path.join(poolFolder(repository), String(number));
  // In a shared repository, a slot belongs to the user who filled it.
  const [owner, user] = [lstat(folder)?.uid, process.getuid?.()];
  if (owner !== undefined && owner !== user && user !== 0) return undefined;
  const lock = FileLock.tryAcquire(`${folder}.held`);
  return lock && { folder, lock, number };
}

/** The first slot that no plan holds, and no process that outlived one. */
export function takeSlot(repository: GitRepository): Slot {
  for (let number = 0; ; number += 1) {
    const slot = trySlot(repository, number);
    if (slot) return slot;
  }
}

/** With a `depth` over 1, the worktree lies in folders named like those above `checkout`, with room for its neighbours. */
export function rootFor(repository: GitRepository, slotFiles: string, checkout: string, depth: number): string {
  const above = checkout.split("/").slice(-depth, -1);
  return path.join(slotFiles, ...above, projectName(repository));
}

/** Removes a slot's git folder, and its files if they are in one of `homes`. */
export function emptySlot(slot: Slot, homes: string[]): void {
  // Never the path in the state file: a copy of the repository carries a state that names the original's files.
  for (const files of homes.map((home) => path.join(home, String(slot.number)))) {
    removeTemporary(files);
    removeTree(files);
  }
  removeTree(slot.folder);
}

/** Empties the slots that nobody holds: all of them, or only those that a crash left. Gives their number. */
export function sweepSlots(repository: GitRepository, homes: string[], which: "idle" | "crashed"): number {
  let swept = 0;
  for (const name of listFolder(poolFolder(repository)).filter((entry) => /^\d+$/.test(entry))) {
    const slot = trySlot(repository, Number(name));
    if (!slot) continue;
    try {
      if (which === "crashed" && readState(slot.folder)?.warm) continue;
      emptySlot(slot, homes);
      swept += 1;
    } finally {
      slot.lock.release();
    }
  }
  return swept;
}

/** Removes the worktrees beside `home` whose repositories are gone. Those that `--keep` kept are the user's, and stay. */
export function evictOrphans(home: string): void {
  const parent = path.dirname(home);
  const entries = (folder: string): string[] =>
    (bestEffort(() => listFolder(folder)) ?? []).map((name) => path.join(folder, name));
  const isOrphan = (root: string): boolean => {
    if (!bestEffort(() => lstat(root))?.isDirectory() || root.endsWith(`/${OWN_FOLDER}`)) return false;
    if (!bestEffort(() => lstat(path.join(root, ".git")))) return entries(root).some(isOrphan);
    const commonDir = /^gitdir: (.+)\/mfc\/worktrees\/\d+\/git\n$/s.exec(
      bestEffort(() => readText(path.join(root, ".git"))) ?? "",
    )?.[1];
    return commonDir !== undefined && bestEffort(() => lstat(path.join(commonDir, "mfc")) ?? "gone") === "gone";
  };
  for (const other of entries(parent).filter((folder) => folder !== home && /-[\da-f]{12}$/.test(folder))) {
    const orphans = entries(other).filter((slot) => /\/\d+$/.test(slot) && entries(slot).some(isOrphan));
    for (const slot of orphans) bestEffort(() => removeTree(slot));
    if (orphans.length > 0) bestEffort(() => removeIfEmpty(other));
  }
}
