// Decides whether to check, land or hold an agent's work in one checkout when its turn ends.

import path from "node:path";
import type { Context } from "../../engine/repo/context.js";
import { currentBranch } from "../../git/refs/refs.js";
import type { Target } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { isCheckFailure } from "../../model/errors/codes.js";
import type { ErrorReport } from "../../model/errors/error-report.js";
import { toMfcError } from "../../model/errors/errors.js";
import type { Emit } from "../../model/events.js";
import type { TurnResult } from "../../model/hooks.js";
import type { ExecutionResult } from "../../model/results.js";
import type { SyncedWorktree } from "../../model/worktrees.js";
import type { Subject } from "../../store/turn-records.js";
import { landWork } from "../../worktrees/land.js";
import { targetOf, unlandedWork, type UnlandedWork } from "../../worktrees/unlanded.js";
import { catchUp } from "./catch-up.js";
import {
  forUser,
  isAgentsToFix,
  landCommand,
  listProblems,
  naming,
  proposedIn,
  reasonFor,
  RULE_REMINDER,
  type WorkLocation,
} from "./messages.js";
import { filesOfAgent, type AgentCheckout } from "./agent-checkouts.js";
import { hasNewPrompt, type Turn } from "./turn.js";

/** Without a limit, an agent that cannot fix its work could be sent back for ever. No client reliably stops that. */
const MOST_TIMES_SENT_BACK = 5;
/**
 * Some clients report no prompts. If a turn ends this long after the user was told of a failure, assume a new prompt.
 */
const NEW_ROUND_MS = 60_000;
/** The errors in reading the work that an agent can fix, if the worktree is its own. */
const FIXABLE_BY_AGENT = new Set(["OPERATION_IN_PROGRESS", "UNCOMMITTED_CHANGES", "NOT_A_FILE", "SUSPICIOUS_CHANGE"]);
const IDLE: TurnResult = { status: "idle" };

/** The work in one checkout. */
interface Found extends WorkLocation {
  work: UnlandedWork;
  /** The files in `only` that may be someone else's work. */
  unclear: string[];
}

/** `context` must be opened on `place.checkout`. */
export async function settle(context: Context, turn: Turn, place: AgentCheckout): Promise<TurnResult> {
  const { checkout, notes, owner } = place;
  const { options, records, subject } = turn;
  const { root } = checkout;
  const location: WorkLocation = { root, target: "its target", only: undefined };
  try {
    const target = await targetOf(context, checkout);
    const isShared = await isSharedCheckout(context, checkout, target);
    // A subagent lands a worktree of its own, and leaves any other checkout to the end of its parent's turn.
    if ((isShared ? undefined : owner) !== options.subagent) return IDLE;
    const share = isShared ? await filesOfAgent(context, records, place) : undefined;
    const files = share && [...share.edited, ...share.unclear];
    const fromTop = (file: string): string => path.relative(root, file);
    Object.assign(location, { target: target.name, only: files?.map(fromTop) });

    const unlanded = files?.length === 0 ? undefined : await unlandedWork(context, checkout, files);
    // Skip work that is already in its pull request, unless the agent asks to land it again.
    const work = unlanded?.isSent && subject === undefined ? undefined : unlanded;
    const outcome = work
      ? await decide(context, turn, place, { ...location, work, unclear: share?.unclear.map(fromTop) ?? [] })
      : IDLE;
    if (!work || (options.land && outcome.result && !outcome.result.error)) records.forget(notes);
    return outcome;
  } catch (thrown) {
    const error = toMfcError(thrown, context.signal);
    const isFixable = !location.only && FIXABLE_BY_AGENT.has(error.code) && (!options.land || subject !== undefined);
    return fail(turn, location, { error: error.report(), work: error.message, isAgentsToFix: isFixable });
  }
}

