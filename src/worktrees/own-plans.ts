// Finds the landings that came from one worktree.

import type { Context } from "../engine/repo/context.js";
import { undonePlans } from "../git/refs/history.js";
import { landedAsPlan } from "../git/refs/reflog.js";
import { readTarget } from "../git/refs/target.js";
import { closedNotes, openNotes } from "./notes.js";
import { sourceIn } from "./source.js";
import { isNoteOf } from "./take.js";
import { recordOf } from "./targets/lineage.js";
import { isLongLived, readOverview } from "./targets/overview.js";
import type { Route } from "./targets/route.js";

/** The id of the plan that undid the source's latest landing, unless that landing has been brought back since. */
export async function undoOfLastLanding(
  { repository }: Context,
  { record, target }: Route,
): Promise<string | undefined> {
  if (!record?.landed) return undefined;
  const { planId, takenAt } = record.landed;
  return (await undonePlans(repository.git, target.name, new Date(takenAt - 1000).toISOString())).get(planId);
}

/**
 * The ids of the plans that landed the work of the linked worktree that mfc runs in. Gives `undefined` in a checkout whose
 * work stays on its own branch.
 */
export async function plansLandedFromHere(context: Context): Promise<Set<string> | undefined> {
  const { repository } = context;
  const { checkout } = repository;
  if (!checkout || checkout.gitDir === repository.commonDir) return undefined;
  const [source, overview] = await Promise.all([sourceIn(context, checkout, readTarget), readOverview(context)]);
  if (source.branch !== undefined && isLongLived(overview, source.branch)) return undefined;
  const record = await recordOf(context, overview, source);
  const notes = [...openNotes(repository), ...closedNotes(repository)].filter((note) => isNoteOf(source, record, note));
  return new Set([
    ...notes.map(({ planId }) => planId),
    ...source.reflog.flatMap((entry) => landedAsPlan(entry) ?? []),
  ]);
}
