import { listSome, required } from "../base/collections.js";
import { recoverUnderLock } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { lockTimeoutOf, waitForRepositoryLock } from "../engine/repo/lock.js";
import { updatesKeepingEdits, type LandedWork } from "../engine/tree/keep-edits.js";
import { isDiskFile } from "../git/checkout/disk.js";
import { isStaged } from "../git/checkout/path-status.js";
import { discardJournal } from "../git/landing/journal.js";
import { landCommit, type CheckoutUpdates, type Landing } from "../git/landing/land.js";
import { compareTrees } from "../git/objects/diff.js";
import { blobHasher } from "../git/objects/object-store.js";
import { replayCommits } from "../git/objects/replay-commits.js";
import { commitsLacking, type PastCommit } from "../git/refs/history.js";
import { isAncestor } from "../git/refs/refs.js";
import { readIdleTarget } from "../git/refs/target.js";
import { seenFrom } from "../git/repository.js";
import { MODE, sameEntry } from "../model/entry.js";
import { MfcError } from "../model/errors/errors.js";
import type { Source } from "./source.js";
import type { Work } from "./take.js";

/** A file that is saved at the very moment of the move makes it start again. */
const MOST_TRIES = 5;

/**
 * The second landing: moves the source's branch and worktree to the landed commit, with whatever was committed or typed
 * there since the snapshot on top. It is journalled like the first. Throws why it cannot, having changed nothing.
 */
export async function moveSource(
  context: Context,
  planId: string,
  source: Source,
  work: Work & LandedWork,
  warn: (message: string) => void,
): Promise<void> {
  const lock = await waitForRepositoryLock(context, planId);
  try {
    for (const warning of (await recoverUnderLock(context, lock)).warnings) warn(warning);
    for (let tries = 0; tries < MOST_TRIES; tries += 1) {
      const landing = await prepareMove(context, source, work);
      if (!landing) return;
      const options = { lock: lock.fd, timeout: lockTimeoutOf(context, planId), warn };
      const outcome = await landCommit(
        context.session,
        { ...landing, planId, reason: `mfc: landed as plan ${planId}`, movesSource: true },
        options,
      );
      if (outcome.status === "outdated") continue;
      discardJournal(context.repository, outcome.journal);
      return stagedOnly(landing).forEach(warn);
    }
    throw new MfcError("BRANCH_MOVED", "Its files keep changing.");
  } finally {
    lock.release();
  }
}

type Move = Omit<Landing, "planId" | "reason">;

/** Gives `undefined` if the source has the landed commit already. */
async function prepareMove(context: Context, source: Source, work: Work & LandedWork): Promise<Move | undefined> {
  const { repository, session } = context;
  const from = await readIdleTarget(seenFrom(repository, source.checkout), session.settings, source.target);
  const { git } = from.checkout ?? repository;
  let later: PastCommit[] = [];
  if (from.head !== work.head) {
    if (from.head !== null && (await isAncestor(git, work.landed, from.head))) return undefined;
    if (from.head === null || work.head === null || !(await isAncestor(git, work.head, from.head))) {
      throw new MfcError("BRANCH_MOVED", "It has been reset or rewritten meanwhile.");
    }
    if ((await git.text(["rev-list", "--merges", "-n1", `${work.head}..${from.head}`])) !== "") {
      throw new MfcError("BRANCH_MOVED", "It has been merged with other work meanwhile.");
    }
    const replay = await replayCommits(
      { session, git },
      await commitsLacking(git, [work.head], from.head),
      work.landed,
    );
    if (replay.conflicts)
      throw new MfcError("MERGE_CONFLICT", `A new commit there changes ${listSome(replay.conflicts)} again.`);
    later = replay.commits;
  }
  const commit = later.at(-1)?.commit ?? work.landed;
  if (commit === from.head) return undefined;
  const { changes, objects } = await compareTrees(repository, from.head, commit);
  const none = { updates: [], overwritten: new Set<string>(), statuses: new Map() };
  const updates = from.checkout ? await updatesKeepingEdits(context, from, work, changes) : none;
  return {
    from,
    commit,
    objects: later.length > 0 ? [...later.flatMap((one) => [one.commit, one.tree]), ...objects] : [],
    ...updates,
  };
}

/** The index now holds the landed version. One that was neither committed nor on the disk is named, as git keeps it a while. */
export function stagedOnly({ updates, statuses }: CheckoutUpdates): string[] {
  const emptyFiles = ["sha1", "sha256"].map((format) => blobHasher(format, 0).digest("hex"));
  return updates.flatMap(({ path, index: next }) => {
    const status = required(statuses.get(path));
    const { index, disk } = status;
    const isKept =
      !index || !isStaged(status) || sameEntry(index, next) || (isDiskFile(disk) && disk.blobId === index.id);
    // `git add --intent-to-add` stages an empty file, and git has nothing to print for one.
    return isKept || index.mode === MODE.submodule || emptyFiles.includes(index.id)
      ? []
      : `${path} had another version staged. \`git show ${index.id}\` prints it.`;
  });
}
