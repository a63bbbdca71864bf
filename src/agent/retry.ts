import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../model/config.js";
import { EXIT_CODES, type ErrorCode, type ErrorReport } from "../model/errors/errors.js";

const DEFAULT_RETRIES = 3;
const DEFAULT_BACKOFF_SECONDS = 0.5;
const DEFAULT_CONCURRENCY = 4;

/** No change can fix these errors, although they have the same exit statuses as errors in a change. */
const SETUP_ERRORS: ErrorCode[] = [
  "GENERATOR_UNAVAILABLE",
  "SIGNING_FAILED",
  "ANALYSIS_FAILED",
  "NO_IDENTITY",
  "INVALID_CONFIG",
  "GIT_UNAVAILABLE",
];

/** Whether another change could avoid this error. */
export function isRetryable({ code }: Pick<ErrorReport, "code">): boolean {
  return EXIT_CODES[code] <= 4 && !SETUP_ERRORS.includes(code);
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
