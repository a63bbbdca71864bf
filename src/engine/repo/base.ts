import { readIdleTarget, type TargetState } from "../../git/refs/target.js";
import { fetchTip, hasUnpushed } from "../../git/remote.js";
import { MfcError } from "../../model/errors/errors.js";
import type { PlanRequest } from "../input/request.js";

/** What a plan is prepared on: the target at one moment, and the commit that is to be the parent. */
export interface Base extends TargetState {
  /** The target's own commit, or one that is ahead of it, such as a remote's tip. */
  commit: string | null;
  /** What the checks compare the result with: `commit`, unless the commits up to that have not been checked. */
  lastChecked: string | null;
  /** The remote branch's commit, when pushing. */
  remoteTip: string | null;
}

export function baseAt(current: TargetState, remoteTip: string | null = null): Base {
  const commit = remoteTip ?? current.head;
  return { ...current, commit, lastChecked: commit, remoteTip };
}

/** The target's tip, or with `--push` the remote's. Refuses a target that git is in the middle of working on. */
export async function readBase({ context, target, options: { push: remote } }: PlanRequest): Promise<Base> {
  const current = await readIdleTarget(context.repository, context.session.settings, target);
  if (remote === undefined) return baseAt(current);
  const git = context.repository.git.with({ signal: context.signal });
  const tip = await fetchTip(git, { remote, ref: target.ref });
  if (!(await hasUnpushed(git, remote, current.head, tip))) return baseAt(current, tip);
  const message = `${target.name} has commits that ${remote} lacks, and --push would publish them too.`;
  throw new MfcError("UNPUSHED_COMMITS", message, { hint: "Push them yourself first, or land without --push." });
}
