import type { CheckResult } from "../../model/results.js";
import { Cache } from "../../store/cache.js";
import type { Context } from "../repo/context.js";

/**
 * The time assumed for checks that have not passed before. Their run is then restarted only in its first few seconds.
 */
const UNKNOWN_MS = 10_000;
const MOST_REMEMBERED = 20;

function cacheOf({ repository }: Context): Cache<[batchKey: string, ms: number][]> {
  return new Cache(repository.stateDir, "run-times", 1);
}

/** How long the checks of a batch took when they last passed. */
export function expectedRunMs(context: Context, batchKey: string | undefined): number {
  return new Map(cacheOf(context).read()).get(batchKey ?? "") ?? UNKNOWN_MS;
}

/**
 * An estimate to show to the user. The same checks have another key in another environment, so it falls back on the
 * latest run of any checks.
 */
export function lastRunMs(context: Context, batchKey: string | undefined): number | undefined {
  const times = cacheOf(context).read() ?? [];
  return new Map(times).get(batchKey ?? "") ?? times.at(-1)?.[1];
}

export function noteRunTime(context: Context, batchKey: string | undefined, checks: CheckResult[]): void {
  if (batchKey === undefined || checks.some(({ remembered }) => remembered)) return;
  const others = (cacheOf(context).read() ?? []).filter(([key]) => key !== batchKey).slice(-MOST_REMEMBERED);
  cacheOf(context).write([...others, [batchKey, checks.reduce((sum, { durationMs }) => sum + durationMs, 0)]]);
}
