import path from "node:path";
import type { Snapshot } from "../../git/objects/snapshot.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { getOrCreate, required, unique } from "../../base/collections.js";
import { sameEntry } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import { lacksContent, replacesContent, sourcePathOf, touchedPathsOf, bareHash } from "../../model/plan.js";
import type { ChangePlan, FileChange } from "../../model/plan.js";
import { staleFile, StaleWriteError, type StaleFile } from "../../model/stale.js";
import { committedHashes, currentHashes, type Ground } from "../repo/state.js";
import type { Job } from "./bound-plan.js";

type Hashes = [expected: string | null, actual: string | null];

function hashedPathOf(change: FileChange): string {
  return change.from ?? change.path;
}

/** Whether the change would wipe out, unseen, whatever someone else has put in the file. */
export function isBlind(change: FileChange): boolean {
  if (change.stored || change.operation === "create") return false;
  return change.operation === "delete" || replacesContent(change) || lacksContent(change);
}

function expectationsOf({ alsoExpected }: Job, change: FileChange): [file: string, hash: string][] {
  const file = hashedPathOf(change);
  const own = change.expectedHash && bareHash(change.expectedHash);
  const further = own === undefined || change.hashRecorded ? alsoExpected?.get(file) : undefined;
  return [further, own].flatMap((hash) => (hash === undefined ? [] : [[file, hash]]));
}

/** Throws if a file is no longer what the plan's author saw. */
export async function refuseStale(job: Job, ground: Ground, changes: FileChange[]): Promise<void> {
  const stale = new Map<string, Hashes>();
  const hashed = changes.flatMap((change) => expectationsOf(job, change));
  const onDisk = await currentHashes(ground, unique(hashed.map(([file]) => file)));
  for (const [file, expected] of hashed) {
    const actual = required(onDisk.get(file));
    if (actual !== expected) stale.set(file, [expected, actual]);
  }
  for (const [reference, paths] of await references(job, ground, changes)) {
    for (const [file, hashes] of await changedSince(ground, reference, paths)) getOrCreate(stale, file, () => hashes);
  }

  const root = ground.site.checkout?.root ?? job.context.root;
  const inPlanOrder = new Set(changes.flatMap((change) => [hashedPathOf(change), change.path]));
  const [first, ...others] = [...inPlanOrder].flatMap((file): StaleFile[] => {
    const hashes = stale.get(file);
    return hashes ? [staleFile(path.join(root, file), ...hashes)] : [];
  });
  if (first) throw new StaleWriteError(first, others);
}

/** Commits that the author is known to have worked from, each with the paths that this holds for. */
async function references(job: Job, ground: Ground, changes: FileChange[]): Promise<[Snapshot, string[]][]> {
  const { objects, repository } = job.context.session;
  const pinned = changes.filter((change) => change.expectedHash !== undefined);
  const blind = changes.filter((change) => change.expectedHash === undefined && isBlind(change));
  const found: [Snapshot, string[]][] = [
    // A hash vouches for the checkout, not for a remote that is ahead of it.
    [ground.head, pinned.map(hashedPathOf)],
    [job.origin === undefined ? ground.head : objects.at(job.origin), blind.map(hashedPathOf)],
  ];
  if (job.plan.base === undefined) return found;
  const base = await resolveCommit(repository.git, job.plan.base);
  if (base === null) {
    const hint = "Fetch that commit, or correct or remove the plan's base.";
    throw new MfcError("UNKNOWN_COMMIT", `The plan's base ${job.plan.base} is not a commit here.`, { hint });
  }
  // A name such as HEAD must keep its meaning if the plan is built again, or applied later.
  job.plan.base = base;
  return [[objects.at(base), changes.flatMap((change) => [hashedPathOf(change), ...touchedPathsOf(change)])], ...found];
}

async function changedSince(ground: Ground, reference: Snapshot, paths: string[]): Promise<[string, Hashes][]> {
  if (reference === ground.base) return [];
  const same = await Promise.all(
    paths.map(async (file) => sameEntry(await reference.entry(file), await ground.base.entry(file))),
  );
  const changed = [...new Set(paths.filter((_, index) => !same[index]))];
  const expected = await committedHashes(ground, reference, changed);
  const actual = await (ground.base === ground.head
    ? currentHashes(ground, changed)
    : committedHashes(ground, ground.base, changed));
  return changed.map((file) => [file, [required(expected.get(file)), required(actual.get(file))]]);
}

/** The plan with the present hash on each chosen file that has none, so that applying it later notices a change. */
export async function withRecordedHashes(
  job: Job,
  ground: Ground,
  chosen: (change: FileChange) => boolean,
): Promise<ChangePlan> {
  const wanted = job.steps.map(({ change, problems }) =>
    problems.length === 0 && change.expectedHash === undefined && chosen(change) ? sourcePathOf(change) : undefined,
  );
  const hashes = await currentHashes(ground, [...new Set(wanted.filter((file) => file !== undefined))]);
  let position = 0;
  const record = (file: FileChange): FileChange => {
    const hash = hashes.get(wanted[position++] ?? "");
    return hash ? { ...file, expectedHash: hash, hashRecorded: true } : file;
  };
  return { ...job.plan, phases: job.plan.phases.map((phase) => ({ ...phase, files: phase.files.map(record) })) };
}
