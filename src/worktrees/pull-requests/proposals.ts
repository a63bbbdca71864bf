// What mfc knows of each pull request: what it has pushed, and what the forge last said. The two are kept in separate
// files, since only `land` writes the first, while any command may ask the forge.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { GitRepository } from "../../git/repository.js";
import { FORGE_NAMES, pullRequestSchema, type PullRequest } from "../../model/team/pull-requests.js";
import { readStoredFile, readStoredFolder, writeStoredFile } from "../stored-files.js";

const FORMAT = 1;

/** A push is saved before it is made, so only the remote's branch says whether it arrived. */
const pushSchema = z.object({
  commit: z.string(),
  /** Every commit that mfc made for the push: `commit`, any kept commits, and a merge of the target. */
  made: z.array(z.string()),
  /** A commit of the source's work. `sources` are the source's commits that the target lacked. */
  snapshot: z.string(),
  sources: z.array(z.string()),
  takenAt: z.number(),
  resolved: z.array(z.object({ file: z.string(), rule: z.string() })),
});
export type Push = z.infer<typeof pushSchema>;

const proposalSchema = pullRequestSchema
  .pick({ remote: true, branch: true, base: true, number: true, url: true, autoMerge: true })
  .extend({
    id: z.string(),
    /** The id of the source's record. */
    record: z.string(),
    /** When `land` last worked on it, in milliseconds. */
    triedAt: z.number().default(0),
    forge: z.enum(FORGE_NAMES).optional(),
    /** Oldest first. */
    pushes: z.array(pushSchema),
    /** The latest commit that the remote is known to have accepted. */
    pushed: z.string().optional(),
  });

const answerSchema = pullRequestSchema
  .pick({ state: true, base: true, checks: true, autoMerge: true, askedAt: true, problem: true })
  .extend({
    /** When the forge was last tried, in milliseconds. */
    triedAt: z.number(),
    /** If there is no forge to ask: the commits of the branch and its base when mfc last looked for a merge. */
    compared: z.string().optional(),
    /** The commit with which the request reached its base, and all the commits whose work is in that. */
    merged: z.object({ commit: z.string(), brings: z.array(z.string()) }).optional(),
  });
export type Answer = z.infer<typeof answerSchema>;

/** The work of one source that was pushed for one pull request. */
export type Proposal = z.infer<typeof proposalSchema> & { answer?: Answer };

const folderOf = ({ stateDir }: GitRepository): string => path.join(stateDir, "pull-requests");
const proposalFile = (repository: GitRepository, id: string): string => path.join(folderOf(repository), `${id}.json`);
const answerFile = (repository: GitRepository, id: string): string =>
  path.join(folderOf(repository), "answers", `${id}.json`);

/** Oldest first. */
export function readProposals(repository: GitRepository): Proposal[] {
  return readStoredFolder(folderOf(repository), FORMAT, proposalSchema)
    .map((one) => ({ ...one, answer: readAnswer(repository, one.id) }))
    .toSorted((a, b) => a.triedAt - b.triedAt);
}

/** An answer that cannot be read counts as absent, so that the forge is asked again. */
function readAnswer(repository: GitRepository, id: string): Answer | undefined {
  try {
    return readStoredFile(answerFile(repository, id), FORMAT, answerSchema);
  } catch {
    return undefined;
  }
}

export function saveProposal(repository: GitRepository, { answer: _answer, ...proposal }: Proposal): Promise<void> {
  const stored = { format: FORMAT, ...proposal };
  return writeStoredFile(repository, proposalFile(repository, proposal.id), stored);
}

export function saveAnswer(repository: GitRepository, { id }: Proposal, answer: Answer): Promise<void> {
  const stored = { format: FORMAT, ...answer };
  return writeStoredFile(repository, answerFile(repository, id), stored);
}

export function lockFileOf(repository: GitRepository, record: string): string {
  return path.join(folderOf(repository), "locks", record);
}

export function forgetProposals(repository: GitRepository, record: string): void {
  for (const { id } of readProposals(repository).filter((one) => one.record === record))
    for (const file of [answerFile(repository, id), proposalFile(repository, id)]) fs.rmSync(file, { force: true });
}

/** The record's latest proposal that has reached the remote. */
export function proposalOf(proposals: Proposal[], record: { id: string } | undefined): Proposal | undefined {
  return proposals.findLast((one) => one.record === record?.id && one.pushed !== undefined);
}

export function stateOf({ number, answer }: Proposal): PullRequest["state"] {
  const state = answer?.state ?? "pushed";
  return state === "pushed" && number !== undefined ? "open" : state;
}

/** Whether more work can still join it, as far as mfc knows. */
export function isUnderWay(proposal: Proposal | undefined): boolean {
  return proposal !== undefined && ["pushed", "open"].includes(stateOf(proposal));
}

export function pullRequestOf(proposal: Proposal): PullRequest {
  const { url, number, remote, branch, answer } = proposal;
  const { autoMerge = proposal.autoMerge, checks, askedAt, problem } = answer ?? {};
  const { base } = (askedAt !== undefined && answer) || proposal;
  const state = stateOf(proposal);
  const all = { url, number, checks, autoMerge: (state === "open" && autoMerge) || undefined, askedAt, problem };
  return {
    state,
    remote,
    branch,
    base,
    ...Object.fromEntries(Object.entries(all).filter(([, one]) => one !== undefined)),
  };
}
