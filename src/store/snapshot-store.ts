// Snapshots are kept in one folder for each worktree and day, with a list and an object database of its own. They use
// none of the repository's refs or objects, so no push, `git log` or `git gc` sees them, and a whole day can be removed
// at once.

import path from "node:path";
import type { AgentName } from "../model/agent-clients.js";
import { listFolder, removeIfEmpty, removeTree } from "../system/plain-files.js";
import { appendJsonLines, readJsonLines } from "./json-lines.js";
import { privateFolder } from "./private-folder.js";

const FORMAT = 1;
const DAY = /^\d{4}-\d\d-\d\d$/;
export const SNAPSHOT_DAYS = 14;

/** Why a snapshot is taken. */
export interface Occasion {
  reason: string;
  /** The start of the shell command that was about to run. */
  command?: string;
  agent?: AgentName;
  session?: string;
}

interface SnapshotEntry extends Occasion {
  /** The same for the same files on the same commit of one worktree. */
  id: string;
  time: string;
  /** The worktree's folder, branch and commit. */
  path: string;
  branch: string | null;
  head: string | null;
  /** The blob of its `Manifest`. */
  manifest: string;
  /** Git failed to copy the commits that only this worktree had. */
  lacksCommits?: true;
}

export interface StoredSnapshot extends SnapshotEntry {
  worktree: string;
  /** The day's folder. */
  folder: string;
}

/** How a worktree's files differ from its commit. */
export interface Manifest {
  files: ManifestFile[];
  /** Files that are too large or cannot be read, and other repositories. */
  skipped: string[];
}

export interface ManifestFile {
  path: string;
  /** The blob has the bytes as they were on the disk, with no filter applied. `null` for a deleted file. */
  entry: { mode: string; id: string } | null;
  /** Present if the commit lacks the file. */
  added?: "untracked" | "staged";
}

function snapshotsFolder(stateDir: string): string {
  return path.join(privateFolder(stateDir), "snapshots");
}

export function worktreeFolder(stateDir: string, worktree: string): string {
  return path.join(snapshotsFolder(stateDir), worktree);
}

export function dayFolder(stateDir: string, worktree: string, time: string): string {
  return path.join(worktreeFolder(stateDir, worktree), time.slice(0, 10));
}

export function objectsIn(folder: string): string {
  return path.join(folder, "objects");
}

/** Oldest first. */
export function dayFolders(stateDir: string, worktree: string): string[] {
  const folder = worktreeFolder(stateDir, worktree);
  const days = listFolder(folder).filter((name) => DAY.test(name));
  return days.toSorted().map((name) => path.join(folder, name));
}

export function snapshotsOfDay(folder: string): SnapshotEntry[] {
  return readJsonLines(path.join(folder, "list.jsonl"), FORMAT);
}

export function addSnapshot(folder: string, entry: SnapshotEntry): void {
  appendJsonLines(path.join(folder, "list.jsonl"), [{ format: FORMAT, ...entry }]);
}

/** Oldest first. An unchanged snapshot is stored again each day, so that it does not expire, but is listed once. */
export function snapshotsOf(stateDir: string, worktree: string): StoredSnapshot[] {
  return dayFolders(stateDir, worktree)
    .flatMap((folder) => snapshotsOfDay(folder).map((entry) => ({ ...entry, worktree, folder })))
    .filter(({ id }, at, all) => id !== all[at - 1]?.id);
}

/** The ids of the worktrees that have snapshots, whether or not they still exist. */
export function worktreesWithSnapshots(stateDir: string): string[] {
  return listFolder(snapshotsFolder(stateDir));
}

export function sweepSnapshots(stateDir: string): void {
  const oldest = new Date(Date.now() - SNAPSHOT_DAYS * 86_400_000).toISOString().slice(0, 10);
  for (const worktree of worktreesWithSnapshots(stateDir)) {
    const old = dayFolders(stateDir, worktree).filter((folder) => path.basename(folder) < oldest);
    old.forEach(removeTree);
    if (old.length > 0) removeIfEmpty(worktreeFolder(stateDir, worktree));
  }
}

/** Where `remove` puts the files of a worktree that no snapshot has. */
export function keptFilesIn(day: string): string {
  return path.join(day, "files");
}
