// What a worktree would land, for callers that decide whether to land it.

import path from "node:path";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import { withCheckout, type Context } from "../engine/repo/context.js";
import type { Target } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { withTargetRules } from "./land.js";
import { sourceIn, usualTarget } from "./source.js";
import { commitsOf, takeWork } from "./take.js";

export interface UnlandedWork {
  /** The worktree's files, as far as they are work. */
  tree: string;
  /** Names the work together with the target's commit. */
  onTarget: string;
}

/** Where `land` in that checkout lands. */
export function targetOf(context: Context, checkout: Checkout): Promise<Target> {
  return withCheckout(context, checkout, (there) => usualTarget(there, undefined));
}

/** Gives `undefined` if there is nothing to land. `only` has absolute paths. */
export async function unlandedWork(
  context: Context,
  checkout: Checkout,
  only: string[] | undefined,
): Promise<UnlandedWork | undefined> {
  await recoverBeforeWriting(context);
  const target = await targetOf(context, checkout);
  const [source, tip] = await Promise.all([sourceIn(context, checkout), tipOf(context, target)]);
  const paths = only?.map((file) => path.relative(checkout.root, file));
  const work = await withTargetRules(context, target, source, paths, (there, config) =>
    takeWork({ ...there, config }, source, tip, paths),
  );
  const hasWork = work.paths.length > 0 || (await commitsOf(checkout.git, work, tip)).length > 0;
  return hasWork ? { tree: work.tree, onTarget: `${work.tree} ${tip}` } : undefined;
}
