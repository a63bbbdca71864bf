import type { BriefPlan, Plan } from "../data/shapes.js";
import type { State } from "../parts/status.js";

/** The first line of the plan's message, or else its feature. */
export function titleOf({ message, featureId }: { message?: string; featureId: string }): string {
  return message?.trim().split(/\r?\n/, 1)[0]?.slice(0, 300) || featureId;
}

export const messageOf = ({ options, planContent }: Plan): string | undefined =>
  options?.message ?? planContent.message;
export const titleOfPlan = (plan: Plan): string => titleOf({ featureId: plan.featureId, message: messageOf(plan) });

export function stateOfPlan({ status, dryRun, failureReason, undoneBy }: Omit<BriefPlan, "totalFiles">): State {
  if (undoneBy !== undefined) return "undone";
  if (status !== "planned" || !dryRun) return status;
  return failureReason === undefined ? "tried" : "tried_badly";
}

/** The build whose checkpoints this branch holds. */
export function buildOf(branch: string | undefined): string | undefined {
  return /^mfc\/([0-9a-z]{14})$/.exec(branch ?? "")?.[1];
}
