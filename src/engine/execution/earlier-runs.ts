// What a plan's record carries over from one run to the next.
import { isDeepStrictEqual } from "node:util";
import type { LandOptions } from "../../model/options.js";
import type { PastRun, PlanLog } from "../../model/results.js";

const MOST_FAILURES = 10;

/** The options that another run should have too. Those that switch a safeguard off must be asked for each time. */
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

/** A warning for each check, and for a remote, that the last run had and this one lacks. */
export function droppedOptions(earlier: PlanLog | undefined, { checks = [], push }: LandOptions): string[] {
  const { checks: before = [], push: remote } = earlier?.options ?? {};
  const dropped = before.filter((check) => !checks.some((one) => isDeepStrictEqual(one, check)));
  return [
    ...dropped.map((check) => `--check ${JSON.stringify(typeof check === "string" ? check : check.run)}`),
    ...(remote !== undefined && push === undefined ? [`--push ${remote}`] : []),
  ].map((option) => `The plan's last run had ${option}, and this one does not.`);
}
