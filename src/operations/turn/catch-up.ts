// Before an agent is sent back to fix a failure, its worktree is synced, so that it has the files that were checked.

import path from "node:path";
import type { Context } from "../../engine/repo/context.js";
import type { Checkout } from "../../git/repository.js";
import type { SyncedWorktree } from "../../model/worktrees.js";
import { readHistory, sessionsInTurn } from "../../store/worktree-history.js";
import { syncWorktree } from "../../worktrees/sync/sync-worktree.js";
import { hasNewPrompt, type Turn } from "./turn.js";

/** Returns `undefined` if nothing changed. A worktree in which any agent may be working is left alone. */
export async function catchUp(context: Context, turn: Turn, checkout: Checkout): Promise<SyncedWorktree | undefined> {
  const { records, options } = turn;
  const { session, subagent, runningSubagents = [] } = options;
  const isBusy = (): boolean =>
    hasNewPrompt(turn) ||
    (subagent === undefined && runningSubagents.length > 0) ||
    sessionsInTurn(readHistory(context.repository.stateDir, checkout.gitDir)).some((one) => one.session !== session);
  let heldSince: number | undefined;
  const objection = (isLastCall: boolean): string | undefined => {
    // Block the next prompt before the last test. A prompt then either waits for the sync, or is seen by that test.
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
