import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { entrySchema } from "../../model/entry.js";
import { parseStored } from "../../model/errors/stored.js";
import { lstat, readText, removeTree, syncToDisk, writeDurably } from "../../system/files.js";
import type { GitRepository } from "../repository.js";

const FORMAT = 1;

const journalPathSchema = z.object({
  path: z.string(),
  /** HEAD's entry before the landing. */
  head: entrySchema.nullable(),
  oldIndex: entrySchema.nullable(),
  newIndex: entrySchema.nullable(),
  skipWorktree: z.boolean(),
  assumeUnchanged: z.boolean(),
  /** Fingerprints of the file on disk; `null` where there is none, or none that the landing touches. */
  oldDisk: z.string().nullable(),
  newDisk: z.string().nullable(),
  /** The old file holds work that no commit has. */
  uncommitted: z.boolean(),
});
export type JournalPath = z.infer<typeof journalPathSchema>;

const stagedSchema = z.object({
  paths: z.array(journalPathSchema),
  /** Folders that the landing makes, and those it removes to make room for a file; outermost first. */
  madeFolders: z.array(z.string()),
  removedFolders: z.array(z.object({ path: z.string(), mode: z.number() })),
});
export type PreparedSwap = z.infer<typeof stagedSchema>;

const journalSchema = z.object({
  planId: z.string(),
  ref: z.string(),
  oldCommit: z.string().nullable(),
  newCommit: z.string(),
  /** The git folder whose HEAD takes part. Paths are relative to the common git folder, so both can move. */
  gitDir: z.string(),
  checkout: z.object({ root: z.string(), staging: z.string(), isLost: z.boolean().optional() }).nullable(),
  /** The remote that gets the commit first. */
  remote: z.string().optional(),
  /** The landing is not a plan's: it moves a source after its plan has landed, or restores a snapshot. */
  movesSource: z.boolean().optional(),
  /** The other plans of a batch, which land with this one or not at all. */
  carries: z.array(z.string()).optional(),
  /** Present once every new file is written and every old one kept. Until then nothing of the user's is touched. */
  staged: stagedSchema.optional(),
});
export type Journal = z.infer<typeof journalSchema>;

/** Holds everything that belongs to the one landing in progress. Only the holder of the repository's lock writes it. */
export function landingFolder(repository: GitRepository): string {
  return path.join(repository.stateDir, "landing");
}

function journalFile(repository: GitRepository): string {
  return path.join(landingFolder(repository), "journal.json");
}

export async function writeJournal(repository: GitRepository, journal: Journal): Promise<void> {
  const isNew = !lstat(landingFolder(repository));
  await writeDurably(journalFile(repository), JSON.stringify({ format: FORMAT, ...journal }));
  if (isNew) await syncToDisk([repository.stateDir]);
}

export function readJournal(repository: GitRepository): Journal | undefined {
  const file = journalFile(repository);
  const text = readText(file);
  return text === undefined ? undefined : parseStored(text, { file, format: FORMAT, schema: journalSchema });
}

function removeStaging(repository: GitRepository, journal: Journal | undefined): void {
  if (journal?.checkout) removeTree(path.resolve(repository.commonDir, journal.checkout.staging));
}

/** Resets the journal of a landing that has been put back, so that the landing can be tried again. */
export async function restartJournal(repository: GitRepository, journal: Journal): Promise<void> {
  await writeJournal(repository, { ...journal, staged: undefined });
  removeStaging(repository, journal);
}

/** Ends a landing that has been completed or put back. */
export function discardJournal(repository: GitRepository, journal: Journal | undefined): void {
  removeStaging(repository, journal);
  fs.rmSync(journalFile(repository), { force: true });
  removeTree(landingFolder(repository));
}
