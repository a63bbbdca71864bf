// What a worktree would land, for callers that decide whether to land it.

import path from "node:path";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { withCheckout, type Context } from "../engine/repo/context.js";
import { compareTrees, emptyTree } from "../git/objects/diff.js";
import { isAncestor, mergeBase } from "../git/refs/refs.js";
import type { Target } from "../git/refs/target.js";
import { seenFrom, type Checkout } from "../git/repository.js";
import type { EntryChange } from "../model/entry.js";
import { measure, type Measured, type MeasureOptions } from "./measure/measure.js";
import { upstreamAhead } from "./measure/upstream.js";
import { isAllSent } from "./pull-requests/sent.js";
import { sourceIn } from "./source.js";
import { takeWork, type Taken } from "./take.js";
import { readOverview } from "./targets/overview.js";
import { routeIn, routeOf } from "./targets/route.js";
import { underRules } from "./targets/rules.js";
import { teamRemote, tipFor } from "./targets/tip.js";

export interface UnlandedWork {
  /** The tree of the worktree's work. */
  tree: string;
  /** A key that changes when the work or the target's commit does. */
  onTarget: string;
  /** Whether its pull request has all of the work. */
  isSent: boolean;
  /** What it changes on the target or, if it conflicts, what it has changed since the fork. */
  changes: () => Promise<EntryChange[]>;
}

/** Work as it would land now. */
export interface Preview extends Pick<Measured, "ahead" | "merge"> {
  /**
   * The two trees or commits to diff. They show what it changes on the target or, if it conflicts, what it has changed
   * since the fork.
   */
  sides: () => Promise<[from: string, to: string]>;
}

export async function preview(
  context: Context,
  taken: Taken,
  targetTip: string | null,
  lockfiles?: MeasureOptions["lockfiles"],
): Promise<Preview> {
  const { repository } = context;
  const { git } = repository;
  const { overview, record, isOwn } = taken.route;
  const isLocal = isOwn || teamRemote(overview, record) === undefined;
  const upstream = isLocal ? await upstreamAhead(context, taken, targetTip) : undefined;
  const tip =
    upstream !== undefined && targetTip !== null && (await isAncestor(git, targetTip, upstream)) ? upstream : targetTip;
  const { ahead, merge, after } = await measure(context, git, taken, tip, { upstream, lockfiles });
  const sides = async (): Promise<[string, string]> => {
    const from = merge.tree || tip === null ? tip : (after ?? (await mergeBase(git, tip, taken.work.snapshot)));
    return [from ?? emptyTree(repository), merge.tree ?? taken.work.tree];
  };
  return { ahead, merge, sides };
}

/** The target of `land` in that checkout. */
export function targetOf(context: Context, checkout: Checkout): Promise<Target> {
  return withCheckout(
    context,
    checkout,
    async (there) => (await routeIn(there, await readOverview(there), checkout)).target,
  );
}

/** Gives `undefined` if there is nothing to land. `only` has absolute paths. */
export async function unlandedWork(
  context: Context,
  checkout: Checkout,
  only: string[] | undefined,
): Promise<UnlandedWork | undefined> {
  await recoverBeforeWriting(context);
  const { repository } = context;
  const here = { ...context, repository: seenFrom(repository, checkout) };
  const [source, overview] = await Promise.all([sourceIn(here, checkout), readOverview(here)]);
  const route = await routeOf(here, overview, source, {});
  const tip = await tipFor(here, route);
  const paths = only?.map((file) => path.relative(checkout.root, file));
  const taken = await takeWork(await underRules(here, route.target, source, paths), source, route, paths);
  const { ahead, sides } = await preview(here, taken, tip);
  const { tree, paths: uncommitted } = taken.work;
  if (uncommitted.length === 0 && ahead === 0) return undefined;
  const changes = async (): Promise<EntryChange[]> => (await compareTrees(repository, ...(await sides()))).changes;
  return { tree, onTarget: `${tree} ${tip}`, isSent: await isAllSent(here, taken, tip), changes };
}
