import path from "node:path";
import type { GitRepository } from "../git/repository.js";
import { listFolder, lstat, removeTree } from "../system/files.js";
import { FileLock } from "../system/lock.js";
import { bestEffort, readText, removeIfEmpty } from "../system/plain-files.js";
import { OWN_FOLDER, projectName } from "./location.js";
import { removeTemporary } from "./own-files.js";
import { readState } from "./state.js";

/** The right to use one workspace. `folder` holds the workspace's git folder and its state. */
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

/** Takes the first slot that no process holds. A command that has outlived its run still holds that run's slot. */
export function takeSlot(repository: GitRepository): Slot {
  for (let number = 0; ; number += 1) {
    const slot = trySlot(repository, number);
    if (slot) return slot;
  }
}

/**
 * The path of a workspace's top. With a `depth` over 1, it is nested in folders named like those above `checkout`, so
 * that a path such as `../../lib` stays inside the slot.
 */
export function rootFor(repository: GitRepository, slotFiles: string, checkout: string, depth: number): string {
  const above = checkout.split("/").slice(-depth, -1);
  return path.join(slotFiles, ...above, projectName(repository));
}

/** Removes a slot's git folder, and its files if they are in one of `homes`. */
export function emptySlot(slot: Slot, homes: string[]): void {
  // The path in the state file is never used. In a copy of the repository, it names the original's workspace.
  for (const files of homes.map((home) => path.join(home, String(slot.number)))) {
    removeTemporary(files);
    removeTree(files);
  }
  removeTree(slot.folder);
}

/**
 * Empties the slots that nobody holds, either all of them or only those that a crash left. Gives how many it emptied.
 */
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

/**
 * Removes the workspaces beside `home` whose repositories are gone. The worktrees that `--keep` made are the user's,
 * and stay.
 */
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
