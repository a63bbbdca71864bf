import path from "node:path";
import { isWithin } from "../base/paths.js";
import { targetAt, tipOf } from "../engine/repo/commits.js";
import type { Context } from "../engine/repo/context.js";
import { namedTarget } from "../git/refs/branches.js";
import { readReflog, type ReflogEntry } from "../git/refs/reflog.js";
import { resolveCommit } from "../git/refs/refs.js";
import {
  allCheckouts,
  branchTarget,
  chooseTarget,
  isDetached,
  readIdleTarget,
  readTarget,
  type TargetState,
} from "../git/refs/target.js";
import { seenFrom, type Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { realPath } from "../system/files.js";
import { readText } from "../system/plain-files.js";

/** Where the work to land comes from: a worktree, a branch or a commit. */
export interface Source extends TargetState {
  /** The name to show: the branch's name, the worktree's folder or the commit. */
  name: string;
  /** Identifies the source from one landing to the next. A commit has no key, since it never moves. */
  key: string | undefined;
  branch: string | undefined;
  /** Whether it is in a linked worktree, and not in the main checkout. */
  isLinked: boolean;
  /** The reflog of its branch. `headLog` is that of its worktree's HEAD. */
  reflog: ReflogEntry[];
  headLog: ReflogEntry[];
}

/**
 * The source in a checkout. It refuses one that is in the middle of a merge, a rebase or the like, unless `read` is
 * `readTarget`.
 */
export async function sourceIn(context: Context, checkout: Checkout, read = readIdleTarget): Promise<Source> {
  const there = seenFrom(context.repository, checkout);
  const rebased = ["rebase-merge", "rebase-apply"].map((folder) =>
    readText(path.join(checkout.gitDir, folder, "head-name"))?.trimEnd(),
  );
  const rebasedBranch = rebased.find((ref) => ref?.startsWith("refs/heads/"));
  const target = rebasedBranch === undefined ? await chooseTarget(there, undefined) : branchTarget(rebasedBranch);
  return sourceAt(context, { ...(await read(there, context.session.settings, target)), checkout });
}

/** A branch as a source, whatever state its worktree is in. */
export async function sourceOnBranch(context: Context, name: string): Promise<Source> {
  const target = namedTarget(name);
  const current = await readTarget(context.repository, context.session.settings, target).catch(() => undefined);
  return sourceAt(context, current ?? { target, head: await tipOf(context, target), checkout: null });
}

/** The same source as it stands now. */
export async function readAgain(context: Context, source: Source): Promise<Source> {
  if (source.key === undefined) return source;
  const there = seenFrom(context.repository, source.checkout);
  return sourceAt(context, await readIdleTarget(there, context.session.settings, source.target));
}

async function sourceAt({ repository }: Context, current: TargetState): Promise<Source> {
  const { target, checkout } = current;
  const isOnBranch = !checkout || !isDetached(target);
  const [reflog, headLog] = await Promise.all([
    isOnBranch ? readReflog(repository, target.ref) : [],
    checkout ? readReflog(repository, checkout) : [],
  ]);
  const facts = {
    ...current,
    isLinked: checkout !== null && checkout.gitDir !== repository.commonDir,
    reflog,
    headLog,
  };
  if (isOnBranch) return { ...facts, name: target.name, key: target.ref, branch: target.name };
  return {
    ...facts,
    name: path.basename(checkout.root),
    key: path.relative(repository.commonDir, checkout.gitDir),
    branch: undefined,
  };
}

/**
 * Reads `given` as a branch, as the folder of a worktree, or as a commit, in that order. The default is this worktree.
 */
export async function findSource(context: Context, given: string | undefined): Promise<Source> {
  const { repository, session, cwd } = context;
  const checkouts = allCheckouts(repository, session.settings);
  if (given === undefined || given === ".") {
    if (repository.checkout && !isWithin(repository.gitDir, repository.stateDir))
      return sourceIn(context, repository.checkout);
    throw new MfcError("USAGE", "There is no worktree of yours here to land.", {
      hint: "Name a branch, a worktree or a commit.",
    });
  }
  const ref = given.startsWith("refs/heads/") ? given : `refs/heads/${given}`;
  if ((await repository.git.attempt(["show-ref", "--quiet", "--verify", ref])).status === 0) {
    return sourceAt(context, await readIdleTarget(repository, session.settings, branchTarget(ref)));
  }
  const checkout = checkouts.find(({ root }) => root === realPath(path.resolve(cwd, given)));
  if (checkout) return sourceIn(context, checkout);
  const head = await resolveCommit(repository.git, given).catch(() => null);
  if (head !== null) {
    const unnamed = { key: undefined, branch: undefined, isLinked: false, reflog: [], headLog: [] };
    return { target: targetAt(head, given), head, checkout: null, name: given, ...unnamed };
  }
  const hint = "`git mfc status` lists the worktrees. To land only some files, use --only.";
  throw new MfcError("UNKNOWN_SOURCE", `${given} is not a branch, a worktree or a commit of this repository.`, {
    hint,
  });
}
