import { getOrCreate } from "../../base/collections.js";
import { lastRunMs } from "../../engine/queue/run-times.js";
import type { Context } from "../../engine/repo/context.js";
import type { GlancedPlan } from "../../model/views/glance.js";
import type { Ticket } from "../../model/queue.js";
import { titleOfPlan } from "../../model/views/plan-title.js";
import type { RunningCheck } from "../../model/results.js";
import { readProgress } from "../../store/live-output.js";
import { queuedPlanOf, queuedTickets } from "../queue.js";

/** The queue, showing which plans share a run of the checks. `sources` maps a plan's id to the path of its worktree. */
export async function glanceAtQueue(context: Context, sources: Map<string, string>): Promise<GlancedPlan[]> {
  const tickets = queuedTickets(context);
  const runs = tickets.filter(({ stage }) => stage === "checking" || stage === "passed");
  const checks = new Map(runs.map((run) => [run, readProgress(context.repository.stateDir, run.planId)?.checks ?? []]));
  const runOf = (ticket: Ticket): Ticket | undefined =>
    runs.findLast((run) => run === ticket || run.carries?.includes(ticket.commit ?? ""));

  // Estimate when each run ends. Runs take turns, and all waiting plans that have the same checks will share one.
  const ends = new Map<Ticket | string, number>();
  const endOf = (ticket: Ticket): number => {
    const run = runOf(ticket);
    return getOrCreate(ends, run ?? `${ticket.branch} ${ticket.batchKey ?? ticket.planId}`, () => {
      const whole = lastRunMs(context, ticket.batchKey) ?? Infinity;
      const begun = (run && checks.get(run)) ?? [];
      return begun.length > 0 ? Math.max(whole - timeSpentOn(begun), 0) : Math.max(0, ...ends.values()) + whole;
    });
  };
  runs.filter((run) => checks.get(run)?.length).forEach(endOf);

  const plans: GlancedPlan[] = [];
  for (const ticket of tickets) {
    const record = await context.plans.loadIfSound(ticket.planId);
    const msLeft = ticket.isQuick ? Infinity : endOf(ticket);
    plans.push({
      ...queuedPlanOf(ticket),
      title: record ? titleOfPlan(record) : ticket.planId,
      worktree: sources.get(ticket.planId),
      checkedBy: runOf(ticket)?.planId,
      checks: checks.get(ticket),
      msLeft: Number.isFinite(msLeft) ? msLeft : undefined,
    });
  }
  return plans;
}

function timeSpentOn(checks: RunningCheck[]): number {
  return checks.reduce(
    (sum, { since, durationMs = 0 }) => sum + (since ? Date.now() - Date.parse(since) : durationMs),
    0,
  );
}
