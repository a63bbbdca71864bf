import { listSome, required, unique } from "../../base/collections.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import { modeOnDisk, type PathStatus } from "../../git/checkout/path-status.js";
import { storeFiles } from "../../git/checkout/uncommitted-tree.js";
import type { CheckoutUpdates } from "../../git/landing/land.js";
import type { PathUpdate } from "../../git/landing/swap-files.js";
import { buildTree } from "../../git/objects/build-tree.js";
import { CommitFiles } from "../../git/objects/commit-files.js";
import type { TargetState } from "../../git/refs/target.js";
import { mergePlace, mergeTrees } from "../../merge/merge.js";
import { isRegular, MODE, sameEntry, type Entry, type EntryChange } from "../../model/entry.js";
import type { TakenWork } from "../repo/base.js";
import type { Context } from "../repo/context.js";
import { readRepoState, type RepoState } from "../repo/state.js";
import { dirtyConflict } from "./dirty.js";
import { assertNoLocalWork, needOf, type Need } from "./local-work.js";
import { versionOf } from "./source-files.js";

/** Work from a checkout that has become the commit `landed`, on top of `before`. */
export interface LandedWork extends TakenWork {
  landed: string;
  /** Absent if the work has landed earlier. */
  before?: string | null;
}

type Entries = Map<string, Entry | null>;

/**
 * Updates a checkout whose own work has landed. Its files get what the landing added to the snapshot, and keep every
 * edit made since the snapshot. `changes` lead from the checkout's commit to the one that it moves to.
 */
export async function updatesKeepingEdits(
  context: Context,
  at: TargetState,
  work: LandedWork,
  changes: EntryChange[],
): Promise<CheckoutUpdates> {
  const { objects } = context.session;
  const paths = unique([...changes.map((change) => change.path), ...work.paths]);
  const state = await readRepoState(context, at, paths);
  const [snapshot, landed] = await Promise.all([
    entriesOf(objects.at(work.snapshot), paths),
    entriesOf(objects.at(work.landed), paths),
  ]);
  const differing = paths.filter((file) => !holdSame(snapshot, landed, file));
  const onDisk = await entriesOnDisk(context, state, differing);
  await work.assertStillThere?.();
  const isContested = differing.some((file) => !holdSame(onDisk, snapshot, file) && !holdSame(onDisk, landed, file));
  const wanted = isContested ? await mergeEdits(context, state, work, onDisk) : landed;

  const finals = new Map(changes.map((change) => [change.path, change.after]));
  const result: CheckoutUpdates = { updates: [], overwritten: new Set(), statuses: state.statuses };
  for (const [file, status] of state.statuses) {
    if (status.index?.unmerged) throw dirtyConflict(file, "have unresolved conflicts");
    const index = finals.has(file) ? (finals.get(file) ?? null) : status.head;
    const entry = wanted.get(file) ?? null;
    if (!onDisk.has(file) || (holdSame(onDisk, wanted, file) && !status.sparse)) {
      result.updates.push({ path: file, index, keepsDisk: true });
      continue;
    }
    result.updates.push({
      path: file,
      index,
      disk: sameEntry(entry, index) ? undefined : await bytesOf(state, file, entry, index),
    });
    // A hook or a merge driver can drop a change, whose only copy is then this file.
    const before = work.before === undefined ? undefined : await objects.at(work.before).entry(file);
    if (status.edited && before !== undefined && (!entry || sameEntry(entry, before))) result.overwritten.add(file);
  }
  const written = result.updates.filter((update) => !update.keepsDisk);
  const needs = written.map(({ path, index }): Need => ({
    ...needOf({ path, after: index }),
    isSource: true,
    accepts: "untracked",
  }));
  await assertNoLocalWork(context, state, needs, new Set(written.flatMap(({ path, index }) => (index ? [] : path))));
  return result;
}

function holdSame(a: Entries, b: Entries, file: string): boolean {
  return sameEntry(a.get(file) ?? null, b.get(file) ?? null);
}

async function entriesOf(commit: CommitFiles, paths: string[]): Promise<Entries> {
  return new Map(await Promise.all(paths.map(async (file) => [file, await commit.entry(file)] as const)));
}

async function entriesOnDisk(
  { session }: Context,
  { checkout, statuses }: RepoState,
  paths: string[],
): Promise<Entries> {
  const found = paths.map((file) => required(statuses.get(file)));
  const edited = found.filter((status) => status.edited && isDiskFile(status.disk)).map((status) => status.path);
  const ids = await storeFiles(session, required(checkout ?? undefined), edited);
  const entryOf = ({ path, head, index, disk, edited: isEdited }: PathStatus): Entry | null => {
    if (index?.mode === MODE.submodule) return index;
    if (!isEdited) return head;
    return isDiskFile(disk) ? { id: required(ids.get(path)), mode: modeOnDisk(session, disk, index ?? head) } : null;
  };
  return new Map(found.map((status) => [status.path, entryOf(status)]));
}

async function mergeEdits(
  context: Context,
  { checkout }: RepoState,
  work: LandedWork,
  onDisk: Entries,
): Promise<Entries> {
  const { objects, repository } = context.session;
  const theirs = await buildTree(await objects.writer(), objects.at(work.snapshot), onDisk);
  const place = mergePlace(context, (checkout ?? repository).git);
  const { tree, conflicts } = await mergeTrees(place, { base: work.snapshot, ours: work.landed, theirs });
  if (conflicts) throw dirtyConflict(listSome(conflicts), "overlap what lands");
  return entriesOf(CommitFiles.ofTree(objects.reader, tree), [...onDisk.keys()]);
}

async function bytesOf(
  state: RepoState,
  file: string,
  entry: Entry | null,
  index: Entry | null,
): Promise<PathUpdate["disk"]> {
  if (!entry || !index || !isRegular(entry.mode)) throw dirtyConflict(file, "overlap what lands");
  return { bytes: (await versionOf(state, file, entry)).bytes, executable: entry.mode === MODE.executable };
}
