import * as z from "zod";
import { AGENT_NAMES } from "./agent-clients.js";

const snapshotSchema = z.object({
  id: z.string(),
  time: z.string(),
  /** `prompt`, `command` or `turn` for an agent's event. Otherwise the command of mfc's that took it. */
  reason: z.string(),
  /** The start of the shell command that was about to run. */
  command: z.string().optional(),
  /** The worktree's folder, branch and commit. */
  path: z.string(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  /** Its uncommitted paths. */
  files: z.array(z.string()),
  /** The paths that it lacks, because they are too large, cannot be read, or are repositories. */
  skipped: z.array(z.string()).optional(),
  agent: z.enum(AGENT_NAMES).optional(),
  session: z.string().optional(),
  /** The session's latest prompt at the time. */
  prompt: z.string().optional(),
});
export type WorktreeSnapshot = z.infer<typeof snapshotSchema>;

export const snapshotsResultSchema = z.object({ snapshots: z.array(snapshotSchema) });
export type SnapshotsResult = z.infer<typeof snapshotsResultSchema>;

export const snapshotDiffSchema = z.object({ diff: z.string() });
export type SnapshotDiff = z.infer<typeof snapshotDiffSchema>;

export const forgetResultSchema = z.object({ snapshotsRemoved: z.number(), promptsRemoved: z.number() });
export type ForgetResult = z.infer<typeof forgetResultSchema>;

export const restoreResultSchema = z.object({
  snapshot: z.string(),
  /** The worktree. */
  path: z.string(),
  /** Present if the worktree had been removed: the branch that it was made on again. */
  remadeOn: z.string().optional(),
  /** A snapshot of the worktree from just before. Restoring that snapshot undoes this restore. */
  before: z.string(),
  /** The files that were written or removed. */
  files: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type RestoreResult = z.infer<typeof restoreResultSchema>;

export const diffResultSchema = z.object({
  /** `null` for a branch or a commit that is in no worktree. */
  snapshot: z.string().nullable(),
  target: z.string(),
  /** What would change on the target. With conflicts, what the source has changed since the two parted. */
  diff: z.string(),
  /** Present if .mfcrc sends the work to a remote, or to a pull request. */
  via: z.enum(["pr", "push"]).optional(),
  /** With `since`: the part of `diff` that the earlier snapshot does not have. */
  newer: z.string().optional(),
  conflicts: z.array(z.string()),
  /** What the snapshot, and so the diff, lacks. */
  skipped: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type DiffResult = z.infer<typeof diffResultSchema>;

const promptSchema = z.object({ time: z.string(), session: z.string(), text: z.string() });

export const whyResultSchema = z.object({
  file: z.string(),
  line: z.number().optional(),
  /** `null` for what is not committed yet. */
  commit: z.object({ id: z.string(), subject: z.string(), author: z.string(), time: z.string() }).nullable(),
  planId: z.string().optional(),
  worktree: z.object({ name: z.string(), path: z.string() }).optional(),
  /** The agent that worked there last. */
  agent: z.enum(AGENT_NAMES).optional(),
  session: z.string().optional(),
  /** Oldest first. */
  prompts: z.array(promptSchema),
});
export type WhyResult = z.infer<typeof whyResultSchema>;
