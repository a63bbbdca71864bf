import path from "node:path";
import type { Snapshot } from "../../git/objects/snapshot.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { getOrCreate, required, unique } from "../../base/collections.js";
import { sameEntry } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import { lacksContent, replacesContent, sourcePathOf, touchedPathsOf, bareHash } from "../../model/plan.js";
import type { ChangePlan, FileChange } from "../../model/plan.js";
import { staleFile, StaleWriteError, type StaleFile } from "../../model/stale.js";
import { committedHashes, currentHashes, type RepoState } from "../repo/state.js";
import type { BoundPlan } from "./bound-plan.js";

type Hashes = [expected: string | null, actual: string | null];

function hashedPathOf(change: FileChange): string {
  return change.from ?? change.path;
}

/** Whether the change would wipe out, unseen, whatever someone else has put in the file. */
export function overwritesWholeFile(change: FileChange): boolean {
  if (change.stored || change.operation === "create") return false;
  return change.operation === "delete" || replacesContent(change) || lacksContent(change);
}

function expectationsOf({ alsoExpected }: BoundPlan, change: FileChange): [file: string, hash: string][] {
  const file = hashedPathOf(change);
  const own = change.expectedHash && bareHash(change.expectedHash);
  const further = own === undefined || change.hashRecorded ? alsoExpected?.get(file) : undefined;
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
  for (const [reference, paths] of await references(bound, state, changes)) {
    for (const [file, hashes] of await changedSince(state, reference, paths)) getOrCreate(stale, file, () => hashes);
  }

  const root = state.site.checkout?.root ?? bound.context.root;
  const inPlanOrder = new Set(changes.flatMap((change) => [hashedPathOf(change), change.path]));
  const [first, ...others] = [...inPlanOrder].flatMap((file): StaleFile[] => {
    const hashes = stale.get(file);
    return hashes ? [staleFile(path.join(root, file), ...hashes)] : [];
  });
  if (first) throw new StaleWriteError(first, others);
}

/** Commits that the author is known to have worked from, each with the paths that this holds for. */
async function references(bound: BoundPlan, state: RepoState, changes: FileChange[]): Promise<[Snapshot, string[]][]> {
  const { objects, repository } = bound.context.session;
  const pinned = changes.filter((change) => change.expectedHash !== undefined);
  const blind = changes.filter((change) => change.expectedHash === undefined && overwritesWholeFile(change));
  const found: [Snapshot, string[]][] = [
    // A hash vouches for the checkout, not for a remote that is ahead of it.
    [state.head, pinned.map(hashedPathOf)],
    [bound.origin === undefined ? state.head : objects.at(bound.origin), blind.map(hashedPathOf)],
  ];
  if (bound.plan.base === undefined) return found;
  const base = await resolveCommit(repository.git, bound.plan.base);
  if (base === null) {
    const hint = "Fetch that commit, or correct or remove the plan's base.";
    throw new MfcError("UNKNOWN_COMMIT", `The plan's base ${bound.plan.base} is not a commit here.`, { hint });
  }
  // A name such as HEAD must keep its meaning if the plan is built again, or applied later.
  bound.plan.base = base;
  return [[objects.at(base), changes.flatMap((change) => [hashedPathOf(change), ...touchedPathsOf(change)])], ...found];
}

async function changedSince(state: RepoState, reference: Snapshot, paths: string[]): Promise<[string, Hashes][]> {
  if (reference === state.base) return [];
  const same = await Promise.all(
    paths.map(async (file) => sameEntry(await reference.entry(file), await state.base.entry(file))),
  );
  const changed = [...new Set(paths.filter((_, index) => !same[index]))];
  const expected = await committedHashes(state, reference, changed);
  const actual = await (state.base === state.head
    ? currentHashes(state, changed)
    : committedHashes(state, state.base, changed));
  return changed.map((file) => [file, [required(expected.get(file)), required(actual.get(file))]]);
}

/** The plan with the present hash on each chosen file that has none, so that applying it later notices a change. */
export async function withRecordedHashes(
  bound: BoundPlan,
  state: RepoState,
  chosen: (change: FileChange) => boolean,
): Promise<ChangePlan> {
  const wanted = bound.steps.map(({ change, problems }) =>
    problems.length === 0 && change.expectedHash === undefined && chosen(change) ? sourcePathOf(change) : undefined,
  );
  const hashes = await currentHashes(state, [...new Set(wanted.filter((file) => file !== undefined))]);
  let position = 0;
  const record = (file: FileChange): FileChange => {
    const hash = hashes.get(wanted[position++] ?? "");
    return hash ? { ...file, expectedHash: hash, hashRecorded: true } : file;
  };
  return { ...bound.plan, phases: bound.plan.phases.map((phase) => ({ ...phase, files: phase.files.map(record) })) };
}
