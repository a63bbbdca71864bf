import * as z from "zod";
import { dirtyModeSchema } from "./config.js";
import { errorReportSchema } from "./errors/error-report.js";
import { usageSchema } from "./generation.js";
import { checkSchema, type ChangePlan } from "./plan.js";
import { pullRequestSchema } from "./team/pull-requests.js";
import { queueSummarySchema } from "./queue.js";
import { staleFileSchema } from "./stale.js";

export const planStatusSchema = z.enum(["planned", "executing", "completed", "failed", "rolled_back"]);
export type PlanStatus = z.infer<typeof planStatusSchema>;

export const checkResultSchema = z.object({
  name: z.string(),
  command: z.string(),
  status: z.enum(["passed", "failed", "timed_out", "skipped"]),
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  /** The end of standard output and standard error, interleaved. */
  output: z.string(),
  /** It passed, but had failed on the same files. */
  flaky: z.boolean().optional(),
  /** It was skipped because it had just passed on the same files. */
  remembered: z.boolean().optional(),
  /** The machine that it ran on, unless that was this one. */
  worker: z.string().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/** A check of a plan that is under way. While it runs it has `since`, and afterwards all that a result has. */
export const runningCheckSchema = checkResultSchema.partial({ exitCode: true, durationMs: true }).extend({
  status: z.enum([...checkResultSchema.shape.status.options, "running"]),
  since: z.string().optional(),
});
export type RunningCheck = z.infer<typeof runningCheckSchema>;

export const planProgressSchema = z.object({
  dryRun: z.boolean(),
  /** What it waits for, in words. */
  waiting: z.string().optional(),
  /** How many of its files, in their order, have been fitted to the branch. */
  filesStaged: z.number(),
  checks: z.array(runningCheckSchema),
});
export type PlanProgress = z.infer<typeof planProgressSchema>;

const rollbackActionSchema = z.object({
  file: z.string(),
  action: z.enum(["restore_from_git", "delete_file", "unstage"]),
  gitRef: z.string(),
  success: z.boolean(),
  timestamp: z.string(),
});
export type RollbackAction = z.infer<typeof rollbackActionSchema>;

/** Line counts are `null` for a binary file. */
const fileStatSchema = z.object({
  path: z.string(),
  from: z.string().optional(),
  added: z.number().nullable(),
  removed: z.number().nullable(),
});
export type FileStat = z.infer<typeof fileStatSchema>;

export const resolvedConflictSchema = z.object({ file: z.string(), rule: z.string() });
export type ResolvedConflict = z.infer<typeof resolvedConflictSchema>;

const outcomeSchema = z.object({
  branch: z.string().optional(),
  commit: z.string().optional(),
  /** Present if the work was on its way to a pull request, however far it got. */
  via: z.literal("pr").optional(),
  /** Present if the work was pushed for a pull request. `commit` is then on its branch, and has not landed. */
  pullRequest: pullRequestSchema.optional(),
  dryRun: z.boolean().optional(),
  checks: z.array(checkResultSchema).optional(),
  warnings: z.array(z.string()).optional(),
  diffstat: z.array(fileStatSchema).optional(),
  /** The conflicts that mfc resolved. */
  resolved: z.array(resolvedConflictSchema).optional(),
  /** The tokens that a model used to write the files. */
  usage: usageSchema.optional(),
  failedAt: z.object({ phase: z.number(), file: z.string(), error: z.string() }).optional(),
  rollbackLog: z.array(rollbackActionSchema).optional(),
  kept: z.object({ branch: z.string(), worktree: z.string() }).optional(),
  error: errorReportSchema.optional(),
  /** Present if the plan waited, was checked again, or was part of a batch. */
  queue: queueSummarySchema.optional(),
});
/** What a result and a log record both say about how a plan ended. */
export type Outcome = z.infer<typeof outcomeSchema>;

const pastRunSchema = outcomeSchema.pick({ branch: true, error: true, checks: true }).extend({ at: z.string() });
export type PastRun = z.infer<typeof pastRunSchema>;

const sourceSummarySchema = z.object({
  branch: z.string().optional(),
  path: z.string().optional(),
  /** The source's commit before the landing. */
  commit: z.string().optional(),
  /** A commit of all that was taken, uncommitted work included, and its tree. Git keeps it for a while. */
  snapshot: z.string().optional(),
  tree: z.string().optional(),
  /** The source now stands on the landed commit. */
  moved: z.boolean(),
  removed: z.boolean(),
});
export type SourceSummary = z.infer<typeof sourceSummarySchema>;

export const executionResultSchema = z.object({
  planId: z.string(),
  status: z.enum(["completed", "failed", "rolled_back"]),
  phasesCompleted: z.number(),
  filesChanged: z.array(z.string()),
  ...outcomeSchema.shape,
  /** The change as a patch, for a dry run. */
  diff: z.string().optional(),
  /** After a landing with `expectedHashes`: the new hash of each file, or `null` for a file that is gone. */
  hashes: z.record(z.string(), z.string().nullable()).optional(),
  /** For `land`: where the work came from, and what became of that. */
  source: sourceSummarySchema.optional(),
});
export type ExecutionResult = z.infer<typeof executionResultSchema>;

export const queuedResultSchema = z.object({ planId: z.string(), status: z.literal("queued") });
/** A landing that has taken its work, and goes on in a process of its own. */
export type QueuedResult = z.infer<typeof queuedResultSchema>;

export const waitResultSchema = z.object({ results: z.array(executionResultSchema) });
export type WaitResult = z.infer<typeof waitResultSchema>;

const fileRowSchema = z.object({
  path: z.string(),
  from: z.string().optional(),
  operation: z.enum(["create", "modify", "delete", "rename"]),
  phase: z.number(),
  dependencies: z.array(z.string()),
  /** The planned files that its imports put before it. */
  imports: z.array(z.string()).optional(),
  reason: z.string(),
  executed: z.boolean(),
  rolledBack: z.boolean(),
  executedAt: z.string().optional(),
});
export type FileRow = z.infer<typeof fileRowSchema>;
export type ImportsByFile = Map<string, FileRow["imports"]>;

/** Checks only the outline, so that an old record stays readable if later releases have stricter rules for plans. */
const planOutline = z.object({ id: z.string(), phases: z.array(z.object({ files: z.array(z.unknown()) })) });

export const planLogSchema = z.object({
  planId: z.string(),
  featureId: z.string(),
  createdAt: z.string(),
  status: planStatusSchema,
  executionStartedAt: z.string().optional(),
  executionCompletedAt: z.string().optional(),
  failureReason: z.string().optional(),
  ...outcomeSchema.shape,
  staleFiles: z.array(staleFileSchema).optional(),
  /** The branch that the plan's author named, if any. */
  requestedBranch: z.string().optional(),
  /** What the last run was given beside the plan. A fix takes over the message and the checks. */
  options: z
    .object({
      message: z.string().optional(),
      checks: z.array(checkSchema).optional(),
      push: z.string().optional(),
      /** It was for a pull request, so only `land` can run it again. */
      pr: z.boolean().optional(),
      dirty: dirtyModeSchema.optional(),
    })
    .optional(),
  /** The last few runs that failed before this one, oldest first, each with the checks that failed. */
  earlierFailures: z.array(pastRunSchema).optional(),
  /** A dry run since the plan failed. The rest of the record is still about that failure. */
  laterDryRun: pastRunSchema.optional(),
  /** The plan that has undone this one. It is read from git's history, and not stored. */
  undoneBy: z.string().optional(),
  /** The safeguards that its last run was told to skip. */
  skipped: z.array(z.enum(["checks", "hooks"])).optional(),
  /** The failed plan that this one corrects, and the correction with which this one has landed. */
  fixes: z.string().optional(),
  fixedBy: z.string().optional(),
  /** For a fix that did not fit: the failed plan whose files its own apply to. */
  onTopOf: z.string().optional(),
  /** The plan that this one reverses. */
  undoes: z.string().optional(),
  /** The commit that the plan was last built as, landed or not. Git may prune one that did not land. */
  candidate: z.string().optional(),
  files: z.array(fileRowSchema),
  planContent: z.custom<ChangePlan>((value) => planOutline.safeParse(value).success),
});
export type PlanLog = z.infer<typeof planLogSchema>;

export interface RecoveredPlan {
  planId: string;
  status: "completed" | "rolled_back";
  commit?: string;
}

export interface RecoveryReport {
  recovered: RecoveredPlan[];
  warnings: string[];
}
