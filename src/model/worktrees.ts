import * as z from "zod";

export interface StartResult {
  path: string;
  branch: string;
}

const worktreeStatusSchema = z.object({
  path: z.string(),
  /** `null` where HEAD is detached. */
  branch: z.string().nullable(),
  /** The branch that it would land on. Absent where mfc cannot tell, and `problem` says so. */
  target: z.string().optional(),
  /** How many of its commits the target lacks. */
  ahead: z.number(),
  uncommitted: z.array(z.string()),
  /** The paths that would conflict with the target if it landed now. */
  conflicts: z.array(z.string()),
  /** Why it could not land now, if for another reason. */
  problem: z.string().optional(),
  /** If asked for: what it would change on the target. With conflicts, what it has changed since the two parted. */
  diff: z.string().optional(),
});
export type WorktreeStatus = z.infer<typeof worktreeStatusSchema>;

const queuedPlanSchema = z.object({
  planId: z.string(),
  branch: z.string(),
  /** `suspended`: its process has stood still for so long that the others no longer wait for it. */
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
});
export type StatusResult = z.infer<typeof statusResultSchema>;
