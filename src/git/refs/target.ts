import fs from "node:fs";
import path from "node:path";
import { MfcError } from "../../model/errors/errors.js";
import { nearestWord } from "../../model/errors/validate.js";
import { ifPresent, lstat, readText, sameInode, tolerate } from "../../system/files.js";
import { currentBranch, resolveCommit, resolveRef } from "./refs.js";
import { checkoutAt, type Checkout, type GitRepository, linkedGitFolders } from "../repository.js";
import type { GitSettings } from "../settings.js";

/** Where a plan lands: a branch, or a detached HEAD. */
export interface Target {
  ref: string;
  name: string;
}

/** A target as it stands at one moment. */
export interface TargetState {
  target: Target;
  /** `null` on a branch with no commit yet. */
  head: string | null;
  /** The checkout that has the target, if any does. */
  checkout: Checkout | null;
}

const DETACHED: Target = { ref: "HEAD", name: "HEAD" };
const HEADS = "refs/heads/";

export function branchTarget(ref: string): Target {
  return { ref, name: ref.slice(HEADS.length) };
}

export function isDetached(target: Target): boolean {
  return target.ref === DETACHED.ref;
}

export async function chooseTarget(repository: GitRepository, name: string | undefined): Promise<Target> {
  const current = await currentBranch(repository, repository.gitDir);
  if (name === undefined || name === "HEAD") return current === null ? DETACHED : branchTarget(current);
  const ref = name.startsWith(HEADS) ? name : HEADS + name;
  if (ref === current) return branchTarget(ref);
  const listed = await repository.git.text(["for-each-ref", "--format=%(refname) %(symref)", HEADS]);
  const branches = listed.split("\n").map((line) => line.split(" "));
  const found = branches.find(([refname]) => refname === ref);
  if (found) return branchTarget(found[1] || ref);
  const names = branches.map(([refname = ""]) => refname.slice(HEADS.length));
  const near = nearestWord(name, names);
  const hint = near ? `Did you mean ${near}?` : "Create it with `git branch`, or name an existing branch.";
  throw new MfcError("UNKNOWN_BRANCH", `There is no branch named ${name}.`, { hint });
}

/** Finds the target's commit and its checkout. */
export async function readTarget(
  repository: GitRepository,
  settings: GitSettings,
  target: Target,
): Promise<TargetState> {
  const [head, checkout] = await Promise.all([
    resolveRef(repository, target.ref),
    checkoutHolding(repository, settings, target),
  ]);
  return { target, head, checkout };
}

/** Like `readTarget`, but refuses a target that git is in the middle of working on. */
export async function readIdleTarget(
  repository: GitRepository,
  settings: GitSettings,
  target: Target,
): Promise<TargetState> {
  for (const folder of gitFolders(repository, settings)) refuseRebasedOrBisected(folder, target);
  const current = await readTarget(repository, settings, target);
  if (current.checkout) await refuseOperationInProgress(current.checkout, settings);
  return current;
}

/** The git folder of every checkout. */
function gitFolders(repository: GitRepository, settings: GitSettings): string[] {
  const { commonDir, gitDir, checkout } = repository;
  const linked = linkedGitFolders(repository);
  const folders = new Set([
    ...(settings.isOn("core.bare") ? [] : [commonDir]),
    ...linked,
    ...(checkout ? [gitDir] : []),
  ]);
  return [...folders].filter((folder) => lstat(path.join(folder, "HEAD")));
}

async function checkoutHolding(
  repository: GitRepository,
  settings: GitSettings,
  target: Target,
): Promise<Checkout | null> {
  const branchAt = (folder: string): Promise<string | null> => currentBranch(repository, folder);
  if (isDetached(target)) {
    if ((await branchAt(repository.gitDir)) === null) return repository.checkout;
    const hint = "Run the command again to land on that branch.";
    throw new MfcError("BRANCH_MOVED", "HEAD was detached when the landing began, and is now on a branch.", { hint });
  }

  const folders = gitFolders(repository, settings);
  const branches = await Promise.all(folders.map(branchAt));
  const holders = folders.filter((_, index) => branches[index] === target.ref);
  const checkouts = holders.flatMap((folder) => checkoutOf(repository, settings, folder, target) ?? []);
  if (checkouts.length <= 1) return checkouts[0] ?? null;
  const places = checkouts.map((checkout) => checkout.root).join(" and ");
  const hint = "Switch all but one of them to another branch.";
  throw new MfcError("CHECKOUT_UNAVAILABLE", `${target.name} is checked out more than once: in ${places}.`, { hint });
}

