import { setTimeout as sleep } from "node:timers/promises";
import type { Ticket } from "../model/queue.js";
import { lstat } from "../system/plain-files.js";
import { readTicket } from "./tickets.js";

// Tickets are polled, because Linux lets a user have only 128 processes that watch files, and editors and tests need
// those.

/** A ticket whose plan is being prepared changes soon, and those behind it wait in a chain. */
const BUSY_POLL_MS = 10;
/** Only reading a ticket shows that its process was killed. */
const READ_MS = 400;

/**
 * Waits until another plan's ticket changes or is gone. It also returns after a while, because a change to any other
 * ticket may matter too. The more `others` there are in line, the less often it looks, so that a long line stays cheap.
 */
export async function untilChanged(seen: Ticket, others: number, signal: AbortSignal | undefined): Promise<void> {
  const isBusy = seen.stage === "new" && seen.waitingFor === undefined && seen.batchKey !== undefined;
  const pollMs = isBusy ? BUSY_POLL_MS : Math.min(20 + 2 * others, 100);
  const deadline = performance.now() + Math.max(50 * others, others ** 2);
  let [size, readAt] = [-1, 0];
  do {
    await sleep(pollMs, undefined, { signal });
    const now = lstat(seen.file)?.size;
    if (now === size && performance.now() - readAt < READ_MS) continue;
    [size, readAt] = [now ?? -1, performance.now()];
    const ticket = readTicket(seen.file);
    if (typeof ticket !== "object" || newsIn(ticket) !== newsIn(seen)) return;
  } while (performance.now() < deadline);
}

function newsIn(ticket: Ticket): string {
  return JSON.stringify({ ...ticket, waitingFor: ticket.waitingFor === undefined });
}
