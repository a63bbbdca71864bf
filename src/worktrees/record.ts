// A record says where a line of work began and where it lands. A line of work is a branch, or a worktree with a
// detached HEAD. Git's history cannot say this, since a squash never brings a source's commits to the target.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Context } from "../engine/repo/context.js";
import { listBranches } from "../git/refs/branches.js";
import { createdFrom, formerNames, readAllReflogs, type ReflogEntry } from "../git/refs/reflog.js";
import { linkedGitFolders, type GitRepository } from "../git/repository.js";
import { dayFolders, worktreesWithSnapshots } from "../store/snapshot-store.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { ifPresent, lstat } from "../system/plain-files.js";
import { forgetProposals } from "./pull-requests/proposals.js";
import { readStoredFile, readStoredFolder, writeStoredFile } from "./stored-files.js";

const FORMAT = 1;
const FORMER_RECORD = "record.json";

const recordSchema = z.object({
  /** The branch's reflog, if `remove` has deleted the branch. Nothing else shows which commits were amended. */
  removedReflog: z.array(z.object({ commit: z.string(), time: z.number(), message: z.string() })).optional(),
  id: z.string(),
  branch: z.string().optional(),
  /** The reflog entry that created the branch. It tells the branch apart from a later one with the same name. */
  created: z.string().optional(),
  /** The id of the linked worktree that it was last seen in. */
  worktree: z.string().optional(),
  /** Whether `start` made the branch. */
  isStarted: z.boolean().optional(),
  /** The branch that it lands on. */
  target: z.string().optional(),
  /** Whether `start` or a landing chose the target. Otherwise it was inferred from the reflogs. */
  isChosen: z.boolean().optional(),
  /** If no target could be inferred: the branches that it may have been made from. */
  choices: z.array(z.string()).optional(),
  /** The commit that its work is measured from. That commit and its ancestors are not its work. */
  forkPoint: z.string().optional(),
  /**
   * Whether mfc saw the fork point on the target. If so, it is not the source's work, even if the target has dropped it
   * since.
   */
  forkWasOnTarget: z.boolean().optional(),
  /** Present if the target is itself a line of work, with a target of its own. */
  parent: z
    .object({
      id: z.string(),
      /** When the fork point was taken from the parent, or 0 if the parent is known to have landed since. */
      since: z.number(),
      /** Whether the fork point had yet to land on the parent's target at that time. */
      hadWork: z.boolean(),
    })
    .optional(),
  /** Its latest landing, and when the work for that was taken. */
  landed: z.object({ planId: z.string(), takenAt: z.number() }).optional(),
  savedAt: z.number().optional(),
});
export type WorkRecord = z.infer<typeof recordSchema>;

function recordFile({ stateDir }: GitRepository, id: string): string {
  return path.join(stateDir, "records", `${id}.json`);
}

/** The latest to be saved comes first. */
export function readRecords(repository: GitRepository): WorkRecord[] {
  const records = readStoredFolder(path.join(repository.stateDir, "records"), FORMAT, recordSchema);
  return records.toSorted((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0));
}

export function saveRecord(repository: GitRepository, record: WorkRecord): Promise<void> {
  const stored = { format: FORMAT, ...record, savedAt: Date.now() };
  return writeStoredFile(repository, recordFile(repository, record.id), stored);
}

/** Saves a record that was inferred, unless another process has saved one meanwhile, which may know more. */
export async function saveIfNew(repository: GitRepository, record: WorkRecord): Promise<void> {
  if (!lstat(recordFile(repository, record.id))) await saveRecord(repository, record);
}

/** Identifies the reflog entry that created a branch. Gives `undefined` once that entry has expired. */
export function creationOf(reflog: ReflogEntry[]): string | undefined {
  const first = reflog.at(-1);
  return first && createdFrom(first) !== undefined ? `${first.time} ${first.commit} ${first.message}` : undefined;
}

/** Finds a branch's record, even if the branch was renamed since. */
export function recordOfBranch(records: WorkRecord[], name: string, reflog: ReflogEntry[]): WorkRecord | undefined {
  const names = [name, ...formerNames(reflog)];
  const created = creationOf(reflog);
  return records.find(
    (record) =>
      record.branch !== undefined && names.includes(record.branch) && (created ?? record.created) === record.created,
  );
}

/**
 * Removes the records whose branch and worktree are gone, except those that a stacked branch needs to find its target.
 * That includes a stacked branch that is gone too, as long as a snapshot can bring it back.
 */
export async function pruneRecords({ repository, session }: Context): Promise<void> {
  // Read the records before the branches, because a record is saved only after its branch exists.
  const records = readRecords(repository);
  const { local } = await listBranches(session);
  const worktrees = new Set(linkedGitFolders(repository).map(knownWorktreeId));
  const isThere = ({ branch, worktree }: WorkRecord): boolean =>
    (branch !== undefined && local.has(branch)) || (worktree !== undefined && worktrees.has(worktree));
  const kept = new Set(records.filter(isThere));
  if (kept.size === records.length) return;
  const renamed = formerNames(await readAllReflogs(repository.git));
  for (const record of records) if (renamed.includes(record.branch ?? "")) kept.add(record);
  const restorable = worktreesWithSnapshots(repository.stateDir).flatMap(
    (worktree) => records.find((one) => one.worktree === worktree) ?? recordBesideSnapshots(repository, worktree) ?? [],
  );
  const children = new Set([...kept, ...restorable]);
  for (const { parent } of children)
    for (const record of records.filter(({ id }) => id === parent?.id)) {
      kept.add(record);
      children.add(record);
    }
  for (const record of records.filter((one) => !kept.has(one))) {
    const file = recordFile(repository, record.id);
    const day = record.worktree === undefined ? undefined : dayFolders(repository.stateDir, record.worktree).at(-1);
    if (day !== undefined) ifPresent(() => fs.renameSync(file, path.join(day, FORMER_RECORD)));
    fs.rmSync(file, { force: true });
    forgetProposals(repository, record.id);
  }
}

/**
 * The record of a worktree that is gone. It has moved beside the snapshots, unless a branch still needs it. A worktree
 * has one for each branch that it has been on, and that of `branch` is preferred.
 */
export function formerRecord(
  repository: GitRepository,
  worktree: string,
  branch: string | undefined,
): WorkRecord | undefined {
  const all = [
    ...readRecords(repository).filter((one) => one.worktree === worktree),
    recordBesideSnapshots(repository, worktree),
  ];
  return all.find((one) => one !== undefined && one.branch === branch) ?? all[0];
}

function recordBesideSnapshots({ stateDir }: GitRepository, worktree: string): WorkRecord | undefined {
  const files = dayFolders(stateDir, worktree).map((day) => path.join(day, FORMER_RECORD));
  return files.flatMap((file) => readStoredFile(file, FORMAT, recordSchema) ?? []).at(-1);
}
