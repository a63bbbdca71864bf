import pLimit from "p-limit";
import type { Context } from "../../engine/repo/context.js";
import { chooseTarget } from "../../git/refs/target.js";
import type { StatusOptions } from "../../model/work-options.js";
import { WORKTREE_STATES, type StatusResult, type WorktreeStatus } from "../../model/worktrees.js";
import { namedCheckouts } from "../names.js";
import { readOverview } from "../targets/overview.js";
import { usualTarget } from "../targets/route.js";
import { findOverlaps } from "./overlaps.js";
import { SurveyMemory } from "./remembered.js";
import { statusOf } from "./state.js";

/** Each worktree but the targets' own. Those that need a person come first. It writes only to mfc's cache. */
export async function readWorktrees(
  context: Context,
  options: StatusOptions,
): Promise<Pick<StatusResult, "target" | "worktrees">> {
  const { branch, diffOf } = options;
  const overview = await readOverview(context);
  const memory = new SurveyMemory(context, overview, options);
  const target = await usualTarget(context, overview, branch).catch(async (error: unknown) => {
    if (branch !== undefined) throw error;
    return chooseTarget(context.repository, overview.defaultName);
  });
  const checkouts = (await namedCheckouts(context)).filter(({ checkout: { root } }) => (diffOf ?? root) === root);
  const all = await pLimit(4).map(checkouts, async (named) => ({
    ...named,
    survey: await memory.survey(named.checkout),
  }));
  memory.save();
  const surveyed = all.filter(({ survey }) => !survey.isOwn);
  const overlaps = await findOverlaps(context, overview, surveyed, options);
  const found = await pLimit(4).map(surveyed, async (one) => ({
    ...(await statusOf(context, one, one.survey)),
    ...(overlaps.has(one) && { overlaps: overlaps.get(one) }),
  }));
  const rank = ({ state }: WorktreeStatus): number => WORKTREE_STATES.indexOf(state);
  return { target: target.name, worktrees: found.toSorted((a, b) => rank(a) - rank(b)) };
}
