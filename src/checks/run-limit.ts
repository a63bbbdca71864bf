// Checks and hooks use ports, databases and all the cores. So the runs of one repository wait in line, whatever they are for.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { required } from "../base/collections.js";
import type { Config } from "../model/config.js";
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
import type { CommandOwner } from "./owner.js";

/** How many runs there may be at once. */
export function concurrencyOf({ queue }: Config): number {
  return queue?.concurrency ?? 1;
}

/** Waits until a run may start, calling `onWait` first if that takes a while. Gives the function that ends the run. */
export async function startRun({ context, planId, target }: CommandOwner, onWait: () => void): Promise<() => void> {
  const folder = path.join(context.repository.stateDir, "runs");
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
      const next = ahead.at(-concurrencyOf(context.config));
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
  return planId.startsWith(STAGED_PREFIX) ? "a `git commit`" : `plan ${planId}`;
}
