// Lets `sync` bring in what others have pushed to a worktree's pull request.

import { required } from "../../base/collections.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import { isAncestor } from "../../git/refs/refs.js";
import { trackingRef } from "../../git/remote.js";
import { mergePlace } from "../../merge/merge.js";
import { isUnderWay, proposalOf } from "../pull-requests/proposals.js";
import { compareWithBranch, mergeWithBranch } from "../pull-requests/request-branch.js";
import type { Taken } from "../take.js";
import type { Route } from "../targets/route.js";
import { commitMerge, withTargetsSide, type Incoming } from "./prepare.js";
import { syncMessage } from "./reflog.js";

/** The fetched commit of the request's branch, unless the request was merged or closed. */
export function requestHead({ overview, record }: Route): string | undefined {
  const proposal = proposalOf(overview.proposals, record);
  return proposal && isUnderWay(proposal)
    ? overview.remote.get(trackingRef(proposal.remote, proposal.branch))
    : undefined;
}

/** Gives `undefined` if the request's branch has no commit that is new to the worktree. */
export async function fromRequest(
  context: ConfiguredContext,
  taken: Taken,
  tip: string,
): Promise<Incoming | undefined> {
  const { source, route, work } = taken;
  const [proposal, head] = [proposalOf(route.overview.proposals, route.record), requestHead(route)];
  if (!proposal || head === undefined || work.head === null) return undefined;
  const own = work.head;
  const compared = await compareWithBranch(context, taken, proposal, { head, tip });
  if (compared.news.size === 0) return undefined;
  const { name } = compared;
  const { git } = required(source.checkout ?? undefined);
  const place = { ...mergePlace(context, git, "regenerate"), names: { ours: name, theirs: source.name } };
  const merge = await mergeWithBranch(place, compared, work.snapshot, own);
  const next = async (): Promise<{ commit: string; reason: string }> => {
    if (await isAncestor(git, own, head)) return { commit: head, reason: syncMessage("fast-forward", name) };
    const committed = work.paths.length === 0 ? merge : await mergeWithBranch(place, compared, own, own);
    const tree = committed.tree ?? (await withTargetsSide(context, committed, head));
    const commit = await commitMerge(context, git, { tree, parents: [own, head], from: name, into: source.name });
    return { commit, reason: syncMessage("merge", name) };
  };
  return { name, tip: head, merge, hasWork: true, isTarget: false, next };
}