function checkoutOf(repository: GitRepository, settings: GitSettings, gitDir: string, target: Target): Checkout | null {
  if (gitDir === repository.gitDir) return repository.checkout;
  // With extensions.worktreeConfig, only the main folder's own file says that it is bare.
  const own = gitDir === repository.commonDir ? readText(path.join(gitDir, "config.worktree")) : undefined;
  if (/^\s*bare\s*=\s*true/m.test(own ?? "")) return null;
  const root = recordedRoot(repository, settings, gitDir);
  if (belongsTo(root, gitDir)) return checkoutAt(repository.git, fs.realpathSync(root), gitDir);
  throw new MfcError("CHECKOUT_UNAVAILABLE", `${target.name} is checked out in a worktree that is not at ${root}.`, {
    hint: "Run mfc from that worktree. If it was moved, run `git worktree repair`; if deleted, `git worktree prune`.",
  });
}

/** Where git believes the checkout of a git folder to be. */
export function recordedRoot({ commonDir }: GitRepository, settings: GitSettings, gitDir: string): string {
  if (gitDir !== commonDir) {
    return path.dirname(path.resolve(gitDir, readText(path.join(gitDir, "gitdir"))?.trimEnd() ?? ".git"));
  }
  return path.resolve(gitDir, settings.get("core.worktree") ?? (path.basename(gitDir) === ".git" ? ".." : "."));
}

/**
 * Whether the checkout at `root` uses `gitDir`. Git's record of the path may be out of date, and another repository may
 * be there now.
 */
export function belongsTo(root: string, gitDir: string): boolean {
  const dotGit = path.join(root, ".git");
  const pointer = tolerate(["EISDIR"], () => readText(dotGit));
  const named = pointer === undefined ? dotGit : path.resolve(root, pointer.replace(/^gitdir: /, "").trimEnd());
  return ifPresent(() => sameInode(fs.statSync(named), fs.statSync(gitDir))) ?? false;
}

function inProgress(operation: string, where: string): MfcError {
  const hint =
    operation === "bisect"
      ? "End it with `git bisect reset`, then try again."
      : `Finish it with \`git ${operation} --continue\` or drop it with \`git ${operation} --abort\`, then try again.`;
  return new MfcError("OPERATION_IN_PROGRESS", `A git ${operation} is in progress ${where}.`, { hint });
}

/** A rebase or a bisect detaches HEAD, but will come back to the branch it started from. */
function refuseRebasedOrBisected(gitDir: string, target: Target): void {
  const says = (file: string): string[] => readText(path.join(gitDir, file))?.split("\n") ?? [];
  const rebasing = ["rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"].flatMap(says);
  if (rebasing.includes(target.ref)) throw inProgress("rebase", `on ${target.name}`);
  if (says("BISECT_START").includes(target.name)) throw inProgress("bisect", `on ${target.name}`);
}

const OPERATION_MARKS: [file: string, operation: string][] = [
  ["rebase-merge", "rebase"],
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["sequencer/todo", "cherry-pick"],
  ["BISECT_START", "bisect"],
];

export async function refuseOperationInProgress(checkout: Checkout, settings: GitSettings): Promise<void> {
  for (const [mark, operation] of OPERATION_MARKS) {
    const isRef = settings.usesReftable && (mark === "CHERRY_PICK_HEAD" || mark === "REVERT_HEAD");
    const present = isRef ? await resolveCommit(checkout.git, mark) : lstat(path.join(checkout.gitDir, mark));
    if (present) throw inProgress(operation, `in ${checkout.root}`);
  }
}

/** Every checkout that is where git believes it to be. The main one comes first. */
export function allCheckouts(repository: GitRepository, settings: GitSettings): Checkout[] {
  return gitFolders(repository, settings).flatMap((gitDir) => {
    if (gitDir === repository.gitDir) return repository.checkout ?? [];
    const root = recordedRoot(repository, settings, gitDir);
    return belongsTo(root, gitDir) ? checkoutAt(repository.git, fs.realpathSync(root), gitDir) : [];
  });
}
