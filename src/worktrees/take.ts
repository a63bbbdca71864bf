import type { TakenWork } from "../engine/repo/base.js";
import { tipOf } from "../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { throwawayCommit } from "../git/objects/commit.js";
import { readReflog } from "../git/refs/reflog.js";
import { resolveCommit } from "../git/refs/refs.js";
import { isDetached } from "../git/refs/target.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { changesSetAside } from "./measure/set-aside.js";
import { openNotes, type SourceNote } from "./notes.js";
import type { WorkRecord } from "./record.js";
import { readAgain, type Source } from "./source.js";
import type { Route } from "./targets/route.js";
import { readUncommitted } from "./uncommitted.js";

/** What a source holds at one moment. */
export interface Work extends TakenWork {
  /** The source's commit. `snapshot` is the same commit, or a child of it that has the uncommitted work. */
  head: string | null;
  tree: string;
  /** The files and folders to which the uncommitted work is limited. */
  only: string[] | undefined;
  takenAt: number;
  /** The commit of the newest stash at that time. */
  lastStash?: string;
  /** The earlier landings that had taken work from the source, but had not moved it. */
  earlier: string[];
  warnings: string[];
}

/** Work, with where it comes from and where it goes. */
export interface Taken {
  source: Source;
  route: Route;
  work: Work;
}

export function isNoteOf({ key, checkout }: Source, record: WorkRecord | undefined, note: SourceNote): boolean {
  if (checkout && note.worktree !== undefined && note.worktree === knownWorktreeId(checkout.gitDir)) return true;
  return note.record === undefined ? note.source === key && note.worktree === undefined : note.record === record?.id;
}

export function openNotesOf({ repository }: Context, source: Source, { record }: Route): SourceNote[] {
  return openNotes(repository).filter((note) => isNoteOf(source, record, note));
}

/**
 * Makes a commit of the source's work, and changes nothing in the source. `only` limits the uncommitted work to those
 * paths.
 */
export async function takeWork(
  context: ConfiguredContext,
  given: Source,
  route: Route,
  only?: string[],
): Promise<Taken> {
  // Read the notes before the commit, so that a landing that ends meanwhile shows in at least one of them.
  const earlier = openNotesOf(context, given, route).map(({ planId }) => planId);
  const source = (await headOf(context, given)) === given.head ? given : await readAgain(context, given);
  const lastStash = (await readReflog(context.repository, "refs/stash"))[0]?.commit;
  const takenAt = Date.now();
  const { head, checkout } = source;
  const { tree, changes, warnings } =
    checkout && only?.length !== 0
      ? await readUncommitted(context, checkout, head, only)
      : { tree: await context.session.objects.treeOf(head), changes: [], warnings: [] };
  const snapshot =
    head !== null && changes.length === 0 ? head : await throwawayCommit(context.repository.git, tree, head);
  const paths = changes.map(({ path }) => path);
  return { source, route, work: { head, snapshot, tree, paths, only, takenAt, lastStash, earlier, warnings } };
}

function headOf(context: Context, { target, checkout }: Source): Promise<string | null> {
  return checkout && isDetached(target) ? resolveCommit(checkout.git, "HEAD") : tipOf(context, target);
}

/** The paths of the note's uncommitted changes that git has set aside since. */
export async function setAsideNow(context: ConfiguredContext, taken: Taken, note: SourceNote): Promise<string[]> {
  const { source, work } = taken;
  if (!source.checkout || work.paths.length === 0) return [];
  const { checkout } = source;
  const now = { ...source, headLog: await readReflog(context.repository, checkout) };
  const readTree = async (): Promise<string> =>
    (await readUncommitted(context, checkout, await resolveCommit(checkout.git, "HEAD"), work.paths)).tree;
  return (await changesSetAside(context, now, note, readTree)).map(({ path }) => path);
}
