// What a plan's record carries over from one run to the next.
import { isDeepStrictEqual } from "node:util";
import type { LandOptions } from "../../model/options.js";
import type { Check } from "../../model/plan.js";
import type { PastRun, PlanLog } from "../../model/results.js";

const MOST_FAILURES = 10;

/** The options that are recorded for the plan's next run. Those that turn a safeguard off must be given each time. */
export function lastingOptions({ message, checks, push, dirty }: LandOptions): PlanLog["options"] {
  const isGiven = (message ?? push ?? dirty) !== undefined || checks?.length;
  return isGiven ? { message, checks, push, dirty } : undefined;
}

export function failuresOf(earlier: PlanLog | undefined): PastRun[] | undefined {
  if (!earlier?.error || earlier.dryRun) return earlier?.earlierFailures;
  const { executionCompletedAt: at = earlier.createdAt, branch, error, checks } = earlier;
  const failed = checks?.filter(({ status }) => status === "failed" || status === "timed_out");
  return [...(earlier.earlierFailures ?? []), { at, branch, error, checks: failed }].slice(-MOST_FAILURES);
}

/** A plan that runs again must pass the checks of its last run too. Only an empty list drops them. */
export function checksToRepeat({ options: earlier }: PlanLog, given: Check[] | undefined): Check[] | undefined {
  const kept = earlier?.checks?.filter((check) => !given?.some((one) => isDeepStrictEqual(one, check)));
  return !kept || given?.length === 0 ? given : [...kept, ...(given ?? [])];
}

export function droppedOptions(earlier: PlanLog | undefined, { push }: LandOptions): string[] {
  const remote = earlier?.options?.push;
  return remote !== undefined && push === undefined
    ? [`The plan's last run had --push ${remote}, and this one does not.`]
    : [];
}
