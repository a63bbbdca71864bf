import path from "node:path";
import { lstat, readText } from "../../system/files.js";
import { Git } from "../exec/git.js";
import { commitOfPlan } from "../refs/history.js";
import { currentBranch, isAncestor, resolveCommit } from "../refs/refs.js";
import { type GitRepository, linkedGitFolders } from "../repository.js";
import type { GitSession } from "../session.js";
import { indexLockOwner, releaseIndexLock, takeIndexLock, type LockTimeout } from "./index-lock.js";
import { landingFolder, type Journal } from "./journal.js";
import { PrivateIndex } from "./private-index.js";
import { putBack, rescueUncommitted } from "./put-back.js";
import { gitFor, removeOwnRefLocks } from "./ref-update.js";
import { waitForRivals } from "./rival-commands.js";
import { restoreStagedBlobs } from "./objects.js";
import { SwapArea } from "./swap-files.js";
import { pruneFolders } from "./swap.js";

interface Settlement {
  landed: boolean;
  /** The plan's commit on the branch. It is not the journal's if the user has amended or rebased it since. */
  commit: string | undefined;
  warnings: string[];
}

export function swapAreaOf(repository: GitRepository, checkout: NonNullable<Journal["checkout"]>): SwapArea {
  const absolute = (relative: string): string => path.resolve(repository.commonDir, relative);
  return new SwapArea(absolute(checkout.root), absolute(checkout.staging), repository.objectFormat);
}

export function rescueFolder(repository: GitRepository, planId: string): string {
  return path.join(repository.stateDir, "rescued", planId);
}

/**
 * Leaves a journalled landing wholly done or wholly absent, and frees its locks. The same code serves a landing that
 * failed just now and one that was killed. It can be killed and run again; the caller discards the journal after it.
 */
export async function settleLanding(
  session: GitSession,
  journal: Journal,
  options: { lock: number; timeout: LockTimeout },
): Promise<Settlement> {
  const { repository, objects } = session;
  const { planId, staged } = journal;
  removeOwnRefLocks(repository, journal);
  const gitDir = path.resolve(repository.commonDir, journal.gitDir);
  const area = journal.checkout && swapAreaOf(repository, journal.checkout);
  const exists =
    lstat(gitDir) !== undefined && (!area || (!journal.checkout?.isLost && lstat(area.root) !== undefined));
  // Detached, so that Ctrl-C cannot stop the putting back half way.
  const git = (exists ? gitFor(repository, journal, options.lock) : repository.git).with({ detached: true });
  const commit = exists || journal.ref !== "HEAD" ? await commitOnBranch(git, journal) : undefined;
  const landed = commit !== undefined;

  const warnings: string[] = [];
  const rescued = rescueFolder(repository, planId);
  if (area && staged) await restoreStagedBlobs(git, landingFolder(repository));
  if (area && staged && exists && !landed) {
    const folder = landingFolder(repository);
    await waitForRivals(session, area.root, options.timeout);
    await takeIndexLock(gitDir, planId, folder, options.timeout);
    const head = objects.at(await resolveCommit(git, "HEAD"));
    const index = new PrivateIndex({ root: area.root, gitDir, git }, folder, repository.objectFormat);
    warnings.push(...(await putBack(area, staged, { head, index, rescueFolder: rescued })));
  } else if (area && staged) {
    if (exists) pruneFolders(area, staged);
    else if (!landed) warnings.push(lostCheckout(planId, area.root));
    warnings.push(...rescueUncommitted(area, staged, rescued));
  }
  releaseIndexLock(gitDir, planId);
  return { landed, commit, warnings };
}

function lostCheckout(planId: string, root: string): string {
  const cause = `${root} is no longer a worktree of this repository`;
  return `Landing ${planId} did not finish, but ${cause}, so nothing was put back there. If you moved it, see \`git status\` in it.`;
}

async function commitOnBranch(git: Git, { planId, ref, oldCommit, newCommit }: Journal): Promise<string | undefined> {
  const tip = await resolveCommit(git, ref);
  if (tip === null || tip === oldCommit) return undefined;
  if (await isAncestor(git, newCommit, tip)) return newCommit;
  const isKnown = oldCommit !== null && (await resolveCommit(git, oldCommit)) !== null;
  return commitOfPlan(git, isKnown ? `${oldCommit}..${tip}` : tip, planId);
}

/** Frees the locks of a landing whose journal cannot be read. The token in `index.lock` says where they are. */
export async function freeLocksWithoutJournal(repository: GitRepository): Promise<void> {
  const { commonDir } = repository;
  const linked = linkedGitFolders(repository);
  for (const gitDir of [commonDir, ...linked]) {
    const planId = indexLockOwner(gitDir);
    if (planId === undefined) continue;
    const git = repository.git.at({ cwd: gitDir, gitDir });
    const ref = (await currentBranch(repository, gitDir)) ?? "HEAD";
    // A ref's lock holds the commit that it was to get, and that commit names its plan.
    const held = readText(path.join(ref === "HEAD" ? gitDir : commonDir, `${ref}.lock`))?.trim();
    const commit = held ? await resolveCommit(git, held) : null;
    const newCommit = await commitOfPlan(git, commit && `${commit}^!`, planId);
    removeOwnRefLocks(repository, { planId, ref, gitDir, newCommit });
    releaseIndexLock(gitDir, planId);
  }
}
