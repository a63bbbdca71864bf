// Separate from results.ts because the page loads this file, and must not load zod.
import type { PlanLog } from "../results.js";

const LONGEST_TITLE = 300;

export const messageOfPlan = ({ options, planContent }: PlanLog): string | undefined =>
  options?.message ?? planContent.message;

/** The first line of a plan's message, or else its feature. */
export function titleOf({ message, featureId }: { message?: string; featureId: string }): string {
  return message?.trim().split(/\r?\n/, 1)[0]?.slice(0, LONGEST_TITLE) || featureId;
}

export const titleOfPlan = (plan: PlanLog): string => titleOf({ ...plan, message: messageOfPlan(plan) });
