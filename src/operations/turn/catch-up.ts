// Before an agent is sent back, its worktree gets the target, so that it sees what mfc saw.

import path from "node:path";
import type { Context } from "../../engine/repo/context.js";
import type { Checkout } from "../../git/repository.js";
import type { SyncedWorktree } from "../../model/worktrees.js";
import { readHistory, sessionsInTurn } from "../../store/worktree-history.js";
import { syncWorktree } from "../../worktrees/sync/sync-worktree.js";
import { hasGoneOn, type Turn } from "./turn.js";

/** Gives `undefined` if nothing changed. Nothing does while any agent may be at work there. */
export async function catchUp(context: Context, turn: Turn, checkout: Checkout): Promise<SyncedWorktree | undefined> {
  const { records, options } = turn;
  const { session, subagent, runningSubagents = [] } = options;
  const isBusy = (): boolean =>
    hasGoneOn(turn) ||
    (subagent === undefined && runningSubagents.length > 0) ||
    sessionsInTurn(readHistory(context.repository.stateDir, checkout.gitDir)).some((one) => one.session !== session);
  let heldSince: number | undefined;
  const objection = (isLastCall: boolean): string | undefined => {
    // The next prompt is held first, so that it either waits for the files or is seen here.
    if (isLastCall && subagent === undefined && !isBusy()) {
      records.setEnding(true);
      heldSince = records.endingSince();
    }
    return isBusy() ? "An agent is at work there." : undefined;
  };
  try {
    const place = { checkout, name: path.basename(checkout.root) };
    const result = await syncWorktree(context, place, { marks: true, objection });
    return result.commit === undefined ? undefined : result;
  } finally {
    if (heldSince !== undefined && heldSince === records.endingSince()) records.setEnding(false);
  }
}
