import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { concurrencyOf } from "../../checks/run-limit.js";
import { isDetached } from "../../git/refs/target.js";
import type { Ticket, TicketState } from "../../model/queue.js";
import { untilChanged } from "../../store/ticket-watch.js";
import {
  dismiss,
  liveTickets,
  newTicketState,
  OwnTicket,
  queueFolder,
  ticketFiles,
  withQueueLock,
  type Dismissal,
} from "../../store/tickets.js";
import { bestEffort } from "../../system/plain-files.js";
import type { Execution } from "../execution/execution.js";
import { tipOf } from "../repo/commits.js";
import { insidePlan } from "../repo/lock.js";
import { nextStep, type QueueStep, type QueueView, type RunTimes } from "./rules.js";

/** The pause between two looks at the queue while checks run. It grows with the tickets to read. */
const PAUSE_MS = { least: 20, forEachTicket: 5 };
/** How soon the first plan notices a commit that was made without mfc. */
const TIP_REFRESH_MS = 1000;

/** A plan's place in the queue of its branch. It applies the rules to the tickets on the disk. */
export class QueuePosition {
  private readonly folder: string;
  private ticket: OwnTicket;
  private length = 1;
  private tip: { commit: string | null; readAt: number; ticketsThen: string } | undefined;
  private current: TicketState;

  constructor(
    private readonly execution: Execution,
    facts: Pick<TicketState, "isQuick" | "isMisfit" | "batchKey">,
  ) {
    const { context, planId, target } = execution;
    const { stateDir, gitDir } = context.repository;
    this.folder = queueFolder(stateDir, isDetached(target) ? path.basename(gitDir) : target.ref);
    this.current = { ...newTicketState(planId, target.name), ...facts };
    this.ticket = OwnTicket.take(this.folder, this.current);
  }

  get state(): TicketState {
    return this.current;
  }

  update(change: Partial<TicketState>): void {
    this.current = { ...this.current, waitingFor: undefined, ...change };
    this.ticket.write(this.current);
    this.tip = undefined;
  }

  /** Asks the rules what to do. If the answer is to run the checks, the ticket already says so when this returns. */
  async nextStep(run?: RunTimes): Promise<QueueStep> {
    const { dismissal, failure } = this.ticket;
    if (failure) return { action: "fail", error: failure };
    if (dismissal === "landed" && this.current.stage !== "new") return { action: "discard" };
    if (dismissal === "suspect") this.update({ isSuspect: true, failedAsBatch: undefined, lostMs: undefined });
    this.ticket = this.ticket.renewed(this.current);
    // The tickets behind matter only to a plan that could share a batch with them.
    const seen = this.look(this.current.stage === "ready" || this.current.stage === "checking");
    const concurrency = concurrencyOf(this.execution.context);
    const step = nextStep({ ...seen, tip: await this.readTip(seen.ahead), concurrency, run });
    const outer = seen.ahead.find(({ planId }) => planId === this.execution.context.env["MFC_PLAN_ID"]);
    if (step.action === "wait" && outer) throw insidePlan(outer.planId);
    if (step.action !== "check") return step;
    // A plan behind may have just landed this one in its batch and left, which no ticket ahead shows.
    this.tip = undefined;
    const tip = await this.readTip(seen.ahead);
    return withQueueLock(this.folder, () => {
      const certain = nextStep({ ...this.look(true), tip, concurrency });
      if (certain.action === "check")
        this.update({ stage: "checking", carries: certain.carries.flatMap(({ commit }) => commit ?? []) });
      // Any other step may rest on a tip that is older than the tickets.
      return certain.action === "check"
        ? certain
        : { action: "wait", on: certain.action === "wait" ? certain.on : seen.own };
    });
  }

  pause(signal: AbortSignal | undefined): Promise<void> {
    return sleep(PAUSE_MS.least + PAUSE_MS.forEachTicket * this.length, undefined, { signal });
  }

  waitFor(ticket: Ticket, signal: AbortSignal | undefined): Promise<void> {
    return ticket.file === this.ticket.file
      ? sleep(PAUSE_MS.least, undefined, { signal })
      : untilChanged(ticket, this.length, signal);
  }

  /** Takes another plan out of the queue, or this one if `other` is undefined. */
  dismiss(other: Ticket | undefined, why: Dismissal): void {
    bestEffort(() => dismiss(other ?? this.ticket, why));
  }

  /** Whether each of these plans is still in the queue with the same commit. */
  stillWaiting(members: Ticket[]): boolean {
    const now = liveTickets(members.map(({ file }) => file));
    return members.every(({ commit }, at) => now[at]?.commit === commit);
  }

  leave(): void {
    this.ticket.leave();
  }

  private look(readsBehind: boolean): Pick<QueueView, "ahead" | "own" | "behind"> {
    const { file } = this.ticket;
    const files = ticketFiles(this.folder);
    const ahead = liveTickets(files.filter((other) => other < file));
    const behind = readsBehind ? liveTickets(files.filter((other) => other > file)) : [];
    this.length = files.length;
    return { ahead, own: { ...this.current, file, timesOvertaken: 0, isSuspended: false, isDismissed: false }, behind };
  }

  /**
   * Call this after reading the tickets, so that the tip is no older than they are. It may start git, so the answer is
   * cached for a while.
   */
  private async readTip(ahead: Ticket[]): Promise<string | null> {
    const ticketsThen = JSON.stringify(ahead.map(({ planId, stage, base, commit }) => [planId, stage, base, commit]));
    const readAt = performance.now();
    if (this.tip?.ticketsThen !== ticketsThen || readAt - this.tip.readAt > TIP_REFRESH_MS * (ahead.length + 1)) {
      this.tip = { commit: await tipOf(this.execution.context, this.execution.target), readAt, ticketsThen };
    }
    return this.tip.commit;
  }
}
