// What `status` last found in each worktree, so that `glance` can answer without asking git.

import type { Context } from "../../engine/repo/context.js";
import type { StatusOptions } from "../../model/work-options.js";
import type { StatusResult, WorktreeStatus } from "../../model/worktrees.js";
import { Cache } from "../../store/cache.js";
import { namedCheckouts } from "../../worktrees/names.js";
import { readWorktrees } from "../../worktrees/status/status.js";

/** What one run of `status` found in one worktree. */
export interface Look {
  /** When that run began. */
  at: string;
  branch: string | undefined;
  /** Absent for a target's own checkout, which `status` does not list. */
  found?: WorktreeStatus;
}

interface LastLooks {
  target?: string;
  /** By the worktree's path. */
  looks: Map<string, Look>;
}

const cacheOf = ({ repository }: Context): Cache<LastLooks> => new Cache(repository.stateDir, "last-looks", 1);

export function readLastLooks(context: Context): LastLooks {
  return cacheOf(context).read() ?? { looks: new Map() };
}

/** Calls `readWorktrees`, and caches the result for `glance`. */
export async function lookAtWorktrees(
  context: Context,
  options: StatusOptions,
): Promise<Pick<StatusResult, "target" | "worktrees">> {
  const { branch: otherTarget, diffOf } = options;
  if (otherTarget !== undefined) return readWorktrees(context, options);
  const at = new Date().toISOString();
  const checkouts = await namedCheckouts(context);
  const result = await readWorktrees(context, options);
  const earlier = readLastLooks(context).looks;
  const looks = new Map<string, Look>();
  for (const { checkout, branch } of checkouts) {
    const { root } = checkout;
    const known = earlier.get(root);
    // Reading all worktrees is slow, so another process may have cached a newer result for this one. Keep that.
    if ((diffOf ?? root) !== root || (known && known.at > at && known.at <= new Date().toISOString())) {
      if (known) looks.set(root, known);
      continue;
    }
    const found = result.worktrees.find(({ path }) => path === root);
    // Overlaps are found only when all worktrees are read, so keep the known ones while this worktree has work.
    const overlaps = diffOf === undefined ? found?.overlaps : found?.diff ? known?.found?.overlaps : undefined;
    looks.set(root, { at, branch, found: found && { ...found, overlaps, diff: undefined } });
  }
  cacheOf(context).write({ target: result.target, looks });
  return result;
}
