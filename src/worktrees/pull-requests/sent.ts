import type { Context } from "../../engine/repo/context.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { isAncestor, resolveTree } from "../../git/refs/refs.js";
import { trackingRef } from "../../git/remote.js";
import { mergeCommits, mergePlace } from "../../merge/merge.js";
import type { Taken } from "../take.js";
import { proposalOf, stateOf } from "./proposals.js";

/**
 * Whether the source's pull request has all of its work, and is not merged. A merge of the target is not new work,
 * unless someone has edited its result.
 */
export async function isAllSent(context: Context, { route, work }: Taken, tip: string | null): Promise<boolean> {
  const { git } = context.repository;
  const proposal = proposalOf(route.overview.proposals, route.record);
  if (proposal?.pushed === undefined || proposal.answer?.merged || work.head === null) return false;
  // The branch was pushed, but the forge has not yet confirmed a request for it.
  if (stateOf(proposal) === "pushed" && proposal.forge !== undefined) return false;
  const fetched = route.overview.remote.get(trackingRef(proposal.remote, proposal.branch)) ?? null;
  if (work.paths.length > 0 || !(await isAncestor(git, proposal.pushed, work.head))) return false;
  const known = [tip, proposal.pushed, fetched].filter((commit) => commit !== null);
  for (const [commit, [ours, theirs, ...more]] of await graphLacking(git, known, work.head)) {
    if (ours === undefined || theirs === undefined || more.length > 0) return false;
    const plain = await mergeCommits(mergePlace(context, git), ours, theirs);
    if (plain.tree !== (await resolveTree(git, commit))) return false;
  }
  return true;
}
