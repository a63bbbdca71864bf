import { readsChangesList } from "../checks/changes-list.js";
import { sharedVariables } from "../checks/environment.js";
import { commitHooksOf, runCommitHooks } from "../checks/git-hooks.js";
import { checksAmong, type Change, type Job, type WantedChecks } from "../checks/job.js";
import { runnerSettings } from "../checks/remote/settings.js";
import { fix, hasChecks, judge, judgeCommit, type Judged } from "../checks/run-checks.js";
import type { Runner } from "../checks/runner.js";
import { createCommit } from "../git/objects/commit.js";
import { compareTrees, diffstat, type TreeDifference } from "../git/objects/diff.js";
import { COUNT_TRAILER, UNDO_TRAILER } from "../git/refs/history.js";
import { GitSettings } from "../git/settings.js";
import type { Check } from "../model/plan.js";
import type { FileStat } from "../model/results.js";
import { sha256 } from "../system/plain-files.js";
import { checkoutRoots } from "../workspace/supply/supply.js";
import { confirmingRefusals, type Draft } from "./draft.js";
import type { Execution } from "./execution/execution.js";
import { defaultMessage, withTrailers } from "./input/commit-message.js";
import { commitContextOf, type Base } from "./repo/base.js";
import type { Context } from "./repo/context.js";
import type { BoundPlan } from "./tree/bound-plan.js";
import { checkoutUpdates } from "./tree/checkout-updates.js";
import type { PlannedTree } from "./tree/write-tree.js";

declare const passed: unique symbol;

/** A commit that no branch has yet. */
export interface Candidate {
  planned: PlannedTree;
  commit: string;
  /** The planned tree, unless a hook or a check with `fix` has changed it. */
  tree: string;
  subject: string;
  /** The difference between the target's tip and this commit, with the objects that it adds. */
  difference: TreeDifference;
  /** The changes that the checks judge. */
  stats: FileStat[];
}

/** A candidate that has passed. Only `check` makes one, and `publish` takes nothing else. */
export type Checked = Candidate & { readonly [passed]: true };

/**
 * Makes the commit as `git commit` would. Returns `undefined` if there is no change, or if a hook has reverted all of
 * it.
 */
export async function commitDraft(execution: Execution, { bound, planned }: Draft): Promise<Candidate | undefined> {
  if (!planned) return undefined;
  const { context, options, report, runner, undoes } = execution;
  const { repository, settings, objects } = context.session;
  const { base } = planned;
  const { git } = base.checkout ?? repository;
  const { plan } = bound;
  const { author } = plan;
  const trailers = [
    ...(base.commitsBefore ? [`${COUNT_TRAILER}: ${base.commitsBefore + 1}`] : []),
    ...(undoes === undefined ? [] : [`${UNDO_TRAILER}: ${undoes}`]),
  ];
  const complete = (text: string): string => withTrailers(text, plan.id, trailers);

  const drafted = {
    tree: planned.tree,
    message: complete(options.message ?? plan.message ?? options.defaultMessage ?? defaultMessage(plan)),
    parent: base.parent,
    author,
  };
  report.propose({ base, ...drafted });
  const input = { ...drafted, tree: await fixedTree(execution, bound, planned) };
  report.propose({ base, ...input });
  const { tree, message: edited } = options.noVerify
    ? input
    : await runCommitHooks(runner, commitContextOf(base), input);
  if (tree === (await objects.treeOf(base.commit))) return undefined;

  // Another worktree may have settings of its own.
  const isElsewhere = settings.isOn("extensions.worktreeconfig") && base.checkout?.root !== repository.checkout?.root;
  const sign = (isElsewhere ? await GitSettings.read(git) : settings).isOn("commit.gpgsign");
  const message = complete(edited);
  const [commit, difference, stats] = await Promise.all([
    createCommit(git, { tree, parent: base.parent, message, author, sign }),
    compareTrees(repository, base.head, tree),
    diffstat(repository, base.commit, tree),
  ]);
  report.propose({ base, tree, message, commit, stats });
  return { planned, commit, tree, subject: message.split("\n")[0] ?? "", difference, stats };
}

