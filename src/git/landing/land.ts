import fs from "node:fs";
import path from "node:path";
import { MODE } from "../../model/entry.js";
import { messageOf, MfcError, toMfcError } from "../../model/errors/errors.js";
import { writeNew } from "../../system/files.js";
import { isUnchanged, type PathStatuses } from "../checkout/path-status.js";
import { readTarget, refuseOperationInProgress, type TargetState } from "../refs/target.js";
import { push } from "../remote.js";
import type { Checkout, GitRepository } from "../repository.js";
import type { GitSession } from "../session.js";
import { releaseIndexLock, takeIndexLock, type LockTimeout } from "./index-lock.js";
import { discardJournal, landingFolder, restartJournal, writeJournal, type Journal } from "./journal.js";
import { yieldToLateSwitch } from "./late-switch.js";
import { hasObjects, saveStagedBlobs, syncObjects } from "./objects.js";
import { PrivateIndex } from "./private-index.js";
import { rescue } from "./put-back.js";
import { gitFor, RefUpdate } from "./ref-update.js";
import { findRival, waitForRivals } from "./rival-commands.js";
import { rescueFolder, settleLanding, swapAreaOf } from "./settle.js";
import { indexChanges, prepareSwap, type PathUpdate } from "./swap-files.js";
import { lastVersion, oldFilesAreIntact, pruneFolders, swapIn, syncFolders } from "./swap.js";

/** How a checkout follows a commit. */
export interface CheckoutUpdates {
  updates: PathUpdate[];
  /** Every path that the commit relies on, as it was seen. If one has changed, nothing lands. */
  statuses: PathStatuses;
  /** Paths whose uncommitted content the plan overwrites, and of which a copy is therefore saved. */
  overwritten: Set<string>;
}

export interface Landing extends CheckoutUpdates {
  planId: string;
  /** The target as it was seen. If it has moved since, nothing lands. */
  from: TargetState;
  /** The commit to move to. To change only the files, give the target's own commit, or all zeros if it has none. */
  commit: string;
  /** The reflog's message. */
  reason: string;
  /** New objects, which must be on the disk before a ref depends on them. */
  objects: string[];
  /** It moves the source of a plan that has landed, or restores a snapshot, and so says nothing about how a plan ended. */
  movesSource?: boolean;
  /** The other plans whose commits it lands, and whether they still want that. */
  carries?: { planIds: string[]; areWilling: () => boolean };
  push?: { remote: string; expected: string | null };
}

interface LandingOptions {
  /** The descriptor of the repository's lock, which the caller holds. Every child inherits it. */
  lock: number;
  timeout: LockTimeout;
  warn: (message: string) => void;
}

type LandingOutcome =
  /** Record the result, then discard the journal. With `remoteOnly`, the local branch could not follow the push. */
  | { status: "landed"; journal: Journal; remoteOnly: boolean }
  /** The branch or a file changed in the meantime. Nothing was done. */
  | { status: "outdated" };

