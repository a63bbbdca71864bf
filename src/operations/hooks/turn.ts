import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { unique } from "../../base/collections.js";
import { clip, clipStart } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { findCheckout } from "../../git/find-checkout.js";
import { currentBranch, resolveCommit } from "../../git/refs/refs.js";
import type { Target } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { EXIT_CODES, isCheckFailure } from "../../model/errors/codes.js";
import type { ErrorReport, Problem } from "../../model/errors/error-report.js";
import { describeProblem, toMfcError } from "../../model/errors/errors.js";
import type { TurnOptions, TurnResult } from "../../model/hooks.js";
import type { ExecutionResult } from "../../model/results.js";
import { pathFault } from "../../plan/path-rules.js";
import { TurnRecords, type NotedEdit } from "../../store/turn-records.js";
import { lstat } from "../../system/files.js";
import { landWork } from "../../worktrees/land.js";
import { targetOf, unlandedWork, type UnlandedWork } from "../../worktrees/unlanded.js";
import { isInOwnWorktree, requireCheckout } from "./pre-commit.js";

/** No client reliably ends a loop of hooks by itself. */
const MOST_TIMES_SENT_BACK = 5;
/** A turn that ends this long after the user was told follows a prompt of theirs, and not another hook's refusal. */
const NEW_ROUND_MS = 60_000;
/** Codex keeps about 10,000 characters of a reason. */
const LONGEST_DETAILS = 6000;

/** At the end of an agent's turn: checks its work, or lands it, and says what the agent or the user should hear. */
export async function endTurn(context: Context, options: TurnOptions): Promise<TurnResult> {
  const { repository } = context;
  const { subagent } = options;
  const checkout = requireCheckout(context);
  if (isInOwnWorktree(context)) return { status: "idle" };
  const records = new TurnRecords(repository.stateDir, options.session);
  const noted = records.edits().filter(({ file }) => findCheckout(path.dirname(file))?.root === checkout.root);
  const own = noted.filter((edit) => subagent === undefined || edit.subagent === subagent);
  const isMain = checkout.gitDir === repository.commonDir;
  if (isMain && own.length === 0) return { status: "idle" };

  const target = await targetOf(context, checkout);
  const isShared = isMain || (await currentBranch(repository, checkout.gitDir)) === target.ref;
  // A subagent that works in its parent's worktree leaves the whole of it to the end of the parent's turn.
  if (isShared ? own.length === 0 : own.length < noted.length) return { status: "idle" };
  const only = isShared ? await existing(context, checkout, own) : undefined;

  const place = { file: checkout.root, subagent };
  const last = records.lastTurn(place);
  const fail = (error: ErrorReport, work: string, isAgents: boolean, result?: ExecutionResult): TurnResult => {
    const times = Date.now() - (last.toldAt ?? Infinity) > NEW_ROUND_MS ? 0 : last.timesSentBack;
    const isSent = isAgents && last.sentBack !== work && times < MOST_TIMES_SENT_BACK;
    records.saveTurn(
      place,
      isSent ? { sentBack: work, timesSentBack: times + 1 } : { ...last, passed: undefined, toldAt: Date.now() },
    );
    const forUser = `mfc: the work ${options.land ? "has not landed" : "cannot land yet"}. ${error.message}${result ? ` See \`git mfc show ${result.planId}\`.` : ""}${isAgents ? "" : ` ${error.hint ?? ""}`}`;
    return {
      status: "failed",
      result,
      ...(isSent ? { forAgent: reasonFor(error, target) } : { forUser: plain(forUser) }),
    };
  };
  let work: UnlandedWork | undefined;
  try {
    work = await unlandedWork(context, checkout, only);
  } catch (thrown) {
    const error = toMfcError(thrown, context.signal);
    const isAgents = !isShared && ["OPERATION_IN_PROGRESS", "UNCOMMITTED_CHANGES", "NOT_A_FILE"].includes(error.code);
    return fail(error.report(), error.message, isAgents);
  }
  if (!work) records.forgetEdits(own);
  if (!work || (!options.land && last.passed === work.onTarget)) return { status: "idle" };
  if (options.isUnfinished)
    return { status: "idle", forUser: "mfc: the agent has commands running, so its work is left until they end." };
  const result = await landWork(context, undefined, { only, dryRun: !options.land, signal: context.signal });
  if (result.error) return fail(result.error, work.tree, isAgentsToFix(result.error), result);
  records.saveTurn(place, { passed: work.onTarget, timesSentBack: 0 });
  if (options.land) records.forgetEdits(own);
  const landed = result.commit === undefined ? [] : [`landed ${result.commit.slice(0, 7)} on ${target.name}.`];
  const notes = [...landed, ...(result.warnings ?? [])];
  return {
    status: result.commit ? "landed" : "passed",
    result,
    forUser: notes.length > 0 ? plain(`mfc: ${notes.join(" ")}`) : undefined,
  };
}

/** The noted files, less those that were made and removed again. */
async function existing({ session }: Context, checkout: Checkout, edits: NotedEdit[]): Promise<string[]> {
  const head = session.objects.at(await resolveCommit(checkout.git, "HEAD"));
  const files = unique(edits.map(({ file }) => file)).filter((file) => !pathFault(path.relative(checkout.root, file)));
  const exists = await Promise.all(
    files.map(async (file) => lstat(file) ?? head.entry(path.relative(checkout.root, file))),
  );
  return files.filter((_, at) => exists[at]);
}

function isAgentsToFix(error: ErrorReport): boolean {
  return (
    isCheckFailure(error) || EXIT_CODES[error.code] === EXIT_CODES.MERGE_CONFLICT || error.code === "PROTECTED_PATH"
  );
}

function plain(text: string): string {
  return stripVTControlCharacters(text).trim();
}

/** The hints of a failed check are left out: they name options that would let the work skip it. */
function reasonFor(error: ErrorReport, target: Target): string {
  const problems = error.problems?.length ? error.problems.slice(0, 20) : [error];
  const room = Math.floor(LONGEST_DETAILS / problems.length);
  const lines = problems.map((problem: Problem) =>
    `${clip(describeProblem(problem), 300)}\n${clipStart(plain(problem.detail ?? ""), room)}`.trim(),
  );
  const advice = isCheckFailure(error)
    ? `The checks ran on your changes merged with ${target.name}. Fix the cause in your files.`
    : (error.hint ?? "");
  return plain(
    [
      `Your changes cannot land on ${target.name} yet.`,
      ...lines,
      advice,
      "They are checked again when your turn ends.",
    ].join("\n"),
  );
}
