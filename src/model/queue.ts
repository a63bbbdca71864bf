import * as z from "zod";

export const ticketStateSchema = z.object({
  planId: z.string(),
  branch: z.string(),
  pid: z.number(),
  since: z.string(),
  /** No check and no hook runs for it. */
  isQuick: z.boolean(),
  /** Plans with the same key have the same checks, and may be checked together. A quick plan has none. */
  batchKey: z.string().optional(),
  /**
   * `new`: it has not been prepared yet. `refused`: it was prepared but has no commit, because it failed on that base
   * or had nothing to change.
   */
  stage: z.enum(["new", "ready", "checking", "passed", "refused"]),
  /** What it was prepared on: the branch's tip, or the commit of a plan ahead. `null` is an unborn branch. */
  base: z.string().nullable().optional(),
  commit: z.string().optional(),
  /** The commits of the plans ahead that it checks, and lands, together with its own. */
  carries: z.array(z.string()).optional(),
  /** A batch that ended with this commit has failed. */
  failedAsBatch: z.boolean().optional(),
  /** Its files did not fit, the last time that it was drafted. */
  isMisfit: z.boolean().optional(),
  /** The output of a failed batch named its files, so it went to the end of the queue. */
  isSuspect: z.boolean().optional(),
  /** How long it spent on runs of the checks that it stopped, to let more plans join. */
  lostMs: z.number().optional(),
  waitingFor: z.string().optional(),
});
/** What a plan tells the others about itself. */
export type TicketState = z.infer<typeof ticketStateSchema>;

/** A plan's place in the queue of its branch. */
export interface Ticket extends TicketState {
  file: string;
  timesOvertaken: number;
  isSuspended: boolean;
  /** Another plan has taken its place away. */
  isDismissed: boolean;
}

export const queueSummarySchema = z.object({
  /** How long it waited for other plans. */
  waitedMs: z.number(),
  /** The reason for each run of its checks after the first. */
  checkedAgain: z.array(z.string()),
  /** The plans that were checked and landed together, in their order. The last one ran the checks. */
  batch: z.array(z.string()).optional(),
});
export type QueueSummary = z.infer<typeof queueSummarySchema>;

export interface CancelResult {
  planId: string;
  /** `stopping`: its process has not answered yet, and will stop the plan before it lands. */
  status: "cancelled" | "stopping" | "completed";
}
