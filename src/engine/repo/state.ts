import { required } from "../../base/collections.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import { readPathStatuses, type PathStatuses } from "../../git/checkout/path-status.js";
import { Converter } from "../../git/objects/filters.js";
import type { CommitFiles } from "../../git/objects/commit-files.js";
import type { TargetState } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { Context } from "./context.js";

/** The commits that a plan works with, and what the target's checkout holds at the plan's paths. */
export interface RepoState {
  checkout: Checkout | null;
  /** The target's own commit. */
  head: CommitFiles;
  /** The commit to build on: `head`, or one that is ahead of it. */
  base: CommitFiles;
  /** Empty when no checkout has the target. */
  statuses: PathStatuses;
  converter: Converter;
}

/** `commit` is the commit to build on; by default, the target's own. */
type Position = TargetState & { commit?: string | null };

export function repoStateOf({ session }: Context, at: Position, statuses: PathStatuses): RepoState {
  const { checkout, head, commit = head } = at;
  const base = session.objects.at(commit);
  const converter = new Converter(session, { checkout, snapshot: base });
  return { checkout, head: session.objects.at(head), base, statuses, converter };
}

export async function readRepoState(context: Context, at: Position, paths: string[]): Promise<RepoState> {
  const { session } = context;
  const statuses = at.checkout && (await readPathStatuses(session, at.checkout, session.objects.at(at.head), paths));
  return repoStateOf(context, at, statuses ?? new Map());
}

/** For each path, the hash of what a checkout of `snapshot` would write there; `null` if nothing. */
export async function committedHashes(
  state: RepoState,
  snapshot: CommitFiles,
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
