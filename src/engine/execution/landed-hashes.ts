import { required, unique } from "../../base/collections.js";
import { bareHash, filesOf, touchedPathsOf } from "../../model/plan.js";
import { hashesByPath } from "../input/expected-hashes.js";
import type { Candidate } from "../prepare.js";
import type { Published } from "../destinations/local-branch.js";
import { committedHashes, currentHashes, repoStateOf } from "../repo/state.js";
import type { Execution } from "./execution.js";

/**
 * The hash of each file as the landing wrote it, whatever has happened to it since, or `null` if the landing removed
 * it. A file is left out if the caller's hash of it was out of date and the plan gave no hash of its own, because the
 * caller has not read that file yet.
 */
export async function landedHashes(
  { context, options, report }: Execution,
  checked: Candidate,
  /** Absent if another plan of its batch has published it. The files are then as a checkout would write them. */
  published: Published | undefined,
): Promise<Record<string, string | null>> {
  const state = repoStateOf(context, checked.planned.base, (published ?? checked.planned).statuses);
  const known = hashesByPath(context.root, options.expectedHashes);
  const withOwnHash = new Set(filesOf(report.plan).flatMap((file) => (file.expectedHash ? touchedPathsOf(file) : [])));
  const swapped = (published?.journal.staged?.paths ?? []).filter((file) => file.oldDisk !== file.newDisk);
  const onDisk = new Map(swapped.map(({ path, newDisk }) => [path, newDisk && bareHash(newDisk)]));
  const paths = unique([...onDisk.keys(), ...checked.stats.flatMap(({ path, from }) => [path, from ?? path])]);
  const offDisk = paths.filter(
    (file) => !onDisk.has(file) && (!published || state.statuses.get(file)?.sparse !== false),
  );

  const before = await currentHashes(state, paths);
  const committed = await committedHashes(state, context.session.objects.at(checked.commit), offDisk);
  const after = new Map([...before, ...committed, ...onDisk]);
  const wasCurrent = (file: string): boolean =>
    withOwnHash.has(file) || !known.has(file) || [null, known.get(file)].includes(before.get(file));
  return Object.fromEntries(paths.filter(wasCurrent).map((file) => [file, required(after.get(file))]));
}
