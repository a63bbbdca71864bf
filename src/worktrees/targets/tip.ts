// Chooses the commit of a target that work is compared with. If work goes through a remote, that is the remote's
// commit, since the local branch is not moved.

import { USUAL_REMOTE } from "../../engine/destinations/remote-branch.js";
import { tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { isAncestor } from "../../git/refs/refs.js";
import type { Target } from "../../git/refs/target.js";
import { trackingRef } from "../../git/remote.js";
import type { WorkRecord } from "../record.js";
import { isLasting, type Overview } from "./overview.js";

/**
 * The remote that a line of work goes through: the one that it or a parent was last proposed to, or else the one in
 * .mfcrc.
 */
export function teamRemote(overview: Overview, record: WorkRecord | undefined): string | undefined {
  const { land: { via = "local", remote = USUAL_REMOTE } = {}, proposals } = overview;
  for (const one of stackOf(overview, record)) {
    const proposal = proposals.findLast(({ record: id }) => id === one.id);
    if (proposal && proposal.triedAt >= (record?.landed?.takenAt ?? 0)) return proposal.remote;
  }
  return via === "local" ? undefined : remote;
}

/** A line of work, and then the parents that it is stacked on. */
export function stackOf({ records }: Overview, record: WorkRecord | undefined): WorkRecord[] {
  const stack = new Set(record ? [record] : []);
  for (const { parent } of stack) for (const one of records) if (one.id === parent?.id) stack.add(one);
  return [...stack];
}

interface Way {
  overview: Overview;
  target: Target;
  record?: WorkRecord | undefined;
  isOwn?: boolean;
}

/** Uses no network. For a stacked branch, the parent's local branch counts as long as it includes the remote's. */
export async function tipFor(context: Context, { overview, target, record, isOwn }: Way): Promise<string | null> {
  const local = await tipOf(context, target);
  const remote = isOwn ? undefined : teamRemote(overview, record);
  const fetched = remote === undefined ? undefined : overview.remote.get(trackingRef(remote, target.name));
  if (fetched === undefined || local === null) return local;
  if (isLasting(overview, target.name)) return fetched;
  return (await isAncestor(context.repository.git, fetched, local)) ? local : fetched;
}
