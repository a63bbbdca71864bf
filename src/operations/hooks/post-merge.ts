import { branchOf } from "../../agent/builds/summary.js";
import { unique } from "../../base/collections.js";
import { changesBetween, tipOf } from "../../engine/repo/commits.js";
import { buildStoreOf, type Context } from "../../engine/repo/context.js";
import { repositoryPath } from "../../engine/repo/paths.js";
import type { BuildRecord } from "../../model/build.js";
import type { StaleWork } from "../../model/hooks.js";
import { filesOf } from "../../model/plan.js";
import { filesOfTask } from "../../model/task.js";
import { isInWorkspace } from "../checkout.js";
import { lastMerge, type Merge } from "./last-merge.js";
import { plansMadeStale } from "./stale-plans.js";

/**
 * The logged plans and paused builds that the latest merge has made stale. No write was refused, so the ledger gets no
 * entry.
 */
export async function staleAfterMerge(context: Context): Promise<StaleWork> {
  const stale: StaleWork = { plans: [], builds: [] };
  if (isInWorkspace(context)) return stale;
  const store = buildStoreOf(context);
  // Leave out dry runs of `land` and `run`. Nobody applies their records: the next run reads the files again.
  const waiting = (await context.plans.withStatus(["planned"])).filter(
    ({ dryRun, planContent }) => !dryRun || filesOf(planContent).some(({ stored }) => !stored),
  );
  // A build that was killed still says that it is running.
  const paused = (await store.withStatus(["paused", "running"])).filter(({ id }) => !store.isHeld(id));
  if (waiting.length === 0 && paused.length === 0) return stale;

  const merge = await lastMerge(context);
  stale.plans = await plansMadeStale(context, merge, waiting);
  for (const record of paused.filter(({ target }) => target.ref === merge.current.target.ref)) {
    const files = await mergedFilesOf(context, record, merge);
    if (files.length > 0) stale.builds.push({ buildId: record.id, specPath: record.specPath, files });
  }
  return stale;
}

/** The files that the merge changed, of those that the build has changed or that its tasks name. */
async function mergedFilesOf(context: Context, record: BuildRecord, merge: Merge): Promise<string[]> {
  const tip = await tipOf(context, branchOf(record));
  const changed = tip === null ? [] : await changesBetween(context, record.base, tip);
  const named = record.tasks.flatMap(filesOfTask);
  const files = [...changed.map(({ path }) => path), ...named.map((file) => repositoryPath(context.root, file))];
  return unique(files).filter((file) => merge.changes.has(file));
}
