// What `land` requires of a source when nobody is watching. `engine/holds` judges the changes themselves.

import type { PlanRequest } from "../engine/input/request.js";
import type { Context } from "../engine/repo/context.js";
import { undonePlans } from "../git/refs/history.js";
import { MfcError } from "../model/errors/errors.js";
import type { LandWorkOptions } from "../model/work-options.js";
import { readHistory } from "../store/worktree-history.js";
import { undoOfLastLanding } from "./own-plans.js";
import type { Source } from "./source.js";
import type { Route } from "./targets/route.js";

/** `given` is the source as the caller named it, if they did. */
export async function factsForHolds(
  context: Context,
  { given, source, route }: { given: string | undefined; source: Source; route: Route },
  { unattended, only, committed }: LandWorkOptions,
): Promise<Pick<PlanRequest, "workFrom" | "holdReason">> {
  const { checkout: workFrom } = source;
  if (!unattended) return { workFrom };
  if (given === undefined && !only && !committed && (route.isOwn || !source.isLinked)) {
    const hint = 'Name the files that you changed in "only", or the worktree that you work in as "source".';
    throw new MfcError("USAGE", `${context.root} is shared with the user, and may hold their own edits.`, { hint });
  }
  const undo = await (route.isOwn ? undoInOwnCheckout(context, source, route) : undoOfLastLanding(context, route));
  if (undo === undefined) return { workFrom };
  return {
    workFrom,
    holdReason: `The last landing from here was undone by ${undo}, and this work may build on it.`,
  };
}

/** The target's own checkout has no record, so its history has to say what it last landed. */
async function undoInOwnCheckout(
  { repository }: Context,
  { checkout }: Source,
  { target }: Route,
): Promise<string | undefined> {
  const history = checkout ? readHistory(repository.stateDir, checkout.gitDir) : [];
  const last = history.findLast((entry) => entry.type === "landed");
  // A commit's time is only exact to the second.
  return last && (await undonePlans(repository.git, target.name, last.time.replace(/\.\d+/, ""))).get(last.planId);
}
