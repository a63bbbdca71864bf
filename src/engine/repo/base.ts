import type { CommitContext } from "../../checks/git-hooks.js";
import { isAncestor } from "../../git/refs/refs.js";
import { readIdleTarget, type Target, type TargetState } from "../../git/refs/target.js";
import { fetchTip, hasUnpushed } from "../../git/remote.js";
import { MfcError } from "../../model/errors/errors.js";
import type { PlanRequest } from "../input/request.js";

/** What a plan is prepared on: the target at one moment, and the commit to build on. */
export interface Base extends TargetState {
  /** The target's own commit, or one that is ahead of it, such as a remote's tip. */
  commit: string | null;
  /** The new commit's parent: `commit`, or the last of some commits on top of it that land too. */
  parent: string | null;
  /** The remote branch's commit, when pushing. */
  remoteTip: string | null;
  /** How many of the commits up to `parent` belong to this plan, so that `undo` takes them back too. */
  commitsBefore?: number;
  /** The branch that commit hooks are to see. Default: the target. */
  committedOn?: Target;
  /** The checkout whose dependencies suit the plan. Default: the target's. */
  dependenciesFrom?: TargetState;
  /** Present where the plan is made of the checkout's own uncommitted work. */
  ownWork?: TakenWork;
}

/** Uncommitted work that was taken from a checkout. */
export interface TakenWork {
  /** A commit that holds it. */
  snapshot: string;
  /** The paths at which that differs from the checkout's commit. */
  paths: string[];
  /**
   * Refuses if the work has been put aside since, as by `git stash`. The checkout would otherwise seem to revert it
   * after the landing.
   */
  assertStillThere?: () => Promise<void>;
}

/** Whose hooks run for a commit on `base`, and with whose dependencies. */
export function commitContextOf(base: Base): CommitContext {
  const supplied = { ...(base.dependenciesFrom ?? base), target: base.target };
  return { at: base, supplied, branch: base.committedOn ?? base.target };
}

export function baseAt(current: TargetState, remoteTip: string | null = null): Base {
  const commit = remoteTip ?? current.head;
  return { ...current, commit, parent: commit, remoteTip };
}

/**
 * The base is the target's tip, or with `--push` the remote's. `expected` overrides that with a commit that will be the
 * tip when the plan lands. Refuses a target that git is in the middle of working on.
 */
export async function readBase(
  { context, target, options: { push: remote }, buildsOn }: PlanRequest,
  expected?: string,
): Promise<Base> {
  const current = await readIdleTarget(context.repository, context.session.settings, target);
  const tipToBe = expected ?? current.head;
  if (buildsOn !== undefined && tipToBe !== null && (await isAncestor(context.repository.git, tipToBe, buildsOn)))
    return baseAt(current, buildsOn);
  if (expected !== undefined) return baseAt(current, expected);
  if (remote === undefined) return baseAt(current);
  const git = context.repository.git.with({ signal: context.signal });
  const tip = await fetchTip(git, { remote, ref: target.ref });
  if (!(await hasUnpushed(git, remote, current.head, tip))) return baseAt(current, tip);
  const message = `${target.name} has commits that ${remote} lacks, and --push would publish them too.`;
  throw new MfcError("UNPUSHED_COMMITS", message, {
    hint: "Push them yourself first. If the branch is protected, `git mfc land --pr` opens a pull request instead.",
  });
}
