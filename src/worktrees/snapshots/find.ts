// Finds snapshots by their id or their worktree, and reads them.

import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import type { Git } from "../../git/exec/git.js";
import { ObjectReader } from "../../git/objects/reader.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { Checkout, GitRepository } from "../../git/repository.js";
import { takeSnapshot } from "../../guard/snapshots/take.js";
import { MfcError } from "../../model/errors/errors.js";
import { entriesOf } from "../../store/read-records.js";
import {
  dayFolders,
  objectsIn,
  SNAPSHOT_DAYS,
  snapshotsOf,
  worktreesWithSnapshots,
  type Manifest,
  type StoredSnapshot,
} from "../../store/snapshot-store.js";
import { knownWorktreeId } from "../../store/worktree-ids.js";
import { syncToDisk } from "../../system/files.js";
import type { Source } from "../source.js";

/** Takes a snapshot for one of mfc's commands, and throws if it cannot. */
export function snapshotNow({ repository, env }: Context, checkout: Checkout, reason: string): StoredSnapshot {
  return takeSnapshot({ ...checkout, stateDir: repository.stateDir }, { reason }, { env });
}

/**
 * Like `snapshotNow`, but waits until the snapshot is on the disk. Use it before destroying what the snapshot holds.
 */
export async function lastingSnapshot(context: Context, checkout: Checkout, reason: string): Promise<StoredSnapshot> {
  const snapshot = snapshotNow(context, checkout, reason);
  const objects = objectsIn(snapshot.folder);
  const folders = [path.dirname(snapshot.folder), snapshot.folder, objects, ...entriesOf(objects)];
  await syncToDisk([...folders, ...folders.flatMap(entriesOf)]);
  return snapshot;
}

/** The latest snapshot whose id starts with `prefix`. */
export function findSnapshot({ repository: { stateDir } }: Context, prefix: string): StoredSnapshot {
  const found = worktreesWithSnapshots(stateDir)
    .flatMap((worktree) => snapshotsOf(stateDir, worktree))
    .filter(({ id }) => id.startsWith(prefix.trim().toLowerCase()));
  const [latest, ids] = [found.at(-1), unique(found.map(({ id }) => id))];
  if (latest && ids.length === 1) return latest;
  const message = latest
    ? `${prefix} is the start of several snapshots: ${listSome(ids)}.`
    : `There is no snapshot ${prefix}.`;
  const hint = `\`git mfc snapshots NAME\` lists a worktree's. Each is kept for ${SNAPSHOT_DAYS} days.`;
  throw new MfcError("UNKNOWN_SNAPSHOT", message, { hint });
}

/** Like `findSnapshot`, but refuses a snapshot of another worktree than the source's. */
export function snapshotOf(context: Context, { checkout, name }: Source, prefix: string): StoredSnapshot {
  const found = findSnapshot(context, prefix);
  if (checkout && knownWorktreeId(checkout.gitDir) === found.worktree) return found;
  throw new MfcError("UNUSABLE_SNAPSHOT", `Snapshot ${found.id} is of ${found.path}, and not of ${name}.`, {
    hint: "Name no source, or take the id from `git mfc diff`.",
  });
}

/** Gives `undefined` if the worktree has been removed. */
export function checkoutOfSnapshot(
  { repository, session }: Context,
  { worktree }: StoredSnapshot,
): Checkout | undefined {
  return allCheckouts(repository, session.settings).find(({ gitDir }) => knownWorktreeId(gitDir) === worktree);
}

/** Gives `use` a reader for the blobs of one worktree's snapshots, from any day. */
export async function withSnapshotObjects<T>(
  { repository }: Context,
  worktree: string,
  use: (reader: ObjectReader) => Promise<T>,
): Promise<T> {
  const reader = new ObjectReader(seeingSnapshots(repository, worktree));
  try {
    return await use(reader);
  } finally {
    await reader.close();
  }
}

function seeingSnapshots({ git, stateDir }: GitRepository, worktree: string): Git {
  const folders = dayFolders(stateDir, worktree).map((folder) => JSON.stringify(objectsIn(folder)));
  return git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.join(path.delimiter) } });
}

export async function readManifest(reader: ObjectReader, { id, manifest }: StoredSnapshot): Promise<Manifest> {
  try {
    return JSON.parse((await reader.read(manifest)).toString()) as Manifest;
  } catch (cause) {
    const hint = "Use another. `git mfc snapshots` lists them.";
    throw new MfcError("DAMAGED_RECORD", `Snapshot ${id} is damaged.`, { hint, cause });
  }
}

export function manifestOf(context: Context, snapshot: StoredSnapshot): Promise<Manifest> {
  return withSnapshotObjects(context, snapshot.worktree, (reader) => readManifest(reader, snapshot));
}

/**
 * Copies the snapshot's commit back into the repository, if git has pruned it. Gives false if part of its history is
 * lost.
 */
export async function bringBackCommits({ repository }: Context, { worktree, head }: StoredSnapshot): Promise<boolean> {
  if (head === null) return true;
  const git = seeingSnapshots(repository, worktree);
  const { status, stdout } = await git.attempt([
    "rev-list",
    "--objects",
    "--missing=allow-promisor",
    head,
    "--not",
    "--all",
    "--",
  ]);
  if (status !== 0 || stdout.length === 0) return status === 0;
  const pack = await git.bytes(["pack-objects", "-q", "--stdout"], { input: stdout });
  await repository.git.text(["unpack-objects", "-q"], { input: pack });
  return true;
}
