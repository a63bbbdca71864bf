import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ifPresent, lstat } from "../../system/files.js";
import type { ProcessResult } from "../../system/process.js";
import { Git, gitFailure } from "../exec/git.js";
import { lockedBy } from "../landing/index-lock.js";
import { looseHead, looseTip } from "./loose-refs.js";
import { freeLocksOfKilledWrites, writingRef } from "./ref-writes.js";
import type { Checkout, GitRepository } from "../repository.js";

/** How long to wait for the reftable's lock, depending on whether a git command or another plan's landing holds it. */
const TABLE_WAIT_MS = { git: 2000, landing: 120_000 };

export function resolveCommit(git: Git, revision: string): Promise<string | null> {
  return git.lookup(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`]);
}

export function resolveTree(git: Git, revision: string): Promise<string | null> {
  return git.lookup(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{tree}`]);
}

/** The commit of a branch, given by its full name, or of HEAD. */
export async function resolveRef({ commonDir, git }: GitRepository, ref: string): Promise<string | null> {
  return looseTip(commonDir, ref) ?? resolveCommit(git, ref);
}

/** The full name of the branch that a git folder's HEAD is on; `null` when it is detached. */
export async function currentBranch({ commonDir, git }: GitRepository, gitDir: string): Promise<string | null> {
  const branch = looseHead(commonDir, gitDir);
  return branch === undefined ? git.at({ cwd: commonDir, gitDir }).lookup(["symbolic-ref", "--quiet", "HEAD"]) : branch;
}

/** False, too, when either commit is unknown. */
export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  if (ancestor === descendant) return true;
  return (await git.attempt(["merge-base", "--is-ancestor", ancestor, descendant])).status === 0;
}

/** `null`, too, when either commit is unknown. */
export async function mergeBase(git: Git, a: string, b: string): Promise<string | null> {
  const { status, stdout } = await git.attempt(["merge-base", a, b]);
  return status === 0 ? stdout.toString().trim() : null;
}

/** Sets a ref of mfc's own; `null` removes it. A reftable has one lock for all refs, which a landing holds throughout. */
export async function writeRef(
  repository: GitRepository,
  ref: string,
  commit: string | null,
  given: Git = repository.git,
): Promise<void> {
  const args = ["update-ref", ...(commit === null ? ["-d", ref] : [ref, commit])];
  const attempt = (git: Git): Promise<ProcessResult> => git.attempt(args, { env: { LC_ALL: "C" } });
  const started = performance.now();
  for (let quietSince = started; ; await sleep(20)) {
    const result = await writingRef(repository, ref, attempt, given.with({ detached: true }));
    if (result.status === 0) return;
    if (!result.stderr.includes("cannot lock references")) throw gitFailure(args, result);
    await freeLocksOfKilledWrites(repository);
    const now = performance.now();
    if (lstat(path.join(repository.stateDir, "landing"))) quietSince = now;
    if (now - quietSince > TABLE_WAIT_MS.git || now - started > TABLE_WAIT_MS.landing) {
      throw lockedBy(path.join(repository.commonDir, "reftable/tables.list.lock"));
    }
  }
}

export async function setOrigHead(repository: GitRepository, { git, gitDir }: Checkout, commit: string): Promise<void> {
  const file = path.relative(repository.commonDir, path.join(gitDir, "ORIG_HEAD"));
  await writingRef(repository, file, (one) => one.attempt(["update-ref", "--no-deref", "ORIG_HEAD", commit]), git);
}

/** `wanted`, with a number added if a branch has that name. */
export async function freeBranchName(git: Git, wanted: string): Promise<string> {
  for (let number = 1; ; number += 1) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    if ((await resolveCommit(git, `refs/heads/${name}`)) === null) return name;
  }
}

function planRef(planId: string): string {
  return `refs/mfc/${planId}`;
}

/** Points the plan's own ref at `commit`, so that `git gc` leaves it alone while the checks run. */
export async function pinCommit(repository: GitRepository, git: Git, planId: string, commit: string): Promise<void> {
  await writeRef(repository, planRef(planId), commit, git);
}

export async function unpinCommit(repository: GitRepository, planId: string): Promise<void> {
  const loose = path.join(repository.commonDir, planRef(planId));
  ifPresent(() => fs.unlinkSync(`${loose}.lock`));
  // Removing the file saves starting git, unless a `git gc` has packed the ref meanwhile.
  const wasLoose = ifPresent(() => (fs.unlinkSync(loose), true));
  if (wasLoose && !mayBePacked(repository, planRef(planId))) return;
  if (!wasLoose && (await repository.git.lookup(["rev-parse", "--quiet", "--verify", planRef(planId)])) === null)
    return;
  await writeRef(repository, planRef(planId), null);
}

function mayBePacked({ commonDir }: GitRepository, ref: string): boolean {
  const packed = path.join(commonDir, "packed-refs");
  return lstat(`${packed}.lock`) !== undefined || (ifPresent(() => fs.readFileSync(packed).includes(ref)) ?? false);
}

export async function pinnedPlans(git: Git): Promise<string[]> {
  const names = await git.text(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/mfc/"]);
  return names.split("\n").filter((name) => name !== "");
}