/** In the main checkout, and in the target's checkout, the user may have uncommitted edits beside the agent's. */
async function isSharedCheckout({ repository }: Context, { gitDir }: Checkout, target: Target): Promise<boolean> {
  return gitDir === repository.commonDir || (await currentBranch(repository, gitDir)) === target.ref;
}

async function decide(context: Context, turn: Turn, place: AgentCheckout, found: Found): Promise<TurnResult> {
  const { notes } = place;
  const { options, records, subject } = turn;
  const { land = false, runningSubagents = [] } = options;
  const { root, target, work, unclear } = found;
  const record = recordOf(turn, found);
  const unclearNames = naming("These changed while the agent's commands ran, and may not be its work", unclear);
  if (!land && records.lastTurn(record).passed === work.onTarget) return IDLE;
  const listed = async (): Promise<string> => {
    const added = (await work.changes()).filter(({ before }) => before === null).map((change) => change.path);
    return `${unclearNames} ${naming("New files", added)}`;
  };
  if (land && subject === undefined) return unfinished(turn, found, await listed());
  const hold = (why: string): TurnResult => ({
    status: "held",
    forUser: forUser(`the work in ${root} is held for you.`, why, `To land it, run ${landCommand(found, subject)}.`),
  });
  if (land && unclear.length > 0) return hold(await listed());
  const isRunning = (author: string | undefined): boolean =>
    author !== options.subagent && runningSubagents.includes(author ?? "");
  if (land && notes.some((note) => note.kind === "edit" && isRunning(note.subagent)))
    return hold(`A subagent that edits there is still running. ${(await listed()).trim()}`);

  const tooLate = new AbortController();
  const emit: Emit = (event) => {
    if (event.type === "plan:executing" && land && hasNewPrompt(turn)) tooLate.abort();
    if (event.type === "plan:executing") turn.noteTaken(place);
    context.emit(event);
  };
  const signal = AbortSignal.any([tooLate.signal, ...(context.signal ? [context.signal] : [])]);
  const result = await landWork({ ...context, emit, signal }, undefined, {
    only: found.only?.map((file) => path.join(root, file)),
    dryRun: !land,
    unattended: land,
    defaultMessage: subject,
    signal,
  });
  if (tooLate.signal.aborted) return hold("The next turn began before the work was taken, so it may be unfinished.");
  const { error, commit, pullRequest, warnings = [] } = result;
  const details = [naming("New files", await newFiles(context, result)), unclearNames, ...warnings]
    .filter(Boolean)
    .join(" ");
  if (error?.code === "HELD_FOR_REVIEW") return { ...hold(`${listProblems(error)} ${details}`), result };
  if (error) {
    const failure = { error, work: work.tree, isAgentsToFix: isAgentsToFix(error), result, details };
    const needsTarget = !found.only && (error.code === "MERGE_CONFLICT" || isCheckFailure(error));
    const synced =
      needsTarget && decideSendBack(turn, found, failure).isSent
        ? await catchUp(context, turn, place.checkout)
        : undefined;
    return fail(turn, found, { ...failure, error: synced?.error ?? error, synced });
  }
  records.saveTurn(record, { passed: work.onTarget, timesSentBack: 0 });
  const hasChecks = result.checks?.some(({ status }) => status === "passed");
  const passed = hasChecks ? "passed its checks" : "passed, though no check ran";
  if (pullRequest) return { status: "proposed", result, forUser: forUser(proposedIn(pullRequest), details) };
  const verdict = commit
    ? `landed ${commit.slice(0, 7)} on ${target}.`
    : land
      ? `${target} has the work in ${root} already.`
      : `the work in ${root} ${passed}. To land it on ${target}, run ${landCommand(found)}.`;
  return { status: commit ? "landed" : "passed", result, forUser: forUser(verdict, details) };
}

/**
 * Handles a reply with no `Land:` line. An agent that was never told about that line is sent back once, with the rule.
 */
