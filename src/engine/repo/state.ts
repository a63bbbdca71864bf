import { Converter } from "../../git/objects/filters.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import type { Snapshot } from "../../git/objects/snapshot.js";
import { readPathStatuses, type PathStatuses } from "../../git/checkout/path-status.js";
import type { TargetState } from "../../git/refs/target.js";
import { required } from "../../base/collections.js";
import type { Context } from "./context.js";

/** The repository as one round of a plan finds it. */
export interface RepoState {
  site: TargetState;
  /** The target's own commit. */
  head: Snapshot;
  /** The commit to build on: `head`, or one that is ahead of it, such as a remote's tip. */
  base: Snapshot;
  /** What the checks compare the result with: `base`, unless the commits up to that are still unchecked. */
  before: Snapshot;
  /** The remote branch's commit, when pushing. */
  remoteTip: string | null;
  /** Empty when no checkout has the target. */
  statuses: PathStatuses;
  converter: Converter;
}

export async function readRepoState(
  { session }: Context,
  site: TargetState,
  paths: string[],
  { remoteTip = null, onto }: { remoteTip?: string | null; onto?: string } = {},
): Promise<RepoState> {
  const head = session.objects.at(site.head);
  const base = session.objects.at(onto ?? remoteTip ?? site.head);
  const statuses: PathStatuses = site.checkout
    ? await readPathStatuses(session, site.checkout, head, paths)
    : new Map();
  const converter = new Converter(session, { checkout: site.checkout, snapshot: base });
  return { site, head, base, before: onto === undefined ? base : head, remoteTip, statuses, converter };
}

/** For each path, the hash of what a checkout of `snapshot` would write there; `null` if nothing. */
export async function committedHashes(
  state: RepoState,
  snapshot: Snapshot,
  paths: string[],
): Promise<Map<string, string | null>> {
  const entries = await Promise.all(paths.map((path) => snapshot.entry(path)));
  const files = paths.flatMap((path, index) => (entries[index] ? { path, entry: entries[index] } : []));
  const hashes = new Map<string, string | null>(paths.map((path) => [path, null]));
  for (const [index, hash] of (await state.converter.hashesOnDisk(files)).entries()) {
    hashes.set(required(files[index]).path, hash);
  }
  return hashes;
}

/** The hashes that `expectedHash` is compared with: of the disk, or of what it would hold if it were checked out. */
export async function currentHashes(state: RepoState, paths: string[]): Promise<Map<string, string | null>> {
  const isCheckedOut = (path: string): boolean => state.statuses.get(path)?.sparse === false;
  const absent = paths.filter((path) => !isCheckedOut(path));
  const hashes = await committedHashes(state, state.head, absent);
  for (const path of paths.filter(isCheckedOut)) {
    const { disk } = required(state.statuses.get(path));
    hashes.set(path, isDiskFile(disk) ? disk.hash : null);
  }
  return hashes;
}
