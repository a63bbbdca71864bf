import { recoverBeforeWriting, recoverUnderLock } from "../../engine/recovery/recover.js";
import { withCheckout, type Context } from "../../engine/repo/context.js";
import { lockTimeoutOf, refuseInsideLanding, waitForRepositoryLock } from "../../engine/repo/lock.js";
import { discardJournal } from "../../git/landing/journal.js";
import { landCommit } from "../../git/landing/land.js";
import { emptyTree } from "../../git/objects/diff.js";
import { isAncestor } from "../../git/refs/refs.js";
import { chooseTarget, readIdleTarget } from "../../git/refs/target.js";
import { MfcError } from "../../model/errors/errors.js";
import type { RestoreResult } from "../../model/snapshots.js";
import { pathFault } from "../../plan/path-rules.js";
import { newId } from "../../store/ids.js";
import type { Manifest, StoredSnapshot } from "../../store/snapshot-store.js";
import { realPath } from "../../system/plain-files.js";
import { pathFromTop } from "../chosen-paths.js";
import { coveredBy } from "../supplied.js";
import { isChosen } from "../uncommitted.js";
import {
  bringBackCommits,
  checkoutOfSnapshot,
  findSnapshot,
  lastingSnapshot,
  manifestOf,
  withSnapshotObjects,
} from "./find.js";
import { remakeWorktree } from "./remake.js";
import { updatesFor } from "./restore-updates.js";
import { wantedState, type Restoring } from "./wanted-state.js";

/** The restore starts again if a file is saved at that very moment. */
const MOST_TRIES = 5;

/**
 * Puts a snapshot's files back in its worktree, or only those in `paths`, after taking a snapshot of what is there. The
 * branch and the index stay as they are. It is a landing with a journal, so after a kill either all files are restored
 * or none.
 */
export async function restoreSnapshot(context: Context, id: string, paths: string[] = []): Promise<RestoreResult> {
  const snapshot = findSnapshot(context, id);
  refuseInsideLanding(context);
  await recoverBeforeWriting(context);
  const manifest = await manifestOf(context, snapshot);
  const hasCommit = await bringBackCommits(context, snapshot);
  const present = checkoutOfSnapshot(context, snapshot);
  const root = present?.root ?? snapshot.path;
  // Paths start from the current folder if that is in the worktree, and otherwise from the worktree's top.
  const from = context.repository.checkout?.root === root ? realPath(context.cwd) : root;
  const chosen = paths.length === 0 ? undefined : paths.map((given) => pathFromTop(root, from, given));
  for (const file of chosen ?? [])
    await assertHolds(context, { ...snapshot, head: hasCommit ? snapshot.head : null }, manifest, file);

  const warnings = new Set<string>();
  const warn = (message: string): void => void warnings.add(message);
  if (!hasCommit) warn(`Git has pruned the history of ${snapshot.head}, so only the uncommitted files are put back.`);
  const { checkout, branch } = present
    ? { checkout: present, branch: undefined }
    : await remakeWorktree(context, snapshot, hasCommit, warn);
  const done = await withCheckout(context, checkout, (there) =>
    withSnapshotObjects(there, snapshot.worktree, (reader) =>
      putFilesBack({ context: there, checkout, reader, chosen, warn }, { snapshot, manifest, hasCommit }),
    ),
  );
  return { snapshot: snapshot.id, path: checkout.root, remadeOn: branch, ...done, warnings: [...warnings] };
}

async function assertHolds(
  { session }: Context,
  { id, head }: StoredSnapshot,
  { files, skipped }: Manifest,
  file: string,
): Promise<void> {
  const isListed = files.some((one) => isChosen([file], one.path));
  if (file === "." || isListed) return;
  const isSkipped = coveredBy(skipped)(file);
  if (!isSkipped && pathFault(file) === undefined && (await session.objects.at(head).exists(file))) return;
  const why = isSkipped ? "It was too large, could not be read, or is a repository." : "No snapshot has ignored files.";
  throw new MfcError("INVALID_PATH", `Snapshot ${id} has no ${file}.`, {
    hint: `${why} \`git mfc snapshots\` lists the files of each.`,
  });
}

async function putFilesBack(
  restoring: Omit<Restoring, "saved" | "now">,
  { snapshot, manifest, hasCommit }: { snapshot: StoredSnapshot; manifest: Manifest; hasCommit: boolean },
): Promise<Pick<RestoreResult, "before" | "files">> {
  const { context, checkout, chosen, warn } = restoring;
  const { repository, session } = context;
  const planId = newId();
  const lock = await waitForRepositoryLock(context, planId);
  try {
    for (const warning of (await recoverUnderLock(context, lock)).warnings) warn(warning);
    for (let tries = 0; tries < MOST_TRIES; tries += 1) {
      const from = await readIdleTarget(repository, session.settings, await chooseTarget(repository, undefined));
      const before = await lastingSnapshot(context, checkout, "restore");
      if (before.head !== from.head) continue;
      const now = { head: from.head, manifest: await manifestOf(context, before) };
      const head = hasCommit ? snapshot.head : from.head;
      const wanted = await wantedState({ ...restoring, now, saved: { head, manifest } });
      const updates = await updatesFor(context, from, wanted, now.manifest);
      if (updates.updates.length > 0) {
        const commit = from.head ?? "0".repeat(emptyTree(repository).length);
        // The reason must not start with "mfc:", which would make the reflog say that the commit was made here.
        const landing = { planId, from, commit, reason: `mfc restore ${snapshot.id}`, objects: [], movesSource: true };
        const options = { lock: lock.fd, timeout: lockTimeoutOf(context, planId), warn };
        const outcome = await landCommit(session, { ...landing, ...updates }, options);
        if (outcome.status === "outdated") continue;
        discardJournal(repository, outcome.journal);
      }
      if (
        !chosen &&
        head !== null &&
        head !== from.head &&
        snapshot.branch === before.branch &&
        from.head !== null &&
        (await isAncestor(repository.git, from.head, head))
      )
        warn(
          `The snapshot's later commits are back as uncommitted edits. \`git reset ${head.slice(0, 12)}\` makes them commits again.`,
        );
      return { before: before.id, files: updates.updates.map((update) => update.path).toSorted() };
    }
    throw new MfcError("BRANCH_MOVED", `The files in ${checkout.root} keep changing.`, {
      hint: "Stop whatever writes there, then try again.",
    });
  } finally {
    lock.release();
  }
}
