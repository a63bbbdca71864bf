// The option `expectedHashes`: what the caller last saw of each file, whichever of them the plan turns out to touch.
import { required, unique } from "../../base/collections.js";
import { bareHash, filesOf, touchedPathsOf, type FileChange, type PlanInput } from "../../model/plan.js";
import type { Checked } from "../checks/run-checks.js";
import type { Run } from "../execution/execution.js";
import { repositoryPath } from "../repo/paths.js";
import { committedHashes, currentHashes } from "../repo/state.js";

export function hashesByPath(root: string, given: Record<string, string> = {}): Map<string, string> {
  return new Map(Object.entries(given).map(([file, hash]) => [repositoryPath(root, file), bareHash(hash)]));
}

/** Puts the caller's hash on each file that has none of its own. */
export function withExpectedHashes(root: string, input: PlanInput, given?: Record<string, string>): PlanInput {
  if (given === undefined) return input;
  const known = hashesByPath(root, given);
  const pin = (file: FileChange): FileChange => {
    const hash = file.expectedHash === undefined ? known.get(repositoryPath(root, file.from ?? file.path)) : undefined;
    // That the caller has read the file does not prove that this text takes in the user's uncommitted edits.
    return hash === undefined ? file : { ...file, expectedHash: hash, hashRecorded: true };
  };
  const phases = input.phases?.map((phase) => ({ ...phase, files: phase.files.map(pin) }));
  return { ...input, files: input.files?.map(pin), phases };
}

/**
 * The hash of each file as the landing wrote it, whatever has happened to it since; `null` for one that it removed.
 * A file whose given hash was out of date, and was not overruled, is left out: the caller has still to read it.
 */
export async function landedHashes(run: Run, checked: Checked): Promise<Record<string, string | null>> {
  const { state } = checked.written;
  const known = hashesByPath(run.context.root, run.options.expectedHashes);
  const vouched = new Set(filesOf(run.plan).flatMap((file) => (file.expectedHash ? touchedPathsOf(file) : [])));
  const swapped = (run.journal?.staged?.paths ?? []).filter((file) => file.oldDisk !== file.newDisk);
  const onDisk = new Map(swapped.map(({ path, newDisk }) => [path, newDisk && bareHash(newDisk)]));
  const paths = unique([...onDisk.keys(), ...checked.stats.flatMap(({ path, from }) => [path, from ?? path])]);
  const offDisk = paths.filter((file) => !onDisk.has(file) && state.statuses.get(file)?.sparse !== false);

  const before = await currentHashes(state, paths);
  const committed = await committedHashes(state, run.context.session.objects.at(checked.commit), offDisk);
  const after = new Map([...before, ...committed, ...onDisk]);
  const wasCurrent = (file: string): boolean =>
    vouched.has(file) || !known.has(file) || [null, known.get(file)].includes(before.get(file));
  return Object.fromEntries(paths.filter(wasCurrent).map((file) => [file, required(after.get(file))]));
}
