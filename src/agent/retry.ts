import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../model/config.js";
import { EXIT_CODES, MfcError, type ErrorCode, type ErrorReport } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";

const DEFAULT_RETRIES = 3;
const DEFAULT_BACKOFF_SECONDS = 0.5;
const DEFAULT_CONCURRENCY = 4;

/** Faults of the set-up, which look like faults of a change by their exit status. */
const HOPELESS: ErrorCode[] = [
  "GENERATOR_UNAVAILABLE",
  "SIGNING_FAILED",
  "ANALYSIS_FAILED",
  "NO_IDENTITY",
  "INVALID_CONFIG",
  "GIT_UNAVAILABLE",
];

/** Whether another change could do better. */
export function isRetryable({ code }: Pick<ErrorReport, "code">): boolean {
  return EXIT_CODES[code] <= 4 && !HOPELESS.includes(code);
}

export function retriesOf(config: Config, given?: number): number {
  return given ?? config.maxRetries ?? DEFAULT_RETRIES;
}

export function concurrencyOf(config: Config): number {
  return config.generator?.concurrency ?? DEFAULT_CONCURRENCY;
}

/** Waits before the next attempt, twice as long after each of the `failures`. */
export async function backOff(config: Config, failures: number, signal: AbortSignal | undefined): Promise<void> {
  const seconds = (config.generator?.backoffSeconds ?? DEFAULT_BACKOFF_SECONDS) * 2 ** Math.min(failures - 1, 7);
  await sleep(seconds * 1000, undefined, { signal });
}

export interface Attempted {
  /** Absent if the attempt succeeded. */
  error?: ErrorReport;
  /** What other work has changed since the commit that the attempt was written for. */
  changedSince?: () => Promise<FileChange[]>;
}

/** Whether a change did not fit because its file changed after it was written, which is nobody's mistake. */
async function hasLostRace({ code, problems }: ErrorReport, changedSince: Attempted["changedSince"]): Promise<boolean> {
  if (!changedSince || (code !== "STALE_FILE" && EXIT_CODES[code] !== EXIT_CODES.NO_MATCH)) return false;
  return (await changedSince()).some(
    ({ path }) => code === "STALE_FILE" || problems?.some(({ file }) => file === path),
  );
}

/**
 * The loop of generating, checking and repairing. Makes attempts until one succeeds, and gives `undefined`, or until
 * the retries are used up, and gives the last error. A lost race costs no retry. Throws an error that no retry can fix.
 */
export async function attemptUntilDone(
  { config, signal, retries }: { config: Config; signal: AbortSignal | undefined; retries: number },
  attempt: (isFirst: boolean) => Promise<Attempted>,
): Promise<ErrorReport | undefined> {
  for (let failures = 0, isFirst = true; ; isFirst = false) {
    const { error, changedSince } = await attempt(isFirst);
    if (!error) return undefined;
    if (!isRetryable(error)) throw new MfcError(error.code, error.message, error);
    if (await hasLostRace(error, changedSince)) continue;
    if ((failures += 1) > retries) return error;
    await backOff(config, failures, signal);
  }
}
