import * as z from "zod";
import { dirtyModeSchema } from "./config.js";
import { errorReportSchema } from "./errors/error-report.js";
import { answerSchema, usageSchema } from "./generation.js";
import { abortableSchema } from "./options.js";
import { checkSchema, filledLabel } from "./plan.js";
import { taskSchema } from "./task.js";

/** The options that a build starts with. They stay the same when it is resumed. */
const settingsSchema = z.strictObject({
  branch: filledLabel.optional(),
  /** Default: `maxRetries` in .mfcrc, or 3. */
  maxRetries: z.number().int().min(0).optional(),
  /** Skip the tasks' own validations. The project's checks still run at the end. */
  skipValidation: z.boolean().optional(),
  /** With `false`, the result is checked and left on the build's branch. */
  autoCommit: z.boolean().optional(),
  commitPerTask: z.boolean().optional(),
  /** Run this task alone. */
  only: filledLabel.optional(),
  message: filledLabel.optional(),
  checks: z.array(checkSchema).optional(),
  skipChecks: z.boolean().optional(),
  noVerify: z.boolean().optional(),
  dirty: dirtyModeSchema.optional(),
});
export type BuildSettings = z.infer<typeof settingsSchema>;

/** Answers a build's question while it runs. If there is no answer, the build pauses. */
export type Ask = (question: string, signal: AbortSignal) => Promise<string | undefined>;

export const resumeOptionsSchema = abortableSchema.extend({
  ask: z.custom<Ask>((value) => typeof value === "function", "must be a function").optional(),
});
export type ResumeOptions = z.infer<typeof resumeOptionsSchema>;

export const answerOptionsSchema = abortableSchema.extend({
  /** The `questionId` of the build as it was shown. If the build now asks something else, the answer is refused. */
  questionId: filledLabel.optional(),
});
export type AnswerOptions = z.infer<typeof answerOptionsSchema>;

export const buildOptionsSchema = resumeOptionsSchema.extend({
  ...settingsSchema.shape,
  dryRun: z.boolean().optional(),
  /** Start even if another build is running the same tasks. */
  force: z.boolean().optional(),
});
export type BuildOptions = z.infer<typeof buildOptionsSchema>;

export const attemptSchema = z.object({
  id: z.string(),
  buildId: z.string(),
  taskId: z.string(),
  attempt: z.number(),
  /** `pending`: generated, and waiting for its turn. */
  status: z.enum(["pending", "running", "validating", "completed", "failed", "skipped"]),
  startedAt: z.string(),
  completedAt: z.string().nullable(),
  generatedCode: z.string().nullable(),
  validationOutput: z.string().nullable(),
  errorMessage: z.string().nullable(),
  error: errorReportSchema.optional(),
  question: z.string().optional(),
  /** The task has changed since, or was retried, so this attempt no longer counts. */
  isOutdated: z.boolean().optional(),
  usage: usageSchema.optional(),
  /** The commit that the change was written for. */
  base: z.string().nullable().optional(),
  /** The target's commit that the checkpoints were based on at the time. Later commits may hold the user's own fix. */
  targetCommit: z.string().nullable().optional(),
  /** The plan that applies the change, and its checkpoint. */
  planId: z.string().optional(),
  commit: z.string().optional(),
});
export type TaskExecution = z.infer<typeof attemptSchema>;

export const buildRecordSchema = z.object({
  id: z.string(),
  specId: z.string(),
  /** A repository path, or an absolute one for a list that lies elsewhere. */
  specPath: z.string(),
  title: z.string().optional(),
  status: z.enum(["pending", "running", "paused", "completed", "failed", "cancelled"]),
  startedAt: z.string(),
  completedAt: z.string().nullable(),
  currentTaskId: z.string().nullable(),
  question: z.string().optional(),
  error: errorReportSchema.optional(),
  settings: z.object(settingsSchema.shape),
  /** The branch that it will land on, and the commit that it started from. */
  target: z.object({ ref: z.string(), name: z.string() }),
  base: z.string().nullable(),
  /** The root of the checkout that it was started in. */
  startedIn: z.string().optional(),
  /** No .mfcrc applied to its target when it started. */
  hadNoConfig: z.boolean().optional(),
  /** The branch whose task list it follows, if the target does not have that list. */
  listBranch: z.object({ ref: z.string(), name: z.string() }).optional(),
  /** The tasks to run, in order. Each keeps the id that it first had, even if the list renumbers it. */
  tasks: z.array(taskSchema),
  /** The tasks that were done already, or that `only` leaves out. */
  skipped: z.array(taskSchema),
  attempts: z.array(attemptSchema),
  answers: z.array(answerSchema),
  warnings: z.array(z.string()),
  /** The plan that lands the build. */
  planId: z.string().optional(),
  commit: z.string().optional(),
});
export type BuildRecord = z.infer<typeof buildRecordSchema>;

const taskSummarySchema = taskSchema
  .pick({ id: true, title: true, action: true, file: true, dependsOn: true, validations: true })
  .extend({ status: attemptSchema.shape.status });
export type TaskSummary = z.infer<typeof taskSummarySchema>;

export const progressSchema = z.object({ completed: z.number(), total: z.number(), percentage: z.number() });

/** A record as callers see it. */
export const buildExecutionSchema = buildRecordSchema
  .omit({ title: true, settings: true, target: true, base: true, startedIn: true, hadNoConfig: true, listBranch: true })
  .extend({
    errorMessage: z.string().nullable(),
    /** Tells this question from every other, even from one with the same words. */
    questionId: z.string().optional(),
    progress: progressSchema,
    dryRun: z.boolean().optional(),
    /** The branch that it lands on, and the one that holds its checkpoints until then. */
    branch: z.string(),
    buildBranch: z.string(),
    /** The result is to stay on `buildBranch`. */
    isLeftOnBranch: z.boolean(),
    /** The plan that has undone its landing. */
    undoneBy: z.string().optional(),
    tasks: z.array(taskSummarySchema),
    skipped: z.array(taskSummarySchema),
    usage: usageSchema.optional(),
  });
export type BuildExecution = z.infer<typeof buildExecutionSchema>;
