// Checks and hooks use ports, databases and all the cores. So all runs in one repository wait in one line, whichever
// plan or command they are for.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { required } from "../base/collections.js";
import { STAGED_PREFIX } from "../model/hooks.js";
import type { Ticket } from "../model/queue.js";
import { untilChanged } from "../store/ticket-watch.js";
import {
  HEARTBEAT_MS,
  keepTicketsWhileBusy,
  liveTickets,
  newTicketState,
  OwnTicket,
  ticketFiles,
} from "../store/tickets.js";
import type { CheckContext, CommandOwner } from "./owner.js";
import { runnerSettings } from "./remote/settings.js";

export type RunsOn = "here" | "on workers";

/** How many runs of the checks there may be at once, wherever they are. */
export function concurrencyOf(context: CheckContext): number {
  return runsAtOnce(context, runnerSettings(context) ? "on workers" : "here");
}

/**
 * If workers are configured, `queue.concurrency` is meant for them. This machine then does one run at a time, even if
 * the user has turned the workers off.
 */
export function runsAtOnce(context: CheckContext, place: RunsOn): number {
  const { queue, runner } = context.config;
  const isForWorkers = runner?.command !== undefined || runnerSettings(context) !== undefined;
  return place === "here" && isForWorkers ? 1 : (queue?.concurrency ?? 1);
}

/**
 * Waits until a run may start, calling `onWait` first if that takes a while. Returns the function that ends the run.
 */
export async function startRun(
  { context, planId, target }: CommandOwner,
  place: RunsOn,
  onWait: () => void,
): Promise<() => void> {
  const folder = path.join(context.repository.stateDir, place === "here" ? "runs" : "worker-runs");
  const state = newTicketState(planId, target.name);
  let ticket = OwnTicket.take(folder, state);
  try {
    for (let told: string | undefined; ;) {
      if (ticket.isLost) {
        ticket = ticket.renewed(state);
        // The whole machine may have slept. A run that was under way needs a moment to show that it still is.
        await sleep(2 * HEARTBEAT_MS, undefined, { signal: context.signal });
      }
      const ahead = liveTickets(ticketFiles(folder).filter((file) => file < ticket.file));
      const next = ahead.at(-runsAtOnce(context, place));
      // A command inside a check is part of that check's run.
      if (!next || ahead.some((other) => other.planId === context.env["MFC_PLAN_ID"])) break;
      const message = `Waiting for the checks of ${describe(required(ahead[0]))}`;
      if (told !== message) context.emit({ type: "plan:waiting", planId, message });
      told = message;
      onWait();
      await untilChanged(next, ahead.length, context.signal);
    }
  } catch (error) {
    ticket.leave();
    throw error;
  }
  ticket.keepsPlace = true;
  keepTicketsWhileBusy();
  return () => ticket.leave();
}

function describe({ planId }: Ticket): string {
  return planId.startsWith(STAGED_PREFIX) ? "a `git commit`" : `landing ${planId}`;
}
