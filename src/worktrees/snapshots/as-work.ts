// Reads a snapshot as work, so that it can be reviewed and landed.

import path from "node:path";
import { listSome, required } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import { strayRepositories } from "../../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../../engine/repo/context.js";
import { withoutOwnExcludes } from "../../git/checkout/own-excludes.js";
import { buildTree } from "../../git/objects/build-tree.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { compareTrees } from "../../git/objects/diff.js";
import { Converter, isAttributesFile, type NewFile } from "../../git/objects/filters.js";
import { isAncestor } from "../../git/refs/refs.js";
import { LARGEST_KEPT } from "../../guard/snapshots/store-files.js";
import { MODE, type Entry, type Mode } from "../../model/entry.js";
import { MfcError, refuseIfAny } from "../../model/errors/errors.js";
import { Claim } from "../../store/claims.js";
import type { ManifestFile, StoredSnapshot } from "../../store/snapshot-store.js";
import { readHistory } from "../../store/worktree-history.js";
import { findLeftOut } from "../left-out.js";
import { openNotes } from "../notes.js";
import { assertCheckedOut } from "../sound-checkout.js";
import { findSource, sourceIn, type Source } from "../source.js";
import { readSupplied } from "../supplied.js";
import { openNotesOf, type Taken } from "../take.js";
import type { Route } from "../targets/route.js";
import { checkoutOfSnapshot, manifestOf, snapshotOf, withSnapshotObjects } from "./find.js";
import { entriesIn } from "./wanted-state.js";

/** What `takeWork` would have given at the time of the snapshot. The source may have changed since. */
export async function workOfSnapshot(
  context: ConfiguredContext,
  source: Source,
  route: Route,
  saved: StoredSnapshot,
): Promise<Taken> {
  const { repository, session } = context;
  const checkout = required(source.checkout ?? undefined);
  const { head } = saved;
  const earlier = openNotesOf(context, source, route).map(({ planId }) => planId);
  const committed = session.objects.at(head);
  await assertCheckedOut(context, checkout, head);
  const { files, skipped } = await manifestOf(context, saved);
  const added = (how: ManifestFile["added"]): string[] =>
    files.filter((file) => file.added === how).map((file) => file.path);
  const leftOut = await findLeftOut(context, await withoutOwnExcludes(checkout), readSupplied(checkout), {
    untracked: added("untracked"),
    staged: added("staged"),
  });
  const isLeftOut = new Set([...leftOut.disposable, ...leftOut.kept]);

  const entries = new Map<string, Entry | null>();
  const toStore: (NewFile & { mode: Mode })[] = [];
  await withSnapshotObjects(context, saved.worktree, async (reader) => {
    for (const [file, entry] of entriesIn({ files, skipped })) {
      if (isLeftOut.has(file)) continue;
      const previous = await committed.entry(file);
      if (entry && entry.mode !== MODE.submodule) {
        const mode =
          entry.mode === MODE.executable && !previous && !session.settings.isOn("core.filemode", true)
            ? MODE.file
            : entry.mode;
        toStore.push({
          path: file,
          bytes: await reader.read(entry.id),
          isLiteral: mode === MODE.link,
          previous,
          texts: [],
          mode,
        });
      } else if (
        !entry ||
        previous?.mode !== MODE.submodule ||
        (await isAncestor(repository.git.at({ cwd: path.join(checkout.root, file) }), previous.id, entry.id))
      ) {
        // Take a submodule only if it has moved forward. One that was merely not updated yet would revert a change.
        entries.set(file, entry);
      }
    }
  });
  const planned = new Map<string, Buffer | null>(
    [...entries.keys()].filter(isAttributesFile).map((file) => [file, null]),
  );
  for (const { path: file, bytes } of toStore) if (isAttributesFile(file)) planned.set(file, bytes);
  const ids = await new Converter(session, { planned, checkout, snapshot: committed }).toBlobs(toStore);
  for (const [at, { path: file, mode }] of toStore.entries()) entries.set(file, { mode, id: required(ids[at]) });

  const tree = await buildTree(await session.objects.writer(), committed, entries);
  const { changes } = await compareTrees(repository, head, tree);
  refuseIfAny(strayRepositories(changes));
  const snapshot = head !== null && changes.length === 0 ? head : await throwawayCommit(repository.git, tree, head);
  const paths = changes.map((change) => change.path);
  const warnings = [...leftOut.warnings, ...(skipped.length > 0 ? [skipping(saved, skipped)] : [])];
  const takenAt = Date.parse(saved.time);
  // Cut the reflog at the snapshot, so that a later stash or reset is treated like one during the checks.
  const headLog = source.headLog.filter(({ time }) => time * 1000 <= takenAt);
  return {
    source: { ...source, head, headLog },
    route,
    work: { head, snapshot, tree, paths, only: undefined, takenAt, earlier, warnings },
  };
}

function skipping({ id }: StoredSnapshot, skipped: string[]): string {
  return `Snapshot ${id} lacks ${listSome(skipped)}. No snapshot holds a repository, a file over ${LARGEST_KEPT / 1e6} MB, or one whose name or content cannot be read.`;
}

/** The source whose snapshot this is. `given` is the one that the user named, if any. */
export async function sourceOfSnapshot(
  context: Context,
  saved: StoredSnapshot,
  given: string | undefined,
): Promise<Source> {
  const { repository } = context;
  const refuse = (why: string, hint: string): never => {
    throw new MfcError("UNUSABLE_SNAPSHOT", why, { hint });
  };
  const { id, head, time } = saved;
  const checkout =
    checkoutOfSnapshot(context, saved) ??
    refuse(`The worktree of snapshot ${id} has been removed.`, `\`git mfc restore ${id}\` makes it again.`);
  const source = await (given === undefined ? sourceIn(context, checkout) : findSource(context, given));
  if (source.checkout?.gitDir !== checkout.gitDir) snapshotOf(context, source, id);
  const { skipped } = await manifestOf(context, saved);
  if (skipped.length > 0)
    refuse(
      skipping(saved, skipped),
      "Remove that or have git ignore it, and review again. Or land without --snapshot.",
    );

  const again = `Review what is there now with \`${shellWords(["git", "mfc", "diff", source.name])}\`.`;
  const later = readHistory(repository.stateDir, checkout.gitDir).find(
    (entry) => entry.type === "landed" && entry.time > time,
  );
  if (later?.type === "landed")
    refuse(`Work of ${source.name} has landed since snapshot ${id}, as ${later.planId}.`, again);
  const queued = openNotes(repository).find(
    ({ planId, worktree, takenAt }) =>
      worktree === saved.worktree && takenAt >= Date.parse(time) && Claim.isHeld(repository.stateDir, planId),
  );
  if (queued)
    throw new MfcError("ALREADY_RUNNING", `That work of ${source.name} is being landed already, as ${queued.planId}.`, {
      hint: `\`git mfc wait ${queued.planId}\` gives its result.`,
    });
  const goesOn =
    head === null
      ? source.head === null
      : source.head !== null && (await isAncestor(repository.git, head, source.head));
  if (!goesOn) refuse(`${source.name} has been reset, rewritten or switched since snapshot ${id}.`, again);
  return source;
}
