import path from "node:path";
import { getOrCreate, required, unique } from "../../base/collections.js";
import type { CommitFiles } from "../../git/objects/commit-files.js";
import { sameEntry } from "../../model/entry.js";
import {
  bareHash,
  lacksContent,
  replacesContent,
  sourcePathOf,
  touchedPathsOf,
  type ChangePlan,
  type FileChange,
} from "../../model/plan.js";
import { staleFile, StaleWriteError, type StaleFile } from "../../model/stale.js";
import { committedHashes, currentHashes, type RepoState } from "../repo/state.js";
import type { BoundPlan, Step } from "./bound-plan.js";

type Hashes = [expected: string | null, actual: string | null];

function hashedPathOf(change: FileChange): string {
  return change.from ?? change.path;
}

/** Whether the change would wipe out, unseen, whatever someone else has put in the file. */
export function overwritesWholeFile(change: FileChange): boolean {
  if (change.stored || change.operation === "create") return false;
  return change.operation === "delete" || replacesContent(change) || lacksContent(change);
}

function expectationsOf({ expectedHashes }: BoundPlan, change: FileChange): [file: string, hash: string][] {
  const file = hashedPathOf(change);
  const own = change.expectedHash && bareHash(change.expectedHash);
  const further = own === undefined || change.hashRecorded ? expectedHashes.get(file) : undefined;
  return [further, own].flatMap((hash) => (hash === undefined ? [] : [[file, hash]]));
}

/** Throws if a file is no longer what the plan's author saw. */
export async function assertNotStale(bound: BoundPlan, state: RepoState, changes: FileChange[]): Promise<void> {
  const stale = new Map<string, Hashes>();
  const hashed = changes.flatMap((change) => expectationsOf(bound, change));
  const onDisk = await currentHashes(state, unique(hashed.map(([file]) => file)));
  for (const [file, expected] of hashed) {
    const actual = required(onDisk.get(file));
    if (actual !== expected) stale.set(file, [expected, actual]);
  }
  for (const [reference, paths] of references(bound, state, changes)) {
    for (const [file, hashes] of await changedSince(state, reference, paths)) getOrCreate(stale, file, () => hashes);
  }

  const root = state.checkout?.root ?? bound.context.root;
  const inPlanOrder = new Set(changes.flatMap((change) => [hashedPathOf(change), change.path]));
  const [first, ...others] = [...inPlanOrder].flatMap((file): StaleFile[] => {
    const hashes = stale.get(file);
    return hashes ? [staleFile(path.join(root, file), ...hashes)] : [];
  });
  if (first) throw new StaleWriteError(first, others);
}

/** The commits that the author is known to have worked from, each with the paths that must not have changed since. */
function references(bound: BoundPlan, state: RepoState, changes: FileChange[]): [CommitFiles, string[]][] {
  const { objects } = bound.context.session;
  const pinned = changes.filter((change) => change.expectedHash !== undefined);
  const blind = changes.filter((change) => change.expectedHash === undefined && overwritesWholeFile(change));
  const found: [CommitFiles, string[]][] = [
    // A hash only proves that the author saw the checkout, and a remote may be ahead of that.
    [state.head, pinned.map(hashedPathOf)],
    [objects.at(bound.origin), blind.map(hashedPathOf)],
  ];
  const { base } = bound.plan;
  if (base === undefined) return found;
  return [[objects.at(base), changes.flatMap((change) => [hashedPathOf(change), ...touchedPathsOf(change)])], ...found];
}

async function changedSince(state: RepoState, reference: CommitFiles, paths: string[]): Promise<[string, Hashes][]> {
  if (reference === state.base) return [];
  const same = await Promise.all(
    paths.map(async (file) => sameEntry(await reference.entry(file), await state.base.entry(file))),
  );
  const changed = unique(paths.filter((_, index) => !same[index]));
  const expected = await committedHashes(state, reference, changed);
  const actual = await (state.base === state.head
    ? currentHashes(state, changed)
    : committedHashes(state, state.base, changed));
  return changed.map((file) => [file, [required(expected.get(file)), required(actual.get(file))]]);
}

/** The plan with the present hash on each chosen file that has none, so that applying it later notices a change. */
export async function withRecordedHashes(
  bound: BoundPlan,
  state: RepoState & { steps: Step[] },
  chosen: (change: FileChange) => boolean,
): Promise<ChangePlan> {
  const wanted = state.steps.map(({ problems }, at) => {
    const change = bound.steps[at]?.change;
    return change && problems.length === 0 && change.expectedHash === undefined && chosen(change)
      ? sourcePathOf(change)
      : undefined;
  });
  const hashes = await currentHashes(state, unique(wanted.filter((file) => file !== undefined)));
  let position = 0;
  const record = (file: FileChange): FileChange => {
    const hash = hashes.get(wanted[position++] ?? "");
    return hash ? { ...file, expectedHash: hash, hashRecorded: true } : file;
  };
  return { ...bound.plan, phases: bound.plan.phases.map((phase) => ({ ...phase, files: phase.files.map(record) })) };
}
