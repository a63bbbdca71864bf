import { Hooks } from "../git/hooks.js";
import { createCommit } from "../git/objects/commit.js";
import { compareTrees, diffstat } from "../git/objects/diff.js";
import { UNDO_TRAILER } from "../git/refs/history.js";
import { GitSettings } from "../git/settings.js";
import type { FileStat } from "../model/results.js";
import { runCommitHooks } from "./checks/git-hooks.js";
import type { Run } from "./execution/execution.js";
import { defaultMessage, withTrailers } from "./input/commit-message.js";
import { checkoutUpdates, type CheckoutUpdates } from "./tree/checkout-updates.js";
import { treeOf, type Written } from "./tree/write-tree.js";

/** A commit that no branch has yet, and how the checkout would follow it. */
export interface Candidate extends CheckoutUpdates {
  written: Written;
  commit: string;
  tree: string;
  subject: string;
  /** The objects that the target's commit does not already need. */
  objects: string[];
  /** The changes that the checks are to judge. */
  stats: FileStat[];
  hooks: Hooks;
}

/** Makes the commit as `git commit` would. Gives `undefined` if a hook has taken every change back. */
export async function commit(run: Run, written: Written): Promise<Candidate | undefined> {
  const { context, plan, options, report } = run;
  const { repository, settings } = context.session;
  const { state } = written;
  const { git } = state.site.checkout ?? repository;
  const parent = state.base.commit;
  const trailers = report.undoes === undefined ? [] : [`${UNDO_TRAILER}: ${report.undoes}`];
  const finish = (text: string): string => withTrailers(text, plan.id, trailers);

  const proposal = { tree: written.tree, message: finish(options.message ?? plan.message ?? defaultMessage(plan)) };
  run.latest = { site: state.site, parent, ...proposal };
  const hooks = await Hooks.find(git, repository.commonDir, settings);
  const { tree, message } = options.noVerify ? proposal : await runCommitHooks(run, hooks, written, proposal);
  if (tree === (await treeOf(context, state.base))) return undefined;

  // Another worktree may have settings of its own.
  const isElsewhere =
    settings.isOn("extensions.worktreeconfig") && state.site.checkout?.root !== repository.checkout?.root;
  const sign = (isElsewhere ? await GitSettings.read(git) : settings).isOn("commit.gpgsign");
  const [id, difference, stats] = await Promise.all([
    createCommit(git, { tree, parent, message: finish(message), author: plan.author, sign }),
    compareTrees(repository, state.head.commit, tree),
    diffstat(repository, state.before.commit, tree),
  ]);
  run.latest = { site: state.site, parent, tree, message, commit: id };
  report.built(id, stats);
  const updates = await checkoutUpdates(context, written, difference.changes);
  const [subject = ""] = finish(message).split("\n");
  return { ...updates, written, commit: id, tree, subject, objects: [id, tree, ...difference.objects], stats, hooks };
}
