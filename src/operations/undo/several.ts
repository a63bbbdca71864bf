import { listSome, required, unique } from "../../base/collections.js";
import { execute } from "../../engine/execute.js";
import { appendTrailers } from "../../engine/input/commit-message.js";
import { makeRequestFor } from "../../engine/input/make-request.js";
import { orderInput } from "../../engine/input/read-input.js";
import type { PlanRequest } from "../../engine/input/request.js";
import { recoverBeforeWriting } from "../../engine/recovery/recover.js";
import { baseAt } from "../../engine/repo/base.js";
import { storedChange, tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { targetRules } from "../../engine/repo/rules.js";
import { mergeChanges } from "../../engine/tree/merge-steps.js";
import { compareTrees } from "../../git/objects/diff.js";
import { listBranches } from "../../git/refs/branches.js";
import { planCommits, UNDO_TRAILER, type PlanCommit } from "../../git/refs/history.js";
import { chooseTarget } from "../../git/refs/target.js";
import { MfcError } from "../../model/errors/errors.js";
import type { LandOptions } from "../../model/options.js";
import type { ExecutionResult } from "../../model/results.js";
import { commitWith } from "../../worktrees/measure/set-aside.js";
import { plansFrom } from "../../worktrees/origins.js";
import { fromTarget } from "../../worktrees/targets/rules.js";
import { commitOf, nothingLeft, reversalOf } from "./plan-commits.js";

interface Choice {
  ids: string[];
  worktree: string | undefined;
  session: string | undefined;
}

/**
 * Reverses several landings in one commit: those that are named, or all of a worktree or a session that are not yet
 * undone.
 */
export async function undoSeveral(context: Context, choice: Choice, options: LandOptions): Promise<ExecutionResult> {
  const { ids, worktree, session } = choice;
  const { plans, repository } = context;
  if (ids.length > 0 && (worktree ?? session) !== undefined)
    throw new MfcError("USAGE", "Name ids, or a worktree or a session, but not both.", {
      hint: "`git mfc log` takes the same options.",
    });
  await recoverBeforeWriting(context);
  const origins = await plansFrom(context, choice);
  const logs = await Promise.all(
    origins
      ? [...origins.keys()].map((id) => plans.loadIfSound(id))
      : ids.map((id) => plans.find(id).catch(() => undefined)),
  );
  const landed = logs.filter((log) => log?.commit !== undefined).map((log) => required(log));
  const { local } = await listBranches(context.session);
  const branches = unique(landed.flatMap(({ branch }) => (branch !== undefined && local.has(branch) ? branch : [])));
  if (options.branch === undefined && branches.length > 1) {
    const hint = "One commit can undo them on only one branch. Name each branch in turn with --branch.";
    throw new MfcError("AMBIGUOUS_TARGET", `Those landings are on several branches: ${listSome(branches)}.`, { hint });
  }
  const target = await chooseTarget(repository, options.branch ?? branches[0]);

  return fromTarget(context, target, async (there) => {
    const request = await makeRequestFor(there, target, { ...options, expectedHashes: undefined }, targetRules(there));
    const head = await tipOf(there, target);
    const wanted = new Set(landed.map(({ planId }) => planId));
    if (!origins) for (const id of ids) wanted.add((await commitOf(request, head, id)).planId);
    const found = await notUndoneAmong(request, head, wanted);
    if (head === null || found.length === 0)
      throw nothingLeft(worktree ?? (session === undefined ? target.name : `Session ${session}`));
    for (const { planId } of found) {
      const sessions = unique(origins?.get(planId)?.authors.map((author) => author.session) ?? []);
      if (session !== undefined && sessions.length > 1)
        context.emit({
          type: "warning",
          message: `Landing ${planId} has the work of several sessions, and all of it is undone.`,
        });
    }
    return landReverses(request, head, found);
  });
}

/** Newest first. */
async function notUndoneAmong(
  { context }: PlanRequest,
  head: string | null,
  wanted: Set<string>,
): Promise<PlanCommit[]> {
  const [found, undone, left]: [PlanCommit[], Set<string>, Set<string>] = [[], new Set(), new Set(wanted)];
  for await (const plan of planCommits(context.repository.git, head)) {
    const isWanted = left.delete(plan.planId);
    // An undo that was itself undone leaves its plan in effect.
    if (!undone.has(plan.planId)) {
      if (isWanted) found.push(plan);
      else for (const id of plan.undoes) undone.add(id);
    }
    if (left.size === 0) break;
  }
  return found;
}

async function landReverses(request: PlanRequest, head: string, found: PlanCommit[]): Promise<ExecutionResult> {
  const { context, target, options } = request;
  const { repository } = context;
  let commit = head;
  for (const plan of found) {
    const reversal = await reversalOf(context, plan);
    const merge = await mergeChanges(context, baseAt({ target, head: commit, checkout: null }), reversal);
    if (merge?.conflicts) {
      const message = `Landing ${plan.planId} cannot be undone, since later work has changed the same lines of ${listSome(merge.conflicts.map(({ file }) => file))}.`;
      throw new MfcError("MERGE_CONFLICT", message, {
        hint: "Name that later landing too, or take the change back by hand. `git mfc log --file` finds it.",
      });
    }
    commit = await commitWith(
      context,
      commit,
      (merge?.changes ?? reversal).map(({ path, after }) => [path, after]),
      commit,
    );
  }
  const { changes } = await compareTrees(repository, head, commit);
  if (changes.length === 0)
    throw new MfcError("NOTHING_TO_UNDO", "Those landings have been taken back already.", {
      hint: "There is nothing to do.",
    });

  // A record names only one undone plan, and the engine adds that trailer. The trailers for the others are added here.
  const ids = found.map(({ planId }) => planId);
  const [latest, ...earlier] = ids;
  const trailers = earlier.map((id) => `${UNDO_TRAILER}: ${id}`);
  const complete = (message: string): string => (earlier.length === 0 ? message : appendTrailers(message, trailers));
  const title = earlier.length === 0 ? `Revert "${found[0]?.subject}"` : `Revert ${found.length} landings`;
  const lines = found.map((plan) => `This reverts commit ${plan.commit} (${plan.subject}).`);
  const given = {
    ...request,
    options: { ...options, message: options.message === undefined ? undefined : complete(options.message) },
  };
  const ordered = await orderInput(given, {
    featureId: `undo ${listSome(ids, 3)}`,
    message: complete(`${title}\n\n${lines.join("\n")}`),
    files: changes.map(storedChange),
  });
  return execute(given, ordered, { undoes: latest });
}
