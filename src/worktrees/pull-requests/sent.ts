import type { Context } from "../../engine/repo/context.js";
import { commitsLacking } from "../../git/refs/history.js";
import { isAncestor } from "../../git/refs/refs.js";
import { trackingRef } from "../../git/remote.js";
import type { Taken } from "../take.js";
import { proposalOf, stateOf } from "./proposals.js";

/** Whether the source's pull request has all of its work, and is not merged. A merge of the target is not new work. */
export async function isAllSent({ repository }: Context, { route, work }: Taken, tip: string | null): Promise<boolean> {
  const proposal = proposalOf(route.overview.proposals, route.record);
  if (proposal?.pushed === undefined || proposal.answer?.merged || work.head === null) return false;
  // The branch was pushed, but the forge has not yet confirmed a request for it.
  if (stateOf(proposal) === "pushed" && proposal.forge !== undefined) return false;
  const fetched = route.overview.remote.get(trackingRef(proposal.remote, proposal.branch)) ?? null;
  return (
    work.paths.length === 0 &&
    (await isAncestor(repository.git, proposal.pushed, work.head)) &&
    (await commitsLacking(repository.git, [tip, proposal.pushed, fetched], work.head)).length === 0
  );
}
