import { tellWarmCompiler } from "../analysis/warm/client.js";
import { knownHomes, recoverBeforeWriting } from "../engine/recovery/recover.js";
import { buildStoreOf, type Context } from "../engine/repo/context.js";
import { pinnedPlans, unpinCommit } from "../git/refs/refs.js";
import { dropCaches } from "../store/cache.js";
import { Claim } from "../store/claims.js";
import { isIdLike } from "../store/ids.js";
import { sweepReadRecords } from "../store/read-records.js";
import { sweepSnapshots } from "../store/snapshot-store.js";
import { allQueueFolders, liveTickets, ticketFiles } from "../store/tickets.js";
import { sweepHistories } from "../store/worktree-history.js";
import { evictOrphans, sweepSlots } from "../workspace/pool.js";
import { sweepNotes } from "../worktrees/notes.js";
import { pruneRecords } from "../worktrees/record.js";
import { sweepDrafts } from "../worktrees/stored-files.js";

export interface GcResult {
  worktreesRemoved: number;
  plansRemoved: number;
  buildsRemoved: number;
}

export const DEFAULT_KEEP_DAYS = 90;

/**
 * Stops the warm compiler, and removes caches, idle workspaces and old records. The ledger, worktrees from `--keep` and
 * rescued files belong to the user, so they stay.
 */
export async function collectGarbage(context: Context, keepDays: number): Promise<GcResult> {
  const { repository, plans } = context;
  await recoverBeforeWriting(context);
  const isIdle = (id: string): boolean => !Claim.isHeld(repository.stateDir, id);
  for (const id of (await pinnedPlans(repository.git)).filter(isIdLike).filter(isIdle))
    await unpinCommit(repository, id);

  await tellWarmCompiler("stop", context.env);
  dropCaches(repository.stateDir);
  sweepReadRecords(repository.stateDir, keepDays);
  sweepHistories(repository.stateDir, keepDays);
  sweepSnapshots(repository.stateDir);

  const cutOff = Date.now() - keepDays * 86_400_000;
  sweepDrafts(repository);
  await pruneRecords(context);
  await sweepNotes(context, cutOff);
  let plansRemoved = 0;
  for (const id of plans.ids()) {
    context.signal?.throwIfAborted();
    const record = await plans.loadIfSound(id);
    if (!record || Date.parse(record.executionCompletedAt ?? record.createdAt) > cutOff || !isIdle(id)) continue;
    plans.remove(id);
    plansRemoved += 1;
  }
  const builds = buildStoreOf(context);
  let buildsRemoved = 0;
  for (const id of builds.ids()) {
    const { status, completedAt } = (await builds.loadIfSound(id)) ?? {};
    if ((status !== "completed" && status !== "cancelled") || Date.parse(completedAt ?? "") > cutOff) continue;
    builds.remove(id);
    buildsRemoved += 1;
  }
  // Listing the live tickets removes the dead ones.
  for (const folder of allQueueFolders(repository.stateDir)) liveTickets(ticketFiles(folder));
  const homes = await knownHomes(context);
  homes.forEach(evictOrphans);
  return { worktreesRemoved: sweepSlots(repository, homes, "idle"), plansRemoved, buildsRemoved };
}
