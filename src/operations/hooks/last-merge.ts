import { compareTrees } from "../../git/objects/diff.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { stagedTree } from "../../git/checkout/staged-tree.js";
import { chooseTarget, type TargetState } from "../../git/refs/target.js";
import type { EntryChange } from "../../model/entry.js";
import { requireCheckout } from "../checkout.js";
import type { Context } from "../../engine/repo/context.js";

/** What the latest merge did to the checkout. */
export interface Merge {
  current: TargetState;
  /** The commit that the checkout had before. */
  from: string | null;
  tree: string;
  /** The files whose content it changed, by path. */
  changes: Map<string, EntryChange>;
}

export async function lastMerge(context: Context): Promise<Merge> {
  const { repository, session } = context;
  const checkout = requireCheckout(context);
  const [target, from, head] = await Promise.all([
    chooseTarget(repository, undefined),
    resolveCommit(checkout.git, "ORIG_HEAD"),
    resolveCommit(checkout.git, "HEAD"),
  ]);
  // A squash leaves HEAD where it was, and its result in the index.
  const tree = await (from === head ? stagedTree(session, checkout) : session.objects.treeOf(head));
  const { changes } = await compareTrees(repository, from, tree);
  const edited = changes.filter(({ before, after }) => before?.id !== after?.id);
  return { current: { target, head, checkout }, from, tree, changes: new Map(edited.map((one) => [one.path, one])) };
}
