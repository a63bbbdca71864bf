import { listSome, required } from "../base/collections.js";
import { recoverUnderLock } from "../engine/recovery/recover.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { lockTimeoutOf, waitForRepositoryLock } from "../engine/repo/lock.js";
import { updatesKeepingEdits, type LandedWork } from "../engine/tree/keep-edits.js";
import { isDiskFile } from "../git/checkout/disk.js";
import { isStaged } from "../git/checkout/path-status.js";
import { discardJournal } from "../git/landing/journal.js";
import { landCommit, type CheckoutUpdates, type Landing } from "../git/landing/land.js";
import { compareTrees } from "../git/objects/diff.js";
import { blobHasher } from "../git/objects/object-store.js";
import { commitsLacking, type PastCommit } from "../git/refs/history.js";
import { sourceMoveMessage } from "../git/refs/reflog.js";
import { isAncestor } from "../git/refs/refs.js";
import { readIdleTarget } from "../git/refs/target.js";
import { seenFrom } from "../git/repository.js";
import { trySnapshot } from "../guard/snapshots/take.js";
import { MODE, sameEntry, type EntryChange } from "../model/entry.js";
import { mergePlace } from "../merge/merge.js";
import { replayCommits } from "../merge/replay-commits.js";
import { MfcError } from "../model/errors/errors.js";
import { Claim } from "../store/claims.js";
import { commitWith } from "./measure/set-aside.js";
import type { SourceNote } from "./notes.js";
import type { Source } from "./source.js";
import { openNotesOf, setAsideNow, type Taken, type Work } from "./take.js";

/** What is known at the end of a landing that did not fail. */
export interface Ending {
  taken: Taken;
  note: SourceNote;
  /** The commit that has the work: the new one, or the target's if there was nothing to land. */
  landed: string | undefined;
  base: string | null;
  unchosen: EntryChange[];
  /** The message for the source's reflog. The default says that the work has landed. */
  reason?: string;
}

/** The move starts again if a file is saved at that very moment. */
const MOST_TRIES = 5;

/**
 * Moves the source's branch and worktree to the landed commit, and keeps on top whatever was committed or edited there
 * since the work was taken. The move is itself a landing, with a journal, so if it throws, nothing has changed. Gives
 * false without moving if a later `land` of the same source is running, since that took its work from the present
 * commit.
 */
export async function moveSource(
  context: ConfiguredContext,
  ending: Ending & { landed: string },
  hasCommit: boolean,
  warn: (message: string) => void,
): Promise<boolean> {
  const { taken, note, landed, base, unchosen } = ending;
  const { source, route } = taken;
  const { planId } = note;
  const { head, snapshot, paths } = taken.work;
  const work = {
    head,
    landed,
    before: hasCommit || taken.work.earlier.length === 0 ? base : undefined,
    snapshot:
      unchosen.length === 0
        ? snapshot
        : await commitWith(
            context,
            snapshot,
            unchosen.map((one) => [one.path, one.after]),
            head,
          ),
    paths: [...paths, ...unchosen.map((one) => one.path)],
    assertStillThere: async (): Promise<void> => {
      const aside = await setAsideNow(context, taken, note);
      if (aside.length > 0)
        throw new MfcError(
          "UNCOMMITTED_CHANGES",
          `Its edits to ${listSome(aside)} have been stashed or reset meanwhile.`,
        );
    },
  };
  if (source.checkout) trySnapshot({ ...source.checkout, stateDir: context.repository.stateDir }, { reason: "land" });
  const lock = await waitForRepositoryLock(context, planId);
  try {
    for (const warning of (await recoverUnderLock(context, lock)).warnings) warn(warning);
    const isUnderWay = (other: SourceNote): boolean =>
      other.planId !== planId &&
      other.takenAt >= note.takenAt &&
      Claim.isHeld(context.repository.stateDir, other.planId);
    if (openNotesOf(context, source, route).some(isUnderWay)) return false;
    for (let tries = 0; tries < MOST_TRIES; tries += 1) {
      const landing = await prepareMove(context, source, work);
      if (!landing) return true;
      const options = { lock: lock.fd, timeout: lockTimeoutOf(context, planId), warn };
      const outcome = await landCommit(
        context.session,
        { ...landing, planId, reason: ending.reason ?? sourceMoveMessage(planId), movesSource: true },
        options,
      );
      if (outcome.status === "outdated") continue;
      discardJournal(context.repository, outcome.journal);
      stagedOnly(landing).forEach(warn);
      return true;
    }
    throw new MfcError("BRANCH_MOVED", "Its files keep changing.");
  } finally {
    lock.release();
  }
}

type Move = Omit<Landing, "planId" | "reason">;

/** Gives `undefined` if the source has the landed commit already. */
async function prepareMove(
  context: Context,
  source: Source,
  work: Pick<Work, "head"> & LandedWork,
): Promise<Move | undefined> {
  const { repository, session } = context;
  const from = await readIdleTarget(seenFrom(repository, source.checkout), session.settings, source.target);
  const { git } = from.checkout ?? repository;
  if (work.paths.length > 0 && from.checkout?.gitDir !== source.checkout?.gitDir)
    throw new MfcError("BRANCH_MOVED", "Its worktree has left it meanwhile.");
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
      mergePlace(context, git),
      await commitsLacking(git, [work.head, work.landed], from.head),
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

/**
 * The index now holds the landed versions. Warns of each staged version that was neither committed nor on the disk,
 * with the id by which git can still show it for a while.
 */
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