function unfinished(turn: Turn, found: Found, details: string): TurnResult {
  const { records, options, state } = turn;
  const record = recordOf(turn, found);
  records.saveTurn(record, { ...records.lastTurn(record), timesSentBack: 0 });
  if (!state.knowsRule) {
    records.update(options.subagent, { knowsRule: true });
    return { status: "unfinished", forAgent: RULE_REMINDER };
  }
  const verdict = `the agent has not said that its work in ${found.root} is finished, so nothing was checked or landed.`;
  return {
    status: "unfinished",
    forUser: forUser(verdict, details, `To land it as it is, run ${landCommand(found)}.`),
  };
}

interface Failure {
  error: ErrorReport;
  /** Identifies the work that failed, so that the agent is sent back only once for the same work. */
  work: string;
  isAgentsToFix: boolean;
  result?: ExecutionResult;
  details?: string;
  /** The target has just been brought into the worktree. */
  synced?: SyncedWorktree;
}

/** Whether the agent is sent back with a failure, and how many times in a row it has been. */
function decideSendBack(turn: Turn, location: WorkLocation, failure: Failure): { isSent: boolean; times: number } {
  const last = turn.records.lastTurn(recordOf(turn, location));
  const { toldAt = Infinity } = last;
  const times = (turn.state.promptedAt ?? 0) > toldAt || Date.now() - toldAt > NEW_ROUND_MS ? 0 : last.timesSentBack;
  return { isSent: failure.isAgentsToFix && last.sentBack !== failure.work && times < MOST_TIMES_SENT_BACK, times };
}

function fail(turn: Turn, location: WorkLocation, failure: Failure): TurnResult {
  const { error, work, result, details, synced } = failure;
  const { records, options } = turn;
  const record = recordOf(turn, location);
  const last = records.lastTurn(record);
  const { isSent, times } = decideSendBack(turn, location, failure);
  records.saveTurn(
    record,
    isSent
      ? { sentBack: work, timesSentBack: times + 1 }
      : { sentBack: last.sentBack, timesSentBack: times, toldAt: Date.now() },
  );
  const told = forUser(
    `the work in ${location.root} ${options.land ? "has not landed" : "cannot land yet"}.`,
    error.message,
    isSent ? "The agent was sent back to fix it." : (error.failsOnTarget || !isCheckFailure(error)) && error.hint,
    synced && `${location.target} was brought into the worktree. ${synced.warnings.join(" ")}`,
    result && `See \`git mfc show ${result.planId}\`.`,
    details,
  );
  const forAgent = isSent ? reasonFor(error, location, options.land ?? false, synced) : undefined;
  return { status: "failed", result, forAgent, forUser: told };
}

/**
 * Tells the user of unlanded work in a worktree that the session has not edited. It may be someone else's, so it stays.
 */
export async function mentionOthersWork(context: Context, { subject }: Turn, checkout: Checkout): Promise<TurnResult> {
  try {
    const target = await targetOf(context, checkout);
    if (await isSharedCheckout(context, checkout, target)) return IDLE;
    if ((await unlandedWork(context, checkout, undefined))?.isSent !== false) return IDLE;
    const command = landCommand({ root: checkout.root, target: target.name, only: undefined }, subject);
    const verdict = `the work in ${checkout.root} was left alone, since this session is not known to have made it.`;
    return { ...IDLE, forUser: forUser(verdict, `If it should land, run ${command}.`) };
  } catch {
    // An error in someone else's worktree must not hide the result for the agent's own.
    return IDLE;
  }
}

function recordOf({ options }: Turn, { root }: WorkLocation): Subject {
  return { file: root, subagent: options.subagent };
}

/** A file that was only moved is not new. */
async function newFiles({ plans }: Context, { planId, diffstat = [] }: ExecutionResult): Promise<string[]> {
  const moved = new Set(diffstat.filter(({ from }) => from !== undefined).map((stat) => stat.path));
  const { files = [] } = (await plans.loadIfSound(planId)) ?? {};
  return files.filter((file) => file.operation === "create" && !moved.has(file.path)).map((file) => file.path);
}
