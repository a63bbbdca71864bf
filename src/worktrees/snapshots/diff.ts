import { recoverBeforeReading } from "../../engine/recovery/recover.js";
import { tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { patchOf } from "../../git/objects/diff.js";
import type { DiffResult } from "../../model/snapshots.js";
import type { DiffOptions } from "../../model/work-options.js";
import { findSource } from "../source.js";
import { updateSupplied } from "../supplied.js";
import { takeWork } from "../take.js";
import { readOverview } from "../targets/overview.js";
import { routeOf } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { tipFor } from "../targets/tip.js";
import { preview } from "../unlanded.js";
import { workOfSnapshot } from "./as-work.js";
import { manifestOf, snapshotNow, snapshotOf } from "./find.js";

/** What a source would land now. It is read from a snapshot, so that `land --snapshot` lands exactly what was shown. */
export async function diffWork(
  context: Context,
  given: string | undefined,
  { branch, snapshot, since, pr, local }: DiffOptions,
): Promise<DiffResult> {
  await recoverBeforeReading(context);
  const [source, usual] = await Promise.all([findSource(context, given), readOverview(context)]);
  const overview = pr ? { ...usual, land: { ...usual.land, via: "pr" as const } } : usual;
  const { checkout } = source;
  const route = await routeOf(context, overview, source, {
    branch,
    proposes: local ? false : undefined,
    isNamed: checkout?.gitDir !== context.repository.gitDir,
  });
  const ruled = await underRules(context, route.target, source);
  const supplied = await updateSupplied(ruled, checkout);
  const saved =
    snapshot === undefined ? checkout && snapshotNow(context, checkout, "diff") : snapshotOf(context, source, snapshot);
  const taken = saved ? await workOfSnapshot(ruled, source, route, saved) : await takeWork(ruled, source, route);
  const tip = await (local ? tipOf(context, route.target) : tipFor(context, route));
  const via = ruled.config.land?.via;
  const { merge, sides } = await preview(ruled, taken, tip, "regenerate");
  const newerThan = async (id: string): Promise<string> => {
    const earlier = await workOfSnapshot(ruled, source, route, snapshotOf(context, source, id));
    const { tree } = (await preview(ruled, earlier, tip, "regenerate")).merge;
    // Compare the two as merged with the target, so that what a sync brought in between them does not show.
    return tree && merge.tree
      ? patchOf(context.repository, tree, merge.tree)
      : patchOf(context.repository, earlier.work.tree, taken.work.tree);
  };
  return {
    snapshot: saved?.id ?? null,
    target: route.target.name,
    diff: await patchOf(context.repository, ...(await sides())),
    newer: since === undefined ? undefined : await newerThan(since),
    via: via === "local" ? undefined : via,
    conflicts: merge.conflicts ?? [],
    skipped: saved ? (await manifestOf(context, saved)).skipped : [],
    warnings: [...supplied, ...taken.work.warnings],
  };
}
