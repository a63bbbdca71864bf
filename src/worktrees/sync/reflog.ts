import { landedAsPlan, type ReflogEntry } from "../../git/refs/reflog.js";
import type { Taken } from "../take.js";

const BY_SYNC = " by mfc sync";

/** What the reflog says after `sync`. It begins as git's own entry would, and so is read as that would be. */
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

/** What it says when a source moves to the commit of its pull request. That commit is its own, and has not landed. */
export function proposedMessage(planId: string): string {
  return PROPOSED + planId;
}

export function isProposal({ message }: ReflogEntry): boolean {
  return message.startsWith(PROPOSED);
}

/** Whether the worktree has no edit, and stands where `start`, `land` or `sync` left it. */
export function isAsLeft({ source, route: { record }, work }: Taken): boolean {
  const last = source.headLog.find(
    (entry) => landedAsPlan(entry) !== undefined || entry.message.endsWith(BY_SYNC) || isProposal(entry),
  );
  const left = last?.commit ?? (record?.isStarted ? record.forkPoint : undefined);
  return work.paths.length === 0 && work.head === left;
}
