import path from "node:path";
import { listFolder, lstat, removeTree } from "../../system/files.js";
import { FileLock } from "../../system/lock.js";
import type { GitRepository } from "../repository.js";
import { projectName } from "./location.js";
import { readState } from "./state.js";

/** More worktrees than this exist only while that many plans run at once. */
const WARM_SLOTS = 4;

/** The right to one worktree. Its git folder and its state are under `folder`. */
export interface Slot {
  folder: string;
  lock: FileLock;
  /** Whether its files are worth keeping for the next plan. */
  staysWarm: boolean;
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
  return lock && { folder, lock, staysWarm: number < WARM_SLOTS };
}

/** The first slot that no plan holds, and no process that outlived one. */
export function takeSlot(repository: GitRepository): Slot {
  for (let number = 0; ; number += 1) {
    const slot = trySlot(repository, number);
    if (slot) return slot;
  }
}

export function rootFor(repository: GitRepository, home: string, slot: Slot): string {
  return path.join(home, path.basename(slot.folder), projectName(repository));
}

/** Removes a slot's git folder, and its files if they are in one of `homes`. */
export function emptySlot(slot: Slot, homes: string[]): void {
  // Never the path in the state file: a copy of the repository carries a state that names the original's files.
  for (const home of homes) removeTree(path.join(home, path.basename(slot.folder)));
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
