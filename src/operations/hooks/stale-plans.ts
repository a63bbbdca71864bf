import { resolveTree } from "../../git/refs/refs.js";
import { unique } from "../../base/collections.js";
import type { StaleWork } from "../../model/hooks.js";
import { filesOf, type FileChange, bareHash } from "../../model/plan.js";
import type { PlanLog } from "../../model/results.js";
import type { Context } from "../../engine/repo/context.js";
import { committedHashes, currentHashes, readRepoState } from "../../engine/repo/state.js";
import type { Merge } from "./last-merge.js";

/** The waiting plans that fitted the checkout before `merge`, and no longer do. */
export async function plansMadeStale(context: Context, merge: Merge, waiting: PlanLog[]): Promise<StaleWork["plans"]> {
  const touched = waiting.flatMap((record) => {
    const changes = filesOf(record.planContent);
    const files = unique(changes.flatMap(({ from, path }) => [from ?? path, path])).filter((file) =>
      merge.changes.has(file),
    );
    return files.length > 0 ? { record, changes, files } : [];
  });
  if (touched.length === 0) return [];

  const hashed = touched.flatMap(({ changes }) => changes.filter((change) => change.expectedHash !== undefined));
  const before = await hashesBefore(context, merge, unique(hashed.map(({ from, path }) => from ?? path)));
  const fitted = ({ operation, from, path, expectedHash }: FileChange): boolean =>
    expectedHash === undefined
      ? operation !== "create" || !merge.changes.get(path)?.before
      : bareHash(expectedHash) === before.get(from ?? path);
  const stale: StaleWork["plans"] = [];
  for (const { record, changes, files } of touched) {
    if (!changes.every(fitted) || (await isDryRunOf(context, record, merge))) continue;
    stale.push({ planId: record.planId, featureId: record.featureId, files });
  }
  return stale;
}

/**
 * The files' hashes before the merge. Git merges only into files with no edits, so the old commit has their content.
 */
async function hashesBefore(context: Context, merge: Merge, paths: string[]): Promise<Map<string, string | null>> {
  const merged = paths.filter((file) => merge.changes.has(file));
  const others = paths.filter((file) => !merge.changes.has(file));
  const state = await readRepoState(context, merge.current, others);
  const old = await committedHashes(state, context.session.objects.at(merge.from), merged);
  return new Map([...old, ...(await currentHashes(state, others))]);
}

/** Whether the merge brought in exactly what this dry run made. Its record is still `planned`, but needs no warning. */
async function isDryRunOf({ repository }: Context, { candidate }: PlanLog, merge: Merge): Promise<boolean> {
  return candidate !== undefined && (await resolveTree(repository.git, candidate)) === merge.tree;
}
