import { unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { messageOf } from "../../model/errors/errors.js";
import type { ForgetResult, SnapshotsResult, WorktreeSnapshot } from "../../model/snapshots.js";
import type { SnapshotsOptions } from "../../model/work-options.js";
import {
  snapshotsOf,
  sweepSnapshots,
  worktreeFolder,
  type Manifest,
  type StoredSnapshot,
} from "../../store/snapshot-store.js";
import { forgetPrompts, readAllHistories } from "../../store/worktree-history.js";
import { bestEffort, removeTree } from "../../system/plain-files.js";
import { worktreesNamed } from "../names.js";
import { readManifest, withSnapshotObjects } from "./find.js";

/** Newest first. */
export async function listSnapshots(
  context: Context,
  name: string | undefined,
  { limit }: SnapshotsOptions,
): Promise<SnapshotsResult> {
  const { stateDir } = context.repository;
  bestEffort(() => sweepSnapshots(stateDir));
  const stored = (await worktreesNamed(context, name))
    .flatMap((worktree) => snapshotsOf(stateDir, worktree))
    .toSorted((a, b) => a.time.localeCompare(b.time))
    .toReversed()
    .slice(0, limit);
  // A prompt is recorded in the worktree where the agent was at the time, which may not be the one that it then edits.
  const prompts = [...readAllHistories(stateDir).values()]
    .flat()
    .filter((entry) => entry.type === "prompt")
    .toSorted((a, b) => a.time.localeCompare(b.time));

  const manifests = new Map<StoredSnapshot, Manifest>();
  for (const worktree of unique(stored.map((one) => one.worktree))) {
    await withSnapshotObjects(context, worktree, async (reader) => {
      for (const snapshot of stored.filter((one) => one.worktree === worktree)) {
        await readManifest(reader, snapshot).then(
          (manifest) => manifests.set(snapshot, manifest),
          (error: unknown) => context.emit({ type: "warning", message: messageOf(error) }),
        );
      }
    });
  }
  const snapshots = stored.flatMap((snapshot): WorktreeSnapshot | [] => {
    const manifest = manifests.get(snapshot);
    if (!manifest) return [];
    const { id, time, reason, command, path, branch, head: commit, agent, session } = snapshot;
    const files = manifest.files.map((file) => file.path);
    const skipped = manifest.skipped.length > 0 ? manifest.skipped : undefined;
    const prompt = prompts.findLast((one) => one.session === session && one.time <= time)?.prompt;
    return { id, time, reason, command, path, branch, commit, files, skipped, agent, session, prompt };
  });
  return { snapshots };
}

/** Deletes a worktree's snapshots, its prompts, and the files that `remove` has kept of it. */
export async function forgetSnapshots(context: Context, name: string | undefined): Promise<ForgetResult> {
  const { stateDir } = context.repository;
  const result = { snapshotsRemoved: 0, promptsRemoved: 0 };
  for (const worktree of await worktreesNamed(context, name)) {
    result.snapshotsRemoved += snapshotsOf(stateDir, worktree).length;
    removeTree(worktreeFolder(stateDir, worktree));
    result.promptsRemoved += forgetPrompts(stateDir, worktree);
  }
  return result;
}
