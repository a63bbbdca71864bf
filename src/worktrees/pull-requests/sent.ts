import type { Context } from "../../engine/repo/context.js";
import { commitsLacking } from "../../git/refs/history.js";
import { isAncestor } from "../../git/refs/refs.js";
import { trackingRef } from "../../git/remote.js";
import type { Taken } from "../take.js";
import { proposalOf, stateOf } from "./proposals.js";

/** Whether the source's pull request has all of its work, and is not merged. To merge the target is no new work. */
export async function isAllSent({ repository }: Context, { route, work }: Taken, tip: string | null): Promise<boolean> {
  const proposal = proposalOf(route.overview.proposals, route.record);
  if (proposal?.pushed === undefined || proposal.answer?.merged || work.head === null) return false;
  // The forge was to be asked, and has not answered.
  if (stateOf(proposal) === "pushed" && proposal.forge !== undefined) return false;
  const fetched = route.overview.remote.get(trackingRef(proposal.remote, proposal.branch)) ?? null;
  return (
    work.paths.length === 0 &&
    (await isAncestor(repository.git, proposal.pushed, work.head)) &&
    (await commitsLacking(repository.git, [tip, proposal.pushed, fetched], work.head)).length === 0
  );
}
