import { setTimeout as sleep } from "node:timers/promises";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { MfcError } from "../model/errors/errors.js";
import type { CancelResult, Ticket } from "../model/queue.js";
import type { QueuedPlan } from "../model/worktrees.js";
import { Claim } from "../store/claims.js";
import { allQueueFolders, readTicket, ticketFiles } from "../store/tickets.js";

/** How long `cancel` waits for the plan's process, which gives a check a second to end. */
const ANSWER_WAIT_MS = 5000;

function stateOf({ isSuspended, waitingFor, stage }: Ticket): QueuedPlan["state"] {
  if (isSuspended) return "suspended";
  if (waitingFor !== undefined) return "waiting";
  return stage === "checking" ? stage : stage === "passed" ? "landing" : "preparing";
}

/** The tickets of every branch's queue, in their order. Writes nothing. */
export function queuedTickets({ repository }: Context): Ticket[] {
  return allQueueFolders(repository.stateDir)
    .flatMap(ticketFiles)
    .map((file) => readTicket(file))
    .filter((ticket) => typeof ticket === "object");
}

export function queuedPlanOf(ticket: Ticket): QueuedPlan {
  const { planId, branch, since, pid, waitingFor } = ticket;
  return { planId, branch, state: stateOf(ticket), since, pid, waitingFor };
}

export const listQueued = (context: Context): QueuedPlan[] => queuedTickets(context).map(queuedPlanOf);

/** Whether a process is working on the plan, if only for a dry run. */
export function isPlanRunning({ repository: { stateDir } }: Context, planId: string): boolean {
  return Claim.isApplying(stateDir, planId) && Claim.isHeld(stateDir, planId);
}

/** Asks a running plan to stop, and waits a moment for it. A plan that is already changing the checkout lands. */
export async function cancelPlan(context: Context, prefix: string): Promise<CancelResult> {
  const { stateDir } = context.repository;
  const { planId, status } = await context.plans.find(prefix);
  const isRunning = (): boolean => isPlanRunning(context, planId);
  if (!isRunning()) {
    const hint =
      status === "completed"
        ? `Take it back with \`git mfc undo ${planId}\`.`
        : "`git mfc status` lists the landings that are.";
    throw new MfcError(
      "USAGE",
      `Landing ${planId} ${status === "completed" ? "has finished already" : "is not running"}.`,
      {
        hint,
      },
    );
  }
  Claim.askToStop(stateDir, planId);
  for (
    const deadline = performance.now() + ANSWER_WAIT_MS;
    isRunning();
    await sleep(20, undefined, { signal: context.signal })
  ) {
    if (performance.now() > deadline) return { planId, status: "stopping" };
  }
  await recoverBeforeWriting(context);
  return { planId, status: (await context.plans.find(planId)).status === "completed" ? "completed" : "cancelled" };
}
