import { landedAsPlan, type ReflogEntry } from "../../git/refs/reflog.js";
import type { Taken } from "../take.js";

const BY_SYNC = " by mfc sync";

/**
 * The reflog's message after `sync`. It begins like git's own entry, so that code which reads reflogs treats both
 * alike.
 */
export function syncMessage(how: "fast-forward" | "merge" | "rebase" | "move", target: string): string {
  const messages = {
    "fast-forward": `merge ${target}: Fast-forward`,
    merge: `merge ${target}: Merge made`,
    rebase: `rebase (pick): onto ${target}`,
    move: `rebase (finish): onto ${target}`,
  };
  return messages[how] + BY_SYNC;
}

const PROPOSED = "rebase (pick): proposed by mfc as plan ";

/**
 * The reflog's message when a source moves to the commit of its pull request. That commit is its own, and has not
 * landed.
 */
export function proposedMessage(planId: string): string {
  return PROPOSED + planId;
}

export function isProposal({ message }: ReflogEntry): boolean {
  return message.startsWith(PROPOSED);
}

/** Whether the worktree has no edits, and is at the commit where `start`, `land` or `sync` left it. */
export function isAsLeft({ source, route: { record }, work }: Taken): boolean {
  const last = source.headLog.find(
    (entry) => landedAsPlan(entry) !== undefined || entry.message.endsWith(BY_SYNC) || isProposal(entry),
  );
  const left = last?.commit ?? (record?.isStarted ? record.forkPoint : undefined);
  return work.paths.length === 0 && work.head === left;
}
