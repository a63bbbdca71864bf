import * as z from "zod";
import { AGENT_NAMES } from "./agent-clients.js";
import { errorReportSchema } from "./errors/error-report.js";
import { resolvedConflictSchema, type PlanLog } from "./results.js";
import { pullRequestSchema } from "./team/pull-requests.js";

export interface StartResult {
  path: string;
  branch: string;
}

/** Those that need a person come first. */
export const WORKTREE_STATES = [
  "conflict",
  "failed",
  "held",
  "undone",
  "passed",
  "queued",
  "proposed",
  "working",
  "landed",
  "empty",
] as const;
export type WorktreeState = (typeof WORKTREE_STATES)[number];

const worktreeStatusSchema = z.object({
  path: z.string(),
  /** `null` where HEAD is detached. */
  branch: z.string().nullable(),
  state: z.enum(WORKTREE_STATES),
  /** Why it is in that state, and what a person can do next: a command, or else advice. */
  reason: z.string().optional(),
  next: z.string().optional(),
  /** The branch that it would land on. Absent where mfc cannot tell, and `problem` says so. */
  target: z.string().optional(),
  /** How many of its commits the target lacks. */
  ahead: z.number(),
  /** How many of the target's commits it lacks. */
  behind: z.number(),
  uncommitted: z.array(z.string()),
  /** The paths that would conflict with the target if it landed now. */
  conflicts: z.array(z.string()),
  /** The worktrees whose unlanded work would conflict with this one's, if there are any. */
  overlaps: z
    .array(z.object({ path: z.string(), branch: z.string().nullable(), files: z.array(z.string()) }))
    .optional(),
  /** Why it could not land now, if for another reason. */
  problem: z.string().optional(),
  /** The time of its latest edit, commit, prompt or landing. */
  lastActive: z.string().optional(),
  /** The client that last worked there, and the plan that last took its work. */
  agent: z.enum(AGENT_NAMES).optional(),
  lastPlanId: z.string().optional(),
  /** Its latest pull request. */
  pullRequest: pullRequestSchema.optional(),
  /** If asked for: what it would change on the target. With conflicts, what it has changed since the two parted. */
  diff: z.string().optional(),
});
export type WorktreeStatus = z.infer<typeof worktreeStatusSchema>;

const queuedPlanSchema = z.object({
  planId: z.string(),
  branch: z.string(),
  /** `suspended`: its process has been stopped for so long that the others no longer wait for it. */
  state: z.enum(["preparing", "waiting", "checking", "landing", "suspended"]),
  since: z.string(),
  pid: z.number(),
  /** What it waits for, in words. */
  waitingFor: z.string().optional(),
});
export type QueuedPlan = z.infer<typeof queuedPlanSchema>;

export const statusResultSchema = z.object({
  /** The branch that work from here lands on. */
  target: z.string(),
  queue: z.array(queuedPlanSchema),
  worktrees: z.array(worktreeStatusSchema),
  /** The checks that have both passed and failed on the same files. */
  flaky: z.array(z.string()),
});
export type StatusResult = z.infer<typeof statusResultSchema>;

export const removeResultSchema = z.object({
  removed: z.array(
    z.object({
      name: z.string(),
      path: z.string(),
      /** The snapshot from which `restore` makes it again. */
      snapshot: z.string(),
      /** The folder with its files that no snapshot has, if there were any. */
      kept: z.string().optional(),
    }),
  ),
  /** With `landed`: the worktrees that have landed, but must stay. */
  left: z.array(z.object({ name: z.string(), path: z.string(), reason: z.string() })),
});
export type RemoveResult = z.infer<typeof removeResultSchema>;

const syncedWorktreeSchema = z.object({
  name: z.string(),
  path: z.string(),
  /**
   * `current`: it already had the target's commits. `conflict`: it has them now, with conflict markers. `left`: nothing
   * was changed.
   */
  status: z.enum(["synced", "current", "conflict", "left"]),
  target: z.string().optional(),
  /** The branch of its pull request, if what others had pushed there came in too. */
  from: z.string().optional(),
  /** Its new commit, the snapshot of what it held before, and the files that changed. */
  commit: z.string().optional(),
  before: z.string().optional(),
  files: z.array(z.string()).optional(),
  resolved: z.array(resolvedConflictSchema).optional(),
  /** Why it was left. */
  reason: z.string().optional(),
  /** The conflict with each of its places, or the refusal. */
  error: errorReportSchema.optional(),
  warnings: z.array(z.string()),
});
export type SyncedWorktree = z.infer<typeof syncedWorktreeSchema>;

export const syncResultSchema = z.object({ worktrees: z.array(syncedWorktreeSchema) });
export type SyncResult = z.infer<typeof syncResultSchema>;

/** For a plan that landed in a batch, and whose own commit no check ran on: the plan whose commit was checked. */
export function checkedWith({ planId, commit, queue }: PlanLog): string | undefined {
  const last = commit === undefined ? undefined : queue?.batch?.at(-1);
  return last === planId ? undefined : last;
}
