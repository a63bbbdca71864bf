// What mfc knows of each line of work: a branch, or a worktree that is on none. A squash never brings a source's commits
// to the target, so git's history alone cannot say where work began, or where it goes.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Context } from "../engine/repo/context.js";
import { listBranches } from "../git/refs/branches.js";
import { createdFrom, formerNames, readAllReflogs, type ReflogEntry } from "../git/refs/reflog.js";
import { linkedGitFolders, type GitRepository } from "../git/repository.js";
import { dayFolders } from "../store/snapshot-store.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { ifPresent, lstat } from "../system/plain-files.js";
import { forgetProposals } from "./pull-requests/proposals.js";
import { readStoredFile, readStoredFolder, writeStoredFile } from "./stored-files.js";

const FORMAT = 1;
const FORMER_RECORD = "record.json";

const recordSchema = z.object({
  /** The branch's reflog, if `remove` has deleted it. Only that tells which commits were amended. */
  removedReflog: z.array(z.object({ commit: z.string(), time: z.number(), message: z.string() })).optional(),
  id: z.string(),
  branch: z.string().optional(),
  /** The reflog entry that made the branch. It tells the branch from a later one of its name. */
  created: z.string().optional(),
  /** The id of the linked worktree that it was last seen in. */
  worktree: z.string().optional(),
  /** `start` made the branch. */
  isStarted: z.boolean().optional(),
  /** The branch that it lands on. */
  target: z.string().optional(),
  /** `start` or a landing chose the target. Otherwise it was worked out. */
  isChosen: z.boolean().optional(),
  /** Where no target could be worked out: the branches that it may have been made from. */
  choices: z.array(z.string()).optional(),
  /** The commit that its work is measured from. What that commit reaches is not its own. */
  forkPoint: z.string().optional(),
  /** mfc saw the fork point on the target. So it is no work of the source's, even if the target has dropped it since. */
  forkWasOnTarget: z.boolean().optional(),
  /** Present where the target is a line of work with a target of its own. */
  parent: z
    .object({
      id: z.string(),
      /** When the fork point was taken from it. 0 if the parent is known to have landed since. */
      since: z.number(),
      /** The fork point had not landed on the parent's target then. */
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

/** Saves a record that was worked out, unless another process has saved it meanwhile, perhaps knowing more. */
export async function saveIfNew(repository: GitRepository, record: WorkRecord): Promise<void> {
  if (!lstat(recordFile(repository, record.id))) await saveRecord(repository, record);
}

/** Names the entry that made a branch. Once that has expired, nothing does. */
export function creationOf(reflog: ReflogEntry[]): string | undefined {
  const first = reflog.at(-1);
  return first && createdFrom(first) !== undefined ? `${first.time} ${first.commit} ${first.message}` : undefined;
}

/** The record of a branch, also under a name that it had before. */
export function recordOfBranch(records: WorkRecord[], name: string, reflog: ReflogEntry[]): WorkRecord | undefined {
  const names = [name, ...formerNames(reflog)];
  const created = creationOf(reflog);
  return records.find(
    (record) =>
      record.branch !== undefined && names.includes(record.branch) && (created ?? record.created) === record.created,
  );
}

/** Removes the records whose branch or worktree is gone, but for those that lead a child to its target. */
export async function pruneRecords({ repository, session }: Context): Promise<void> {
  // Read first: a record is saved only once its branch is there.
  const records = readRecords(repository);
  const { local } = await listBranches(session);
  const worktrees = new Set(linkedGitFolders(repository).map(knownWorktreeId));
  const isThere = ({ branch, worktree }: WorkRecord): boolean =>
    (branch !== undefined && local.has(branch)) || (worktree !== undefined && worktrees.has(worktree));
  const kept = new Set(records.filter(isThere));
  if (kept.size === records.length) return;
  const renamed = formerNames(await readAllReflogs(repository.git));
  for (const record of records) if (renamed.includes(record.branch ?? "")) kept.add(record);
  for (const { parent } of kept) for (const record of records) if (record.id === parent?.id) kept.add(record);
  for (const record of records.filter((one) => !kept.has(one))) {
    const file = recordFile(repository, record.id);
    const day = record.worktree === undefined ? undefined : dayFolders(repository.stateDir, record.worktree).at(-1);
    if (day !== undefined) ifPresent(() => fs.renameSync(file, path.join(day, FORMER_RECORD)));
    fs.rmSync(file, { force: true });
    forgetProposals(repository, record.id);
  }
}

/** The record of a worktree that is gone. It lies with the snapshots, or is still in its place if a child needs it. */
export function formerRecord(repository: GitRepository, worktree: string): WorkRecord | undefined {
  const files = dayFolders(repository.stateDir, worktree).map((day) => path.join(day, FORMER_RECORD));
  return (
    readRecords(repository).find((record) => record.worktree === worktree) ??
    files.flatMap((file) => readStoredFile(file, FORMAT, recordSchema) ?? []).at(-1)
  );
}
