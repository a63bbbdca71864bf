// The one loop that generates a change, tries it and has it repaired, for builds and for plans with no content.
import type { TaskExecution } from "../model/build.js";
import type { Config } from "../model/config.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { EXIT_CODES, MfcError, toMfcError, type ErrorReport } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";
import { backOff, isRetryable } from "./retry.js";

/** One try at a task. `base` is the commit that its change was written for, and `commit` the one that holds it. */
export type Attempt = Pick<TaskExecution, "attempt" | "generatedCode" | "question" | "error" | "base" | "commit">;

/** What the loop needs from whoever keeps the work. */
export interface Job<A extends Attempt> {
  config: Config;
  signal: AbortSignal | undefined;
  retries: number;
  /** Begins an attempt. It comes back with a change, with none, with a question or with an error. */
  begin(isFirst: boolean): Promise<A>;
  /** Adds the attempt's change to the work, or throws why not. */
  apply(attempt: A): Promise<void>;
  /** Checks all the work, and lands it. Only the last job has this. */
  land?(attempt: A): Promise<void>;
  /** Called once an attempt has succeeded or failed, unless what stopped it is not the fault of its change. */
  ended?(attempt: A): Promise<void>;
  /** What other work has changed since this commit. */
  changesSince(base: string | null): Promise<FileChange[]>;
}

/** Empty if the job is done. Otherwise it has the generator's question, or the last error once the retries are used up. */
export type Ending = Pick<Attempt, "question" | "error">;

/** Makes attempts until one succeeds. Throws an error that no other change could fix. */
export async function repairUntilDone<A extends Attempt>(job: Job<A>): Promise<Ending> {
  const failureOf = async (
    step: Promise<void> | undefined,
    isRepairable: typeof isRetryable,
  ): Promise<Ending["error"]> => {
    try {
      await step;
      return undefined;
    } catch (thrown) {
      const error = toMfcError(thrown, job.signal);
      if (!isRepairable(error)) throw error;
      return error.report();
    }
  };
  for (let failures = 0, isFirst = true; ; isFirst = false) {
    const attempt = await job.begin(isFirst);
    if (attempt.question !== undefined) return { question: attempt.question };
    attempt.error ??= await failureOf(job.apply(attempt), isRetryable);
    // A conflict with the user's branch is for the user to resolve.
    attempt.error ??= await failureOf(job.land?.(attempt), isCheckFailure);
    await job.ended?.(attempt);
    const { error, base = null } = attempt;
    if (!error) return {};
    if (!isRetryable(error)) throw new MfcError(error.code, error.message, error);
    if (await hasLostRace(error, () => job.changesSince(base))) continue;
    if ((failures += 1) > job.retries) return { error };
    await backOff(job.config, failures, job.signal);
  }
}

/** Whether a change did not fit because its file changed after it was written. That is nobody's mistake, and costs no retry. */
async function hasLostRace({ code, problems }: ErrorReport, changes: () => Promise<FileChange[]>): Promise<boolean> {
  if (code !== "STALE_FILE" && EXIT_CODES[code] !== EXIT_CODES.NO_MATCH) return false;
  return (await changes()).some(({ path }) => code === "STALE_FILE" || problems?.some(({ file }) => file === path));
}
