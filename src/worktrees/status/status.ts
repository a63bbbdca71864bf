import pLimit from "p-limit";
import type { Context } from "../../engine/repo/context.js";
import { listBranches } from "../../git/refs/branches.js";
import { chooseTarget } from "../../git/refs/target.js";
import { MfcError } from "../../model/errors/errors.js";
import type { StatusOptions } from "../../model/work-options.js";
import { WORKTREE_STATES, type StatusResult, type WorktreeStatus } from "../../model/worktrees.js";
import { namedCheckouts } from "../names.js";
import { askAbout, latestProposals, lookForMerge, NO_ANSWER } from "../pull-requests/refresh.js";
import { readOverview, type Overview } from "../targets/overview.js";
import { usualTarget } from "../targets/route.js";
import { findOverlaps } from "./overlaps.js";
import { RememberedSummaries } from "./remembered.js";
import { statusOf } from "./state.js";

/**
 * How long a forge gets to answer, unless `mfc.forgeTimeout` is set. A forge that timed out is not asked again for a
 * while.
 */
const USUAL_SECONDS = 4;
const PAUSE_AFTER_NO_ANSWER_MS = 60_000;

/**
 * The status of every worktree except the targets' own checkouts, with those that need a person first. It changes no
 * branch and no file.
 */
export async function readWorktrees(
  context: Context,
  options: StatusOptions,
): Promise<Pick<StatusResult, "target" | "worktrees">> {
  const { branch, diffOf } = options;
  const overview = await withAnswers(context, await readOverview(context), options);
  const memory = new RememberedSummaries(context, overview, options);
  const target = await usualTarget(context, overview, branch).catch(async (error: unknown) => {
    if (branch !== undefined) throw error;
    return chooseTarget(context.repository, overview.defaultName);
  });
  const checkouts = (await namedCheckouts(context)).filter(({ checkout: { root } }) => (diffOf ?? root) === root);
  const all = await pLimit(4).map(checkouts, async (named) => ({
    ...named,
    summary: await memory.summary(named.checkout),
  }));
  memory.save();
  const summarised = all.filter(({ summary }) => !summary.isOwn);
  const overlaps = await findOverlaps(context, overview, summarised, options);
  const found = await pLimit(4).map(summarised, async (one) => ({
    ...(await statusOf(context, overview, one, one.summary)),
    ...(overlaps.has(one) && { overlaps: overlaps.get(one) }),
  }));
  const rank = ({ state }: WorktreeStatus): number => WORKTREE_STATES.indexOf(state);
  return { target: target.name, worktrees: found.toSorted((a, b) => rank(a) - rank(b)) };
}

/** The overview after the forges have been asked about the pull requests that may have changed. */
async function withAnswers(
  context: Context,
  overview: Overview,
  { offline, maxAge = 0 }: StatusOptions,
): Promise<Overview> {
  const latest = latestProposals(overview);
  for (const proposal of latest) await lookForMerge(context, proposal);
  const due = latest.filter(({ number, answer }) => {
    const rest = Math.max(maxAge * 1000, answer?.problem === NO_ANSWER ? PAUSE_AFTER_NO_ANSWER_MS : 0);
    return number !== undefined && !answer?.merged && Math.abs(Date.now() - (answer?.triedAt ?? 0)) >= rest;
  });
  if (offline || due.length === 0) return overview;
  const seconds = Number(context.session.settings.get("mfc.forgetimeout") ?? USUAL_SECONDS);
  if (!(seconds > 0 && seconds <= 3600)) {
    const hint = "Set it with `git config mfc.forgeTimeout 10`.";
    throw new MfcError("INVALID_CONFIG", "mfc.forgeTimeout must be a number of seconds, up to 3600.", { hint });
  }
  await askAbout(context, due, { ms: Math.ceil(seconds * 1000), mayPrompt: false });
  return { ...overview, ...(await listBranches(context.session)) };
}
