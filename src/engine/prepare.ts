import { createCommit } from "../git/objects/commit.js";
import { compareTrees, diffstat, type TreeDifference } from "../git/objects/diff.js";
import { COUNT_TRAILER, UNDO_TRAILER } from "../git/refs/history.js";
import { GitSettings } from "../git/settings.js";
import type { ChangePlan } from "../model/plan.js";
import type { FileStat } from "../model/results.js";
import { runCommitHooks } from "./checks/git-hooks.js";
import { hasJustPassed } from "./checks/pass-cache.js";
import { hasChecks, reportAsPassedEarlier, runChecks, selectChecks } from "./checks/run-checks.js";
import type { Execution } from "./execution/execution.js";
import { defaultMessage, withTrailers } from "./input/commit-message.js";
import type { Base } from "./repo/base.js";
import type { BoundPlan } from "./tree/bound-plan.js";
import { buildPlannedTree, type TreeObserver } from "./tree/build-tree.js";
import { checkoutUpdates } from "./tree/checkout-updates.js";
import { treeOf, type PlannedTree } from "./tree/write-tree.js";

declare const passed: unique symbol;

/** A commit that no branch has yet. */
export interface Candidate {
  planned: PlannedTree;
  commit: string;
  /** The planned tree, unless a hook has changed it. */
  tree: string;
  subject: string;
  /** What leads from the target's own commit to this one, and the objects that this takes. */
  difference: TreeDifference;
  /** The changes that the checks judge. */
  stats: FileStat[];
}

/** A candidate that has passed. Only `prepare` makes one, and `publish` takes nothing else. */
export type Checked = Candidate & { readonly [passed]: true };

/** Makes the plan's commit on `base`, and checks it. Changes nothing of the user's. `undefined` means no change. */
export async function prepare(
  execution: Execution,
  bound: BoundPlan,
  base: Base,
  observer: TreeObserver,
): Promise<Checked | undefined> {
  const planned = await buildPlannedTree(bound, base, observer);
  const candidate = planned && (await commitTree(execution, bound.plan, planned));
  if (!candidate) return undefined;
  // `publish` decides this. It is asked now too, so that nobody waits for checks whose result cannot land.
  await checkoutUpdates(execution.context, candidate.planned, candidate.commit, candidate.difference.changes);
  await check(execution, bound, candidate);
  return candidate as Checked;
}

/** Makes the commit as `git commit` would. Gives `undefined` if a hook has taken every change back. */
async function commitTree(
  execution: Execution,
  plan: ChangePlan,
  planned: PlannedTree,
): Promise<Candidate | undefined> {
  const { context, options, report, undoes } = execution;
  const { repository, settings, objects } = context.session;
  const { base } = planned;
  const { git } = base.checkout ?? repository;
  const { author } = plan;
  const trailers = [
    ...(base.commitsBefore ? [`${COUNT_TRAILER}: ${base.commitsBefore + 1}`] : []),
    ...(undoes === undefined ? [] : [`${UNDO_TRAILER}: ${undoes}`]),
  ];
  const complete = (text: string): string => withTrailers(text, plan.id, trailers);

  const proposal = {
    tree: planned.tree,
    message: complete(options.message ?? plan.message ?? defaultMessage(plan)),
    author,
  };
  report.propose({ base, ...proposal });
  const { tree, message: edited } = options.noVerify ? proposal : await runCommitHooks(execution, base, proposal);
  if (tree === (await treeOf(context, objects.at(base.commit)))) return undefined;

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

async function check(execution: Execution, { plan, steps }: BoundPlan, candidate: Candidate): Promise<void> {
  const { context, options, skipsProjectChecks } = execution;
  if (options.skipChecks) return;
  const {
    planned: { base },
    commit,
    tree,
    stats,
  } = candidate;
  const moves = steps.map((step) => step.change);
  const subject = {
    at: base.dependenciesFrom ? { ...base.dependenciesFrom, target: base.target } : base,
    before: context.session.objects.at(base.commit),
    tree,
    stats,
    moves,
  };
  const own = [...(plan.checks ?? []), ...(options.checks ?? [])];
  const selected = await selectChecks(execution, subject, { project: !skipsProjectChecks, own });
  if (!hasChecks(selected)) return;
  if (execution.reusesPasses && hasJustPassed(context, subject, selected)) reportAsPassedEarlier(execution, selected);
  else await runChecks(execution, subject, selected, commit);
}
