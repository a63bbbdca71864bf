// Makes a removed worktree again, with its branch, its folder, its record, and the files that `remove` kept.

import path from "node:path";
import { required } from "../../base/collections.js";
import { tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { namedTarget } from "../../git/refs/branches.js";
import { readReflog, type ReflogEntry } from "../../git/refs/reflog.js";
import { freeBranchName, isAncestor, mergeBase, resolveCommit } from "../../git/refs/refs.js";
import { allCheckouts, chooseTarget, recordedRoot } from "../../git/refs/target.js";
import { linkedGitFolders, type Checkout } from "../../git/repository.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import { newId } from "../../store/ids.js";
import { dayFolders, keptFilesIn, type StoredSnapshot } from "../../store/snapshot-store.js";
import { adoptWorktreeId, knownWorktreeId } from "../../store/worktree-ids.js";
import { listFolder, lstat, realPath } from "../../system/plain-files.js";
import { addWorktree } from "../make-worktree.js";
import { namedCheckouts } from "../names.js";
import { creationOf, formerRecord, pruneRecords, saveRecord } from "../record.js";
import { bringBackFiles } from "../removal/keep-files.js";
import { destinationOf } from "../targets/lineage.js";
import { readOverview } from "../targets/overview.js";
import { recordTarget } from "../targets/route.js";

/**
 * Checks out the snapshot's commit, without its uncommitted files. If the branch's name or the folder is taken, it gets
 * a number.
 */
export async function remakeWorktree(
  context: Context,
  snapshot: StoredSnapshot,
  hasCommit: boolean,
  warn: (message: string) => void,
): Promise<{ checkout: Checkout; branch: string }> {
  const { repository, session } = context;
  await forgetDeletedFolder(context, snapshot);
  await pruneRecords(context);
  const overview = await readOverview(context);
  const former = formerRecord(repository, snapshot.worktree, snapshot.branch ?? undefined);
  // The recorded target may have been renamed, or may have landed.
  const recorded = former && (await destinationOf(context, overview, former)).target;
  const target =
    recorded !== undefined && overview.local.has(recorded)
      ? namedTarget(recorded)
      : await chooseTarget(repository, overview.configured ?? overview.defaultName);
  const targetTip = await tipOf(context, target);
  const head = (hasCommit ? snapshot.head : null) ?? targetTip;
  if (head === null)
    throw new MfcError("UNKNOWN_COMMIT", `${target.name} has no commit to make the worktree on.`, {
      hint: "Make a first commit.",
    });

  const name = snapshot.branch ?? path.basename(snapshot.path).replace(/[^\w-]+|^-/g, "_");
  const own = overview.records.find(({ branch, worktree }) => branch === name && worktree === snapshot.worktree);
  const left = overview.local.get(name);
  const isInUse = (await namedCheckouts(context)).some(({ branch }) => branch === name);
  // `git worktree remove` leaves the branch.
  const isLeft = left !== undefined && !isInUse && (own !== undefined || left.tip === head);
  const branch = isLeft ? name : await freeBranchName(repository.git, name);
  const tip = isLeft ? left.tip : head;
  if (!isLeft) {
    await remakeBranch(context, branch, tip, former?.removedReflog ?? []);
    const created = creationOf(await readReflog(repository, namedTarget(branch).ref));
    // Another branch that the worktree has been on must keep its record.
    const isOfOther = former?.branch !== undefined && former.branch !== name && overview.local.has(former.branch);
    const record = {
      ...former,
      removedReflog: undefined,
      id: former && own === undefined && !isOfOther ? former.id : newId(),
      branch,
      created,
      worktree: snapshot.worktree,
    };
    const forkPoint = former?.forkPoint;
    // The record does not fit a snapshot from before the branch's last landing or sync.
    const isAsRemoved = former?.removedReflog?.[0]?.commit === tip;
    if (forkPoint !== undefined && (isAsRemoved || (await isAncestor(repository.git, forkPoint, tip))))
      await saveRecord(repository, record);
    else
      await recordTarget(
        context,
        overview,
        record,
        target,
        (targetTip && (await mergeBase(repository.git, tip, targetTip))) ?? undefined,
      );
  }

  let root = snapshot.path;
  for (let number = 2; listFolder(root).length > 0 || lstat(root)?.isDirectory() === false; number += 1)
    root = `${snapshot.path}-${number}`;
  await addWorktree(context, target, { root, branch, tip, isInUsualPlace: false });
  const checkout = required(allCheckouts(repository, session.settings).find((one) => one.root === realPath(root)));
  adoptWorktreeId(checkout.gitDir, snapshot.worktree);
  const kept = dayFolders(repository.stateDir, snapshot.worktree)
    .map(keptFilesIn)
    .findLast((folder) => listFolder(folder).length > 0);
  if (kept !== undefined) {
    try {
      bringBackFiles(kept, root);
    } catch (error) {
      warn(`Not all of the kept files could be copied back from ${kept}: ${messageOf(error)}`);
    }
  }
  return { checkout, branch };
}

/** Makes the branch with the reflog that it had up to `tip`, as far as git still has those commits. */
async function remakeBranch(
  { repository }: Context,
  branch: string,
  tip: string,
  reflog: ReflogEntry[],
): Promise<void> {
  const git = repository.git.with({ hooks: true });
  const from = reflog.findIndex(({ commit }) => commit === tip);
  if (from === -1) {
    await git.text(["branch", "--create-reflog", "--no-track", "--", branch, tip]);
    return;
  }
  let previous = "";
  for (const { commit, time, message } of reflog.slice(from).toReversed()) {
    if ((await resolveCommit(git, commit)) === null) continue;
    const args = [
      "update-ref",
      "--create-reflog",
      "-m",
      message || "restored",
      namedTarget(branch).ref,
      commit,
      previous,
    ];
    await git.text(args, { env: { GIT_COMMITTER_DATE: `@${time} +0000` } });
    previous = commit;
  }
}

/** After `rm -rf`, git still lists the worktree, and would refuse both its branch and its folder. */
async function forgetDeletedFolder({ repository, session }: Context, { worktree }: StoredSnapshot): Promise<void> {
  const gitDir = linkedGitFolders(repository).find((folder) => knownWorktreeId(folder) === worktree);
  if (gitDir === undefined) return;
  const root = recordedRoot(repository, session.settings, gitDir);
  if (lstat(root)) {
    const hint = "Run `git worktree repair`, then try again.";
    throw new MfcError("CHECKOUT_UNAVAILABLE", `The worktree ${root} has lost its link to this repository.`, { hint });
  }
  await repository.git.text(["worktree", "remove", "--", root]);
}