/** The planned tree with the changes of the checks that have `fix`. */
async function fixedTree(execution: Execution, bound: BoundPlan, { base, tree }: PlannedTree): Promise<string> {
  const { context, runner } = execution;
  if (!checksAmong(context.config, wantedChecks(execution, bound)).some((one) => one.fix)) return tree;
  const stats = await diffstat(context.repository, base.commit, tree);
  const fixed = await fix(runner, jobFor(execution, bound, base, { tree, stats }), base.parent);
  if (fixed.failure) throw fixed.failure;
  return fixed.tree;
}

/**
 * Reuses a candidate, checked or not, for a later draft that has the same tree and base. That draft has the newer view
 * of the checkout.
 */
export async function withDraft<Made extends Candidate>(
  context: Context,
  made: Made,
  planned: PlannedTree,
): Promise<Made> {
  const { head } = planned.base;
  const difference =
    head === made.planned.base.head ? made.difference : await compareTrees(context.repository, head, made.tree);
  return { ...made, planned, difference };
}

/**
 * Refuses if the user's own work is in the way. `publish` asks again, but asking early saves waiting for checks on a
 * commit that cannot land.
 */
export async function assertCheckoutCanFollow(
  execution: Execution,
  { planned, commit, difference }: Candidate,
): Promise<void> {
  await confirmingRefusals(execution, () => checkoutUpdates(execution.context, planned, commit, difference.changes));
}

function wantedChecks({ options, skipsProjectChecks }: Execution, { plan }: BoundPlan): WantedChecks {
  if (options.skipChecks) return { project: false, own: [] };
  return { project: !skipsProjectChecks, own: [...(plan.checks ?? []), ...(options.checks ?? [])] };
}

function jobFor(execution: Execution, bound: BoundPlan, base: Base, change: Pick<Change, "tree" | "stats">): Job {
  return {
    at: commitContextOf(base).supplied,
    base: base.commit,
    ...change,
    moves: bound.steps.map((step) => step.change),
    wanted: wantedChecks(execution, bound),
    runsAfresh: execution.options.dryRun,
    triesBase: true,
  };
}

/** Whether no hook and no check will run for the draft. */
export async function isQuick(execution: Execution, { base, bound, planned }: Draft): Promise<boolean> {
  const { context, options } = execution;
  if (!planned) return true;
  if (!options.noVerify && (await commitHooksOf(context, base)).length > 0) return false;
  const stats = [...planned.resolved.keys()].map((path) => ({ path, added: null, removed: null }));
  return !(await hasChecks(context, jobFor(execution, bound, base, { tree: planned.tree, stats })));
}

/**
 * A key that is equal for plans whose checks are chosen and run in the same way. Absent if a check must see each change
 * by itself.
 */
export function checksKey(execution: Execution, { base, bound }: Draft): string | undefined {
  const { config, repository, session, env } = execution.context;
  const wanted = wantedChecks(execution, bound);
  if (checksAmong(config, wanted).some((one) => readsChangesList(repository, one))) return undefined;
  const source = (base.dependenciesFrom ?? base).checkout ?? repository.checkout;
  const variables = sharedVariables(env, checkoutRoots(session));
  const rules = [config.checks, config.typecheck, config.worktree, runnerSettings(execution.context)];
  return sha256(JSON.stringify([wanted, rules, source?.root, variables]));
}

/**
 * Runs the checks that the change calls for. For a batch, the change is everything `since` the base of its first plan.
 */
export async function check(
  execution: Execution,
  bound: BoundPlan,
  candidate: Candidate,
  { since, runner = execution.runner }: { since?: string | null; runner?: Runner } = {},
): Promise<Judged<{ checked: Checked }>> {
  const { planned, commit, tree } = candidate;
  let job = jobFor(execution, bound, planned.base, { tree, stats: candidate.stats });
  if (since !== undefined) {
    const stats = await diffstat(execution.context.repository, since, tree);
    job = { ...job, base: since, stats, triesBase: false, isBatch: true };
  }
  const { failure } = await judge(runner, job, commit);
  return failure ? { failure } : { checked: candidate as Checked };
}

/** Runs `checks` on the base as it is, and throws if one fails. */
export async function checkBase({ runner }: Execution, base: Base, checks: Check[]): Promise<void> {
  const { failure } = await judgeCommit(runner, base, base.commit, checks);
  if (failure) throw failure;
}
