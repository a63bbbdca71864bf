import { setTimeout as sleep } from "node:timers/promises";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { MfcError } from "../model/errors/errors.js";
import type { CancelResult, Ticket } from "../model/queue.js";
import type { QueuedPlan } from "../model/worktrees.js";
import { Claim } from "../store/claims.js";
import { allQueueFolders, readTicket, ticketFiles } from "../store/tickets.js";

/** How long `cancel` waits for the landing to stop. A running check gets up to a second of that to exit. */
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

/** Whether a process is running the plan, even as a dry run. */
export function isPlanRunning({ repository: { stateDir } }: Context, planId: string): boolean {
  return Claim.isApplying(stateDir, planId) && Claim.isHeld(stateDir, planId);
}

/** Asks a landing to stop, and waits a moment for it. One that is already changing the checkout finishes instead. */
export async function cancelPlan(context: Context, prefix: string): Promise<CancelResult> {
  const { stateDir } = context.repository;
  const { planId, status } = await context.plans.find(prefix);
  const isRunning = (): boolean => isPlanRunning(context, planId);
  if (!isRunning()) {
    const [why, hint] =
      status === "completed"
        ? ["has finished already", `Reverse it with \`git mfc undo ${planId}\`.`]
        : ["is not running", "`git mfc status` lists the landings that are running."];
    throw new MfcError("USAGE", `Landing ${planId} ${why}.`, { hint });
  }
  Claim.askToStop(stateDir, planId);
  const deadline = performance.now() + ANSWER_WAIT_MS;
  while (isRunning()) {
    if (performance.now() > deadline) return { planId, status: "stopping" };
    await sleep(20, undefined, { signal: context.signal });
  }
  await recoverBeforeWriting(context);
  return { planId, status: (await context.plans.find(planId)).status === "completed" ? "completed" : "cancelled" };
}
