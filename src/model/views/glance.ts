import * as z from "zod";
import { errorReportSchema } from "../errors/error-report.js";
import { planLogSchema, runningCheckSchema } from "../results.js";
import { statusResultSchema } from "../worktrees.js";

const { worktrees, queue } = statusResultSchema.shape;

/** The state of the plan that last took a worktree's work. */
const verdictSchema = planLogSchema
  .pick({
    planId: true,
    status: true,
    branch: true,
    commit: true,
    dryRun: true,
    skipped: true,
    options: true,
    pullRequest: true,
  })
  .extend({
    message: z.string().optional(),
    at: z.string(),
    isRunning: z.boolean(),
    error: errorReportSchema.pick({ code: true, message: true, wasCancelled: true }).optional(),
  });
export type Verdict = z.infer<typeof verdictSchema>;

const glancedWorktreeSchema = worktrees.element.omit({ diff: true }).partial().extend({
  path: z.string(),
  branch: z.string().nullable(),
  /** When `status` last looked at it. If it never has, there is no `state`, unless that is `queued`. */
  lookedAt: z.string().optional(),
  lastPrompt: z.string().optional(),
  verdict: verdictSchema.optional(),
});
export type GlancedWorktree = z.infer<typeof glancedWorktreeSchema>;

const glancedPlanSchema = queue.element.extend({
  title: z.string(),
  /** The path of the worktree whose work it lands. */
  worktree: z.string().optional(),
  /** The plan whose run of the checks counts for this one, which may be itself. */
  checkedBy: z.string().optional(),
  /** For the plan that runs the checks: their state. */
  checks: z.array(runningCheckSchema).optional(),
  /** About how long it has left, if any checks have passed before. */
  msLeft: z.number().optional(),
});
export type GlancedPlan = z.infer<typeof glancedPlanSchema>;

export const glanceResultSchema = statusResultSchema.extend({
  target: z.string().optional(),
  queue: z.array(glancedPlanSchema),
  worktrees: z.array(glancedWorktreeSchema),
});
export type GlanceResult = z.infer<typeof glanceResultSchema>;
