import { required } from "../../base/collections.js";
import type { ErrorReport } from "../../model/errors/error-report.js";
import type { Ticket } from "../../model/queue.js";

// Decides what a plan in the queue does next. These rules are pure, and only choose a plan's base and when it runs.
// Whatever they say, a commit lands only if it has passed, and only if the branch is still at the commit that it was
// built on.

const MOST_TIMES_OVERTAKEN = 2;
/** Without a limit, a batch could wait for new arrivals for ever. */
const LARGEST_BATCH = 128;
/** The plans of a batch lose at most this share of one run's time to runs that are stopped for newcomers. */
const MOST_LOST = 0.5;

/** The queue as one plan sees it. Suspended and killed plans are not in it. */
export interface QueueView {
  /** The branch's commit. */
  tip: string | null;
  ahead: Ticket[];
  own: Ticket;
  behind: Ticket[];
  concurrency: number;
  /** Present while `own` is being checked. */
  run?: RunTimes;
}

export interface RunTimes {
  /** Since the plan decided to check, which includes the wait for other runs. */
  spentMs: number;
  /** Since the checks really began. */
  doneMs: number;
  expectedMs: number;
}

export type QueueStep =
  /** The plan waits for `on`. It looks again when the ticket `watches` changes, which is `on` by default. */
  | { action: "wait"; on: Ticket; watches?: Ticket }
  /** Its result was made on a base that will not be the tip. */
  | { action: "discard" }
  /** `after` is the plan whose commit to build on. With none, it is the tip. */
  | { action: "prepare"; after: Ticket | undefined }
  | { action: "check"; carries: Ticket[] }
  | { action: "keep checking" }
  /** Its batch has waited for a worker in vain. The plan that ran the checks says so, not the rules. */
  | { action: "fail"; error: ErrorReport }
  /** It stops its checks, so that those behind it can share them. */
  | { action: "let others join"; lostMs: number }
  /** Its base is the real tip, so its result is final: it lands, or it fails. */
  | { action: "finish"; overtakes: Ticket[] };

