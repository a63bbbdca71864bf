import type { BriefBuild, FeedEvent } from "../data/shapes.js";
import type { State } from "../parts/status.js";

/** A task that has used up its attempts also asks a question. Its build is shown as failed all the same. */
export function stateOfBuild({ status, question, error, undoneBy, isLeftOnBranch, commit }: BriefBuild): State {
  if (question !== undefined) return error && error.code !== "INTERRUPTED" ? "failed" : "question";
  if (status !== "completed") return status;
  return isLeftOnBranch ? "set_aside" : undoneBy ? "undone" : commit ? "landed" : "unchanged";
}

export const isRunning = ({ status }: BriefBuild): boolean => status === "running" || status === "pending";
/** A plan that completes may be a build's undo. */
export const isAboutBuild = ({ type }: FeedEvent): boolean => /^(build:|task:|plan:completed)/.test(type);

/** Whether it still has checkpoints, which can be built on or thrown away. */
export function isOpen({ status, isLeftOnBranch }: BriefBuild): boolean {
  return status !== "cancelled" && (status !== "completed" || isLeftOnBranch);
}
