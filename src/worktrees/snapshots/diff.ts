import { recoverBeforeReading } from "../../engine/recovery/recover.js";
import { tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { patchOf } from "../../git/objects/diff.js";
import type { BranchOptions } from "../../model/options.js";
import type { DiffResult } from "../../model/snapshots.js";
import { findSource } from "../source.js";
import { updateSupplied } from "../supplied.js";
import { takeWork } from "../take.js";
import { readOverview } from "../targets/overview.js";
import { routeOf } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { preview } from "../unlanded.js";
import { workOfSnapshot } from "./as-work.js";
import { manifestOf, snapshotNow } from "./find.js";

/** What a source would land now. It is read from a snapshot, so `land --snapshot` lands just what is shown. */
export async function diffWork(
  context: Context,
  given: string | undefined,
  { branch }: BranchOptions,
): Promise<DiffResult> {
  await recoverBeforeReading(context);
  const [source, overview] = await Promise.all([findSource(context, given), readOverview(context)]);
  const { checkout } = source;
  const route = await routeOf(context, overview, source, {
    branch,
    isNamed: checkout?.gitDir !== context.repository.gitDir,
  });
  const ruled = await underRules(context, route.target, source);
  const supplied = await updateSupplied(ruled, checkout);
  const saved = checkout && snapshotNow(context, checkout, "diff");
  const taken = saved ? await workOfSnapshot(ruled, source, route, saved) : await takeWork(ruled, source, route);
  const { merge, sides } = await preview(ruled, taken, await tipOf(context, route.target), "regenerate");
  return {
    snapshot: saved?.id ?? null,
    target: route.target.name,
    diff: await patchOf(context.repository, ...(await sides())),
    conflicts: merge.conflicts ?? [],
    skipped: saved ? (await manifestOf(context, saved)).skipped : [],
    warnings: [...supplied, ...taken.work.warnings],
  };
}