export function nextStep({ tip, own, concurrency, run: times, ...view }: QueueView): QueueStep {
  // A ticket stays for a moment after its commit has landed.
  const waiting = view.ahead.slice(view.ahead.findLastIndex(({ commit }) => commit === tip) + 1);
  const overtakes = mayOvertake(own, waiting, tip) ? waiting : [];
  const line = overtakes.length > 0 ? [] : waiting;
  const [ahead, behind] = [withoutGaps(line, [], own), withoutGaps(view.behind, [...line, own], own)];

  let after: Ticket | undefined;
  for (const ticket of ahead) {
    const isCurrent = ticket.base === (after?.commit ?? tip);
    // That plan will prepare again, perhaps with the same commit, so no check is stopped yet.
    if (!isCurrent)
      return own.stage === "checking"
        ? { action: "keep checking" }
        : { action: "wait", on: ticket.waitingFor === undefined ? ticket : required(ahead[0]), watches: ahead.at(-1) };
    if (ticket.commit !== undefined) after = ticket;
  }
  if (own.stage !== "new" && own.base !== (after?.commit ?? tip)) return { action: "discard" };
  // A batch is valid only while its plans are directly ahead of the one that runs the checks.
  if (own.carries?.toReversed().some((commit, at) => ahead.at(-1 - at)?.commit !== commit))
    return { action: "discard" };
  if (own.stage === "checking") {
    const members = [...ahead.slice(ahead.length - (own.carries?.length ?? 0)), own];
    return (concurrency === 1 && times && restart(members, behind, times)) || { action: "keep checking" };
  }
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
    return blocker && isEarly && own.batchKey === undefined && !own.isMisfit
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

/**
 * Leaves out the plans that do not fit on a commit ahead of them. They have no commit of their own, so a batch can form
 * without them. They are first in line once that batch has landed.
 */
function withoutGaps(tickets: Ticket[], before: Ticket[], own: Ticket): Ticket[] {
  if (own.batchKey === undefined || own.stage === "refused") return tickets;
  const commits = new Set([...before, ...tickets].flatMap(({ commit }) => commit ?? []));
  return tickets.filter(({ stage, isMisfit, base }) => !(stage === "refused" && isMisfit && commits.has(base ?? "")));
}

/**
 * Decides whether to stop a run so that newcomers can join. That costs each member the time so far, and saves each
 * newcomer the rest of this run.
 */
function restart(
  members: Ticket[],
  behind: Ticket[],
  { spentMs, doneMs, expectedMs }: RunTimes,
): QueueStep | undefined {
  const others = behind.slice(0, LARGEST_BATCH - members.length);
  const end = others.findIndex((ticket) => !mayShare(ticket, leaderOf(members)));
  const newcomers = end === -1 ? others : others.slice(0, end);
  // A batch that is being narrowed down is meant to be small.
  if ([...members, ...newcomers].some(({ failedAsBatch }) => failedAsBatch)) return undefined;
  const lostMs = spentMs + Math.max(...members.map((ticket) => ticket.lostMs ?? 0));
  const pays = members.length * doneMs < newcomers.length * (expectedMs - doneMs);
  return pays && lostMs < expectedMs * MOST_LOST ? { action: "let others join", lostMs } : undefined;
}

function mayShare({ batchKey, isSuspect, stage }: Ticket, other: Ticket): boolean {
  const isAlike = batchKey !== undefined && batchKey === other.batchKey && isSuspect === other.isSuspect;
  return isAlike && (stage === "new" || stage === "ready");
}

/**
 * The plans of a failed batch that go to the end of the queue: those whose files are `named`, and later ones that
 * change the same files. There are none if that would be the whole batch, or if one of its plans has been sent there
 * before.
 */
export function suspectsAmong<Plan extends { isSuspect?: boolean; files: string[] }>(
  batch: Plan[],
  named: string[],
): Plan[] {
  const files = new Set(named);
  const suspects = batch.filter((plan) => {
    const isNamed = plan.files.some((file) => files.has(file));
    if (isNamed) for (const file of plan.files) files.add(file);
    return isNamed;
  });
  return suspects.length === batch.length || batch.some(({ isSuspect }) => isSuspect) ? [] : suspects;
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

/** Whether the run's checks are running or have yet to start. */
function isUnfinished(run: Ticket[]): boolean {
  const { stage, isQuick } = leaderOf(run);
  return stage !== "passed" && stage !== "refused" && !isQuick;
}

/** Splits the queue into runs of the checks. Each is one plan, or a batch whose last plan runs the checks for all. */
function intoRuns(tickets: Ticket[]): Ticket[][] {
  const leaders = tickets.flatMap(({ carries }, at) => (carries?.length ? { at, carries: new Set(carries) } : []));
  const runs: Ticket[][] = [];
  for (let start = 0; start < tickets.length; start += required(runs.at(-1)).length) {
    const leaderFor = ({ commit = "" }: Ticket): number | undefined =>
      leaders.find(({ at, carries }) => at >= start && carries.has(commit))?.at;
    const leader = leaderFor(required(tickets[start]));
    const most = tickets.slice(start, leader === undefined ? start + LARGEST_BATCH : leader + 1);
    const isTaken = (ticket: Ticket): boolean => leaderFor(ticket) !== undefined;
    runs.push(leader === undefined ? most.slice(0, lengthOfNewRun(most, isTaken)) : most);
  }
  return runs;
}

function lengthOfNewRun(tickets: Ticket[], isTaken: (ticket: Ticket) => boolean): number {
  const first = required(tickets[0]);
  if (first.batchKey === undefined) return 1;
  const end = tickets.findIndex((ticket) => !mayShare(ticket, first) || isTaken(ticket));
  const batch = end === -1 ? tickets : tickets.slice(0, end);
  const outdated = batch.findIndex(({ base }, at) => at > 0 && base !== batch[at - 1]?.commit);
  const current = outdated === -1 ? batch : batch.slice(0, outdated);
  // The fault is somewhere up to the end of a batch that failed, so the first half of that is tried.
  const failed = current.findIndex(({ failedAsBatch }) => failedAsBatch) + 1;
  return Math.max(failed > 0 ? Math.ceil(failed / 2) : batch.length, 1);
}