/** Moves the branch, the index and the files together. On any failure, all three are as they were. */
export async function landCommit(
  session: GitSession,
  landing: Landing,
  options: LandingOptions,
): Promise<LandingOutcome> {
  const { repository } = session;
  const journal = intentOf(repository, landing);
  const progress: Progress = { pushed: false };
  let failure: unknown;
  try {
    await writeJournal(repository, journal);
    progress.pushed = await pushFirst(session, landing, journal, options);
    if (progress.pushed || !landing.push) {
      progress.index = startIndex(repository, landing, journal, options.lock);
      await syncObjects(repository, objectsOf(landing));
      if (await attempt(session, landing, journal, progress, options))
        return { status: "landed", journal, remoteOnly: false };
    }
  } catch (error) {
    failure = error;
  }

  await Promise.all([progress.update?.close(), progress.index?.settled()]);
  const timeout = { ms: options.timeout.ms };
  const { landed, warnings } = await settleLanding(session, journal, { ...options, timeout }).catch((error) => {
    const cause = toMfcError(failure ?? error);
    const hint = `Part of the change may be in the checkout. Fix the cause, then run \`git mfc recover\`.`;
    const message = `${cause.message}; the landing could not be put back either: ${messageOf(error)}`;
    throw new MfcError("RECOVERY_NEEDED", message, { hint, cause });
  });
  warnings.forEach(options.warn);
  if (landed || progress.pushed) return { status: "landed", journal, remoteOnly: !landed };
  if (failure instanceof MfcError && failure.code === "REMOTE_UNREACHABLE") {
    await restartJournal(repository, journal);
    options.warn(
      `${journal.remote} may have accepted ${journal.newCommit}. The next mfc command asks it, and follows.`,
    );
  } else {
    discardJournal(repository, journal);
  }
  if (failure !== undefined) throw toMfcError(failure);
  return { status: "outdated" };
}

/**
 * Pushes after the journal is written, but before any of git's locks is taken, so that a slow network holds up no git
 * command.
 */
async function pushFirst(
  session: GitSession,
  landing: Landing,
  journal: Journal,
  { lock, timeout }: LandingOptions,
): Promise<boolean> {
  if (!landing.push) return false;
  const { checkout } = landing.from;
  const git = gitFor(session.repository, journal, lock);
  // What would keep the local branch from following must stop the push too.
  await waitForRivals(session, checkout?.root, timeout);
  if (checkout) {
    await takeIndexLock(checkout.gitDir, journal.planId, landingFolder(session.repository), timeout);
    releaseIndexLock(checkout.gitDir, journal.planId);
    if (!(await isUnchanged(session, checkout, session.objects.at(journal.oldCommit), landing.statuses))) return false;
  }
  if (!(await hasObjects(session, journal, objectsOf(landing)))) return false;
  const branch = { remote: landing.push.remote, ref: journal.ref };
  return push(git.with({ signal: timeout.signal }), branch, { ...landing.push, commit: landing.commit });
}

/** With `--dirty merge`, the index gets versions that the commit does not have. */
function objectsOf({ objects, updates }: Landing): string[] {
  return [...objects, ...updates.flatMap(({ index }) => (index && index.mode !== MODE.submodule ? index.id : []))];
}

interface Progress {
  update?: RefUpdate;
  index?: PrivateIndex;
  pushed: boolean;
}

function startIndex(
  repository: GitRepository,
  landing: Landing,
  journal: Journal,
  lock: number,
): PrivateIndex | undefined {
  const { checkout } = landing.from;
  if (!checkout) return undefined;
  const git = gitFor(repository, journal, lock);
  const index = new PrivateIndex({ ...checkout, git }, landingFolder(repository), repository.objectFormat);
  index.updateEarly(indexChanges(landing.updates, landing.statuses));
  return index;
}

