import { isHeldBack } from "../../../model/errors/codes.js";
import type { BriefPlan } from "../data/shapes.js";
import type { State } from "../parts/status.js";

export function stateOfPlan(plan: Omit<BriefPlan, "totalFiles">): State {
  const { status, dryRun, failureReason, undoneBy, fixedBy, commit, branch } = plan;
  if (undoneBy !== undefined) return "undone";
  if (fixedBy !== undefined) return "fixed";
  if (status === "completed" && plan.pullRequest) return "proposed";
  if (status === "completed") return buildOf(branch) ? status : commit ? "landed" : "unchanged";
  if (plan.error?.wasCancelled) return "cancelled";
  if (status === "planned" && dryRun) return failureReason === undefined ? "tried" : "tried_badly";
  return plan.error && isHeldBack(plan.error) ? "held" : status;
}

/** The build whose checkpoints this branch holds. */
export function buildOf(branch: string | undefined): string | undefined {
  return /^mfc\/([0-9a-z]{14})$/.exec(branch ?? "")?.[1];
}
