// A note records what one landing took from its source. It stays open, with its snapshot pinned, until the source has
// moved to the landed commit, so that the next `land` brings only what is new. A closed note still says which commits
// have landed.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Context } from "../engine/repo/context.js";
import { Git } from "../git/exec/git.js";
import { pinCommit, resolveRef, unpinCommit } from "../git/refs/refs.js";
import type { GitRepository } from "../git/repository.js";
import { Claim } from "../store/claims.js";
import { isIdLike } from "../store/ids.js";
import { ifPresent, lstat } from "../system/plain-files.js";
import { makeSharedFolder } from "../system/shared-files.js";
import { readRecords } from "./record.js";
import { readStoredFile, readStoredFolder, writeStoredFile } from "./stored-files.js";

const FORMAT = 1;

const noteSchema = z.object({
  planId: z.string(),
  /** The source's branch, the git folder of a detached worktree, or a commit. */
  source: z.string(),
  head: z.string().nullable(),
  snapshot: z.string(),
  /** The ids of the source's record and of its worktree. */
  record: z.string().optional(),
  worktree: z.string().optional(),
  takenAt: z.number().default(0),
  /** How many entries the worktree's reflog had when the work was taken. */
  reflogLength: z.number().optional(),
  /** The newest stash at that time. A stash's own time has only whole seconds. */
  lastStash: z.string().optional(),
  /** The files and folders to which the uncommitted work was limited. */
  only: z.array(z.string()).optional(),
  /** The source's commits that the target lacked, and those that they replaced by an amend. The default is `head`. */
  commits: z.array(z.string()).optional(),
  /** The plans that made any of those commits. */
  includes: z.array(z.string()).optional(),
});
export type SourceNote = z.infer<typeof noteSchema>;

const OPEN = "sources";
const CLOSED = "landed";

function noteFile({ stateDir }: GitRepository, folder: string, planId: string): string {
  return path.join(stateDir, folder, `${planId}.json`);
}

export function saveNote(repository: GitRepository, note: SourceNote): Promise<void> {
  return writeStoredFile(repository, noteFile(repository, OPEN, note.planId), { format: FORMAT, ...note });
}

export async function openNote(repository: GitRepository, git: Git, note: SourceNote): Promise<void> {
  await saveNote(repository, note);
  await pinCommit(repository, git, `${OPEN}/${note.planId}`, note.snapshot);
}

/** Newest first. */
export function openNotes({ stateDir }: GitRepository): SourceNote[] {
  return readStoredFolder(path.join(stateDir, OPEN), FORMAT, noteSchema)
    .toReversed()
    .toSorted((a, b) => b.takenAt - a.takenAt);
}

export function closedNotes({ stateDir }: GitRepository): SourceNote[] {
  return readStoredFolder(path.join(stateDir, CLOSED), FORMAT, noteSchema);
}

export function noteOf(repository: GitRepository, planId: string): SourceNote | undefined {
  const read = (folder: string): SourceNote | undefined =>
    readStoredFile(noteFile(repository, folder, planId), FORMAT, noteSchema);
  return isIdLike(planId) ? (read(OPEN) ?? read(CLOSED)) : undefined;
}

/** Unpins the snapshot. Only the note of a plan that has landed is kept. */
export async function closeNote(repository: GitRepository, planId: string, hasLanded: boolean): Promise<void> {
  const file = noteFile(repository, OPEN, planId);
  if (lstat(file)) await unpinCommit(repository, `${OPEN}/${planId}`);
  if (hasLanded) {
    makeSharedFolder(path.join(repository.stateDir, CLOSED));
    ifPresent(() => fs.renameSync(file, noteFile(repository, CLOSED, planId)));
  }
  fs.rmSync(file, { force: true });
}

/** Closes the notes whose plans have ended. `which` can limit that to the plans that did not land. */
export async function closeEnded(
  { repository, plans }: Context,
  notes: SourceNote[],
  which: "all" | "failed",
): Promise<void> {
  for (const { planId } of notes.filter((note) => !Claim.isHeld(repository.stateDir, note.planId))) {
    const { status = "completed" } = (await plans.loadIfSound(planId)) ?? {};
    // Only recovery can tell whether a plan that is still "executing" has landed.
    if (status === "executing" || (status === "completed" && which === "failed")) continue;
    await closeNote(repository, planId, status === "completed");
  }
}

/** Closes the notes that no source needs any more, and removes the closed ones that were taken before `cutOff`. */
export async function sweepNotes(context: Context, cutOff: number): Promise<void> {
  const { repository } = context;
  const records = new Set(readRecords(repository).map(({ id }) => id));
  for (const note of openNotes(repository)) {
    const { source, record } = note;
    const exists = source.startsWith("refs/")
      ? await resolveRef(repository, source)
      : lstat(path.resolve(repository.commonDir, source));
    await closeEnded(context, [note], exists || records.has(record ?? "") ? "failed" : "all");
  }
  for (const { planId, takenAt } of closedNotes(repository))
    if (takenAt < cutOff) fs.rmSync(noteFile(repository, CLOSED, planId), { force: true });
}
