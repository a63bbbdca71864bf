import path from "node:path";
import { isWithin } from "../base/paths.js";
import { targetAt } from "../engine/repo/commits.js";
import { committedConfig, configure, readConfig, type Context } from "../engine/repo/context.js";
import { currentBranch, resolveCommit } from "../git/refs/refs.js";
import {
  allCheckouts,
  branchTarget,
  chooseTarget,
  isDetached,
  readIdleTarget,
  type Target,
  type TargetState,
} from "../git/refs/target.js";
import { seenFrom, type Checkout, type GitRepository } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { realPath } from "../system/files.js";

/** Where work to land is: in a worktree, on a branch, or in a commit. */
export interface Source extends TargetState {
  /** As it is shown: the branch's name, the worktree's folder or the commit. */
  name: string;
  /** Names the source from one landing to the next. A commit has none, since it never moves. */
  key: string | undefined;
}

export async function sourceIn({ repository, session }: Context, checkout: Checkout): Promise<Source> {
  const there = seenFrom(repository, checkout);
  return sourceAt(repository, await readIdleTarget(there, session.settings, await chooseTarget(there, undefined)));
}

export function sourceAt({ commonDir }: GitRepository, current: TargetState): Source {
  const { target, checkout } = current;
  if (!checkout || !isDetached(target)) return { ...current, name: target.name, key: target.ref };
  return { ...current, name: path.basename(checkout.root), key: path.relative(commonDir, checkout.gitDir) };
}

/** Reads `given` as a branch, as the folder of a worktree, or as a commit, in that order. Default: this worktree. */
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
    return sourceAt(repository, await readIdleTarget(repository, session.settings, branchTarget(ref)));
  }
  const checkout = checkouts.find(({ root }) => root === realPath(path.resolve(cwd, given)));
  if (checkout) return sourceIn(context, checkout);
  const head = await resolveCommit(repository.git, given).catch(() => null);
  if (head !== null) return { target: targetAt(head, given), head, checkout: null, name: given, key: undefined };
  const hint = "`git mfc status` lists the worktrees. To land only some files, use --only.";
  throw new MfcError("UNKNOWN_SOURCE", `${given} is no branch, worktree or commit of this repository.`, { hint });
}

export function mainCheckout({ repository, session }: Context): Checkout | null {
  return allCheckouts(repository, session.settings).find(({ gitDir }) => gitDir === repository.commonDir) ?? null;
}

/** Where work from any worktree lands: on `branch`, on that of the main worktree's .mfcrc, or on the main worktree's own. */
export async function usualTarget(context: Context, branch: string | undefined): Promise<Target> {
  const { repository } = context;
  const main = mainCheckout(context);
  const there = { ...seenFrom(repository, main), gitDir: repository.commonDir };
  if (branch !== undefined) return chooseTarget(repository, branch);
  const head = await currentBranch(repository, repository.commonDir);
  const config = main ? readConfig(main.root) : await committedConfig(context, head ?? "HEAD");
  const target = await chooseTarget(there, config?.branch);
  if (!isDetached(target) || repository.gitDir === repository.commonDir) return target;
  throw new MfcError("UNKNOWN_BRANCH", "The main worktree is on no branch, so there is none to land on.", {
    hint: "Name one with --branch.",
  });
}

/** With a source that is named, the branch that is checked out here takes the main worktree's place. */
export async function targetFor(context: Context, source: Source, branch: string | undefined): Promise<Target> {
  const { repository } = context;
  const target = await chooseTarget(repository, branch ?? (await configure(context)).config.branch);
  const usual = branch === undefined ? await usualTarget(context, undefined).catch(() => undefined) : undefined;
  if (source.target.ref !== usual?.ref || target.ref === usual.ref) return target;
  const hint = `To land this worktree on ${source.name}, name no source. If you mean it, add --branch ${target.name}.`;
  throw new MfcError("USAGE", `That would land ${source.name} on ${target.name}, and rewrite ${source.name}.`, {
    hint,
  });
}
