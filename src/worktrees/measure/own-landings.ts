// How a source's earlier landings affect its next one, if it was not moved to their commits.

import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { changedLines, sharedPart } from "../../git/objects/changed-lines.js";
import { compareTrees } from "../../git/objects/diff.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { sameEntry, type EntryChange } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import type { SourceNote } from "../notes.js";
import type { Taken } from "../take.js";
import { isChosen } from "../uncommitted.js";
import type { Arrival } from "./arrival.js";
import { changesSetAside, commitWith } from "./set-aside.js";

/** A landing of the source's own, with its note. */
export type OwnLanding = Arrival & { note: SourceNote };

export interface LandedSnapshots {
  /** Commits that hold what has landed and is still in the work. The work is measured from them. */
  snapshots: string[];
  /** Changes that have landed and are still uncommitted in the worktree, in files that were not chosen this time. */
  unchosen: EntryChange[];
}

/** `landings` are those after which the source continued from its old commit, newest first. */
export async function landedSnapshots(
  context: Context,
  { source, work }: Taken,
  landings: OwnLanding[],
): Promise<LandedSnapshots> {
  const { repository, session } = context;
  const found: LandedSnapshots = { snapshots: [], unchosen: [] };
  const covered: string[] = [];
  for (const { note } of landings) {
    const { head, snapshot, only = ["."] } = note;
    const { changes } = await compareTrees(repository, head, snapshot);
    const aside = new Set(
      (await changesSetAside(context, source, note, () => Promise.resolve(work.tree))).map((one) => one.path),
    );
    const left: EntryChange[] = [];
    for (const change of changes) {
      const { path: file, before } = change;
      const isUnchosen =
        work.only !== undefined &&
        !isChosen(work.only, file) &&
        sameEntry(before, await session.objects.at(work.head).entry(file));
      if (isChosen(covered, file) || isUnchosen || aside.has(file)) left.push(change);
      if (isUnchosen && !isChosen(covered, file) && !aside.has(file)) found.unchosen.push(change);
    }
    if (left.length < changes.length)
      found.snapshots.push(
        left.length === 0
          ? snapshot
          : await commitWith(
              context,
              snapshot,
              left.map((one) => [one.path, one.before]),
              head,
            ),
      );
    covered.push(...only);
  }
  return found;
}

/** Refuses work if a newer state of the same files has landed meanwhile, since it would put back the older state. */
export function refuseOvertaken({ source, route, work }: Taken, landings: OwnLanding[]): void {
  const overlaps = ({ only, head }: SourceNote): boolean =>
    only === undefined || work.paths.some((file) => isChosen(only, file)) || (!route.isOwn && head !== work.head);
  const later = landings.find(({ note }) => note.takenAt > work.takenAt && overlaps(note));
  if (!later) return;
  throw new MfcError("ALREADY_APPLIED", `A later state of ${source.name} has landed, as ${later.note.planId}.`, {
    hint: "Run `land` again if there is more.",
  });
}

/**
 * Whether the work repeats all the changes of a landing that a reset has taken off the source, and so continues from
 * it. Refuses work that repeats only some, since it is unclear whether the others should be reverted.
 */
export async function isMadeAgain(
  context: Context,
  { source, route, work }: Taken,
  landing: OwnLanding,
  since: string,
): Promise<boolean> {
  const { git } = context.repository;
  const { commit, before, note } = landing;
  const part = sharedPart(await changedLines(git, before, commit), await changedLines(git, since, work.snapshot));
  const isNext = (await resolveCommit(git, before)) === since;
  if (part !== "some") return part === "all" && isNext;
  const keep = `To keep all that landed, commit your work and run \`${shellWords(["git", "merge", route.target.name])}\`.`;
  throw new MfcError(
    "LANDED_BEFORE",
    `${source.name} was reset to before landing ${note.planId}, and has only a part of what that landed.`,
    {
      hint: isNext
        ? `To land your files as a correction, run \`git reset --soft ${commit.slice(0, 12)}\`. ${keep}`
        : keep,
    },
  );
}