async function attempt(
  session: GitSession,
  landing: Landing,
  journal: Journal,
  progress: Progress,
  { lock, timeout, warn }: LandingOptions,
): Promise<boolean> {
  const { repository, settings, objects } = session;
  const git = gitFor(repository, journal, lock);
  const folder = landingFolder(repository);
  const checkout: Checkout | null = landing.from.checkout && { ...landing.from.checkout, git };

  // The index first and the ref second, as `git commit` takes them.
  for (;;) {
    // Also wait before taking the lock, because the lock would break a `git stash` or `git rebase` between two of its
    // steps.
    await waitForRivals(session, checkout?.root, timeout);
    if (checkout) await takeIndexLock(checkout.gitDir, journal.planId, folder, timeout);
    if (!(await findRival(session, checkout?.root))) break;
    if (checkout) releaseIndexLock(checkout.gitDir, journal.planId);
  }
  if (!(await hasObjects(session, journal, objectsOf(landing)))) return false;
  progress.update = await RefUpdate.prepare(repository, journal, { git, reason: landing.reason, timeout });
  if (!progress.update) return false;

  let swap: (() => Promise<boolean>) | undefined;
  const { index } = progress;
  if (checkout && index && journal.checkout) {
    await refuseOperationInProgress(checkout, settings);
    if (!(await isUnchanged(session, checkout, objects.at(journal.oldCommit), landing.statuses))) return false;
    const area = swapAreaOf(repository, journal.checkout);
    if (path.dirname(area.folder) !== folder) writeNew(path.join(area.folder, ".gitignore"), "*\n");
    const staged = await prepareSwap(area, index, landing.updates, landing.statuses, await session.version());
    await saveStagedBlobs(git, folder, staged);
    journal.staged = staged;
    await writeJournal(repository, journal);
    swap = async (): Promise<boolean> => {
      if (!swapIn(area, staged)) return false;
      const written = staged.paths.filter(
        (file) => file.newIndex && file.newIndex.mode !== MODE.submodule && !file.skipWorktree,
      );
      await Promise.all([index.refresh(written.map((file) => file.path)), syncFolders(area, staged)]);
      await index.install();
      for (const [position, file] of staged.paths.entries()) {
        const old = landing.overwritten.has(file.path) ? lastVersion(area, file, position) : undefined;
        const saved = old && rescue(old, rescueFolder(repository, journal.planId), file.path);
        if (saved) warn(`The change replaces your uncommitted ${file.path}. A copy of it is in ${saved}.`);
      }
      return oldFilesAreIntact(area, staged);
    };
  }

  // Past this point an interruption no longer stops the landing: finishing is as quick as putting back.
  timeout.signal?.throwIfAborted();
  // This is asked only after the journal names the batch's plans. One that leaves or dies from now on finds the
  // journal, and waits for the landing to end.
  if (landing.carries && !landing.carries.areWilling()) return false;
  if (swap && !(await swap())) return false;

  // A command that has begun since can no longer take the locks, but may have read the state from before the landing.
  const uninterrupted = { ms: timeout.ms };
  await waitForRivals(session, checkout?.root, uninterrupted);
  if (!(await hasObjects(session, journal, objectsOf(landing)))) return false;
  if (!checkout && (await readTarget(repository, settings, landing.from.target)).checkout) return false;
  await progress.update.commit();
  await waitForRivals(session, checkout?.root, uninterrupted).catch(() => {});
  const back = { git, reason: "mfc: move back for a git switch", timeout: uninterrupted };
  if (!checkout && (await yieldToLateSwitch(session, landing.from.target, journal, back))) return false;
  if (journal.checkout && journal.staged) pruneFolders(swapAreaOf(repository, journal.checkout), journal.staged);
  // Where no ref moves, only the journal can say that the landing is complete and must not be put back.
  if (landing.commit === landing.from.head || /^0+$/.test(landing.commit))
    await writeJournal(repository, { ...journal, staged: undefined });
  if (checkout) releaseIndexLock(checkout.gitDir, journal.planId);
  return true;
}

function intentOf(
  repository: GitRepository,
  { planId, from, commit, push: pushing, movesSource, carries }: Landing,
): Journal {
  const relative = (absolute: string): string => path.relative(repository.commonDir, absolute);
  const stagingFor = (root: string): string =>
    fs.statSync(root).dev === fs.statSync(repository.stateDir).dev
      ? path.join(landingFolder(repository), "files")
      : path.join(root, `.mfc-landing-${planId}`);
  return {
    planId,
    ref: from.target.ref,
    oldCommit: from.head,
    newCommit: commit,
    gitDir: relative((from.checkout ?? repository).gitDir),
    checkout: from.checkout && {
      root: relative(from.checkout.root),
      staging: relative(stagingFor(from.checkout.root)),
    },
    remote: pushing?.remote,
    movesSource,
    carries: carries?.planIds,
  };
}
