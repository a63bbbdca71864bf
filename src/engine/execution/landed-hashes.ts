import { required, unique } from "../../base/collections.js";
import { bareHash, filesOf, touchedPathsOf } from "../../model/plan.js";
import { hashesByPath } from "../input/expected-hashes.js";
import type { Candidate } from "../prepare.js";
import type { Published } from "../destinations/local-branch.js";
import { committedHashes, currentHashes, repoStateOf } from "../repo/state.js";
import type { Execution } from "./execution.js";

/**
 * The hash of each file as the landing wrote it, whatever has happened to it since; `null` for one that it removed.
 * A file whose given hash was out of date, and was not overruled, is left out: the caller has still to read it.
 */
export async function landedHashes(
  { context, options, report }: Execution,
  checked: Candidate,
  /** Absent if another plan of its batch wrote the files, as a checkout would. */
  published: Published | undefined,
): Promise<Record<string, string | null>> {
  const state = repoStateOf(context, checked.planned.base, (published ?? checked.planned).statuses);
  const known = hashesByPath(context.root, options.expectedHashes);
  const vouched = new Set(filesOf(report.plan).flatMap((file) => (file.expectedHash ? touchedPathsOf(file) : [])));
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
    vouched.has(file) || !known.has(file) || [null, known.get(file)].includes(before.get(file));
  return Object.fromEntries(paths.filter(wasCurrent).map((file) => [file, required(after.get(file))]));
}
