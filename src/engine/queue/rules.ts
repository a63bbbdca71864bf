import { required } from "../../base/collections.js";
import type { Ticket } from "../../model/queue.js";

// What a plan in the queue does next. These rules are pure, and only choose a base and a moment: whatever they say, a
// commit lands only if it has passed, and only if the branch still stands where that commit began.

const MOST_TIMES_OVERTAKEN = 2;
/** Without a limit, a batch could wait for new arrivals for ever. */
const LARGEST_BATCH = 32;

/** The queue as one plan sees it. Suspended and killed plans are not in it. */
export interface QueueView {
  /** The branch's commit. */
  tip: string | null;
  ahead: Ticket[];
  own: Ticket;
  behind: Ticket[];
  concurrency: number;
}

export type QueueStep =
  | { action: "wait"; on: Ticket }
  /** Its result was made on a base that will not be the tip. */
  | { action: "discard" }
  /** `after` is the plan whose commit to build on. With none, it is the tip. */
  | { action: "prepare"; after: Ticket | undefined }
  | { action: "check"; carries: Ticket[] }
  | { action: "keep checking" }
  /** Its base is real, so its result is final: it lands, or it fails. */
  | { action: "finish"; overtakes: Ticket[] };

export function nextStep({ tip, own, behind, concurrency, ...view }: QueueView): QueueStep {
  // A ticket stays for a moment after its commit has landed.
  const waiting = view.ahead.slice(view.ahead.findLastIndex(({ commit }) => commit === tip) + 1);
  const overtakes = mayOvertake(own, waiting, tip) ? waiting : [];
  const ahead = overtakes.length > 0 ? [] : waiting;

  let after: Ticket | undefined;
  for (const ticket of ahead) {
    const isCurrent = ticket.base === (after?.commit ?? tip);
    // It will prepare again, perhaps with the same result, so no check is stopped yet.
    if (!isCurrent)
      return own.stage === "checking"
        ? { action: "keep checking" }
        : { action: "wait", on: ticket.waitingFor === undefined ? ticket : required(ahead[0]) };
    if (ticket.commit !== undefined) after = ticket;
  }
  if (own.stage !== "new" && own.base !== (after?.commit ?? tip)) return { action: "discard" };
  // A batch holds only while its plans stand directly ahead of the one that checks for them.
  if (own.carries?.toReversed().some((commit, at) => ahead.at(-1 - at)?.commit !== commit))
    return { action: "discard" };
  if (own.stage === "checking") return { action: "keep checking" };
  if (own.stage === "passed" || own.stage === "refused") {
    const first = ahead.find(({ commit = "" }) => !own.carries?.includes(commit));
    return first ? { action: "wait", on: first } : { action: "finish", overtakes };
  }

  const runs = intoRuns([...ahead, own, ...behind]);
  const place = runs.findIndex((run) => run.includes(own));
  const rivals = runs.slice(0, place).filter(isUnfinished).map(leaderOf);
  if (own.stage === "new") {
    // Quick plans are soon gone, and preparing on their commits would only do the work twice.
    const isEarly = own.isQuick ? ahead.every(({ isQuick }) => isQuick) : rivals.length >= concurrency;
    const blocker = rivals[0] ?? ahead[0];
    return blocker && isEarly && own.batchKey === undefined
      ? { action: "wait", on: blocker }
      : { action: "prepare", after };
  }
  const run = required(runs[place]);
  if (leaderOf(run) !== own) return { action: "wait", on: leaderOf(run) };
  // Those behind that are being checked have an outdated base, and stop in a moment.
  const busy = [...rivals, ...behind.filter(({ stage, isQuick }) => stage === "checking" && !isQuick)];
  if (isUnfinished(run) && busy.length >= concurrency) return { action: "wait", on: required(busy[0]) };
  return { action: "check", carries: run.slice(0, -1) };
}

/** A plan with nothing to check goes before slow ones, which must then be checked again. */
function mayOvertake(own: Ticket, ahead: Ticket[], tip: string | null): boolean {
  const canYield = ({ isQuick, timesOvertaken }: Ticket): boolean => !isQuick && timesOvertaken < MOST_TIMES_OVERTAKEN;
  const isAboutToLand = ahead[0]?.stage === "passed" && ahead[0].base === tip;
  return own.isQuick && (own.stage === "new" || own.base === tip) && ahead.every(canYield) && !isAboutToLand;
}

function leaderOf(run: Ticket[]): Ticket {
  return required(run.at(-1));
}

/** Whether its checks are running or still to run. */
function isUnfinished(run: Ticket[]): boolean {
  const { stage, isQuick } = leaderOf(run);
  return stage !== "passed" && stage !== "refused" && !isQuick;
}

/** Splits the queue into runs of the checks. Each is one plan, or a batch whose last plan checks for all. */
function intoRuns(tickets: Ticket[]): Ticket[][] {
  const runs: Ticket[][] = [];
  for (let rest = tickets; rest.length > 0; rest = rest.slice(runs.at(-1)?.length))
    runs.push(rest.slice(0, lengthOfRun(rest)));
  return runs;
}

function lengthOfRun(tickets: Ticket[]): number {
  const leaderFor = ({ commit = "" }: Ticket): number => tickets.findIndex(({ carries }) => carries?.includes(commit));
  const first = required(tickets[0]);
  if (leaderFor(first) !== -1) return leaderFor(first) + 1;
  if (first.batchKey === undefined) return 1;
  const mayJoin = (ticket: Ticket): boolean =>
    ticket.batchKey === first.batchKey &&
    (ticket.stage === "new" || ticket.stage === "ready") &&
    leaderFor(ticket) === -1;
  const end = tickets.slice(0, LARGEST_BATCH).findIndex((ticket) => !mayJoin(ticket));
  const batch = tickets.slice(0, end === -1 ? LARGEST_BATCH : end);
  const outdated = batch.findIndex(({ base }, at) => at > 0 && base !== batch[at - 1]?.commit);
  const current = outdated === -1 ? batch : batch.slice(0, outdated);
  // The fault is somewhere up to the end of a batch that failed, so the first half of that is tried.
  const suspects = current.findIndex(({ failedAsBatch }) => failedAsBatch) + 1;
  return Math.max(suspects > 0 ? Math.ceil(suspects / 2) : batch.length, 1);
}
