import type { PlanLog } from "./results.js";

/** For a plan that landed in a batch, and whose own commit no check ran on: the plan whose commit was checked. */
export function checkedWith({ planId, commit, queue }: PlanLog): string | undefined {
  const last = commit === undefined ? undefined : queue?.batch?.at(-1);
  return last === planId ? undefined : last;
}
