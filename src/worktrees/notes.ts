// What has been taken from a source that has not yet moved to the landed commit. With such a note, the next `land`
// brings only what is new, also after a kill between the two landings.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Git } from "../git/exec/git.js";
import { pinCommit, resolveRef, unpinCommit } from "../git/refs/refs.js";
import type { GitRepository } from "../git/repository.js";
import { parseStored } from "../model/errors/stored.js";
import { listFolder, lstat, readText, writeDurably } from "../system/files.js";

const FORMAT = 1;

const noteSchema = z.object({
  planId: z.string(),
  /** The source's branch, or the git folder of a detached worktree. */
  source: z.string(),
  head: z.string().nullable(),
  snapshot: z.string(),
});
export type SourceNote = z.infer<typeof noteSchema>;

function notesFolder({ stateDir }: GitRepository): string {
  return path.join(stateDir, "sources");
}

function noteFile(repository: GitRepository, planId: string): string {
  return path.join(notesFolder(repository), `${planId}.json`);
}

export async function noteSource(repository: GitRepository, git: Git, note: SourceNote): Promise<void> {
  await writeDurably(noteFile(repository, note.planId), JSON.stringify({ format: FORMAT, ...note }));
  await pinCommit(repository, git, `sources/${note.planId}`, note.snapshot);
}

/** Newest first. */
export function sourceNotes(repository: GitRepository): SourceNote[] {
  const names = listFolder(notesFolder(repository)).filter((name) => name.endsWith(".json"));
  return names
    .toSorted()
    .toReversed()
    .flatMap((name) => {
      const file = path.join(notesFolder(repository), name);
      const text = readText(file);
      return text === undefined ? [] : parseStored(text, { file, format: FORMAT, schema: noteSchema });
    });
}

export async function forgetSource(repository: GitRepository, planId: string): Promise<void> {
  const file = noteFile(repository, planId);
  if (lstat(file)) await unpinCommit(repository, `sources/${planId}`);
  for (const name of [`${file}.partial`, file]) fs.rmSync(name, { force: true });
}

export async function sourceExists(repository: GitRepository, source: string): Promise<boolean> {
  if (source.startsWith("refs/")) return (await resolveRef(repository, source)) !== null;
  return lstat(path.resolve(repository.commonDir, source)) !== undefined;
}
