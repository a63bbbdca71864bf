// The loop that generates a change, tries it, and has it repaired. Builds use it, and so do plans whose files have no
// content.
import type { TaskExecution } from "../model/build.js";
import type { Config } from "../model/config.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { EXIT_CODES, MfcError, toMfcError, type ErrorReport } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";
import { backOff, isRetryable } from "./retry.js";

/** One try at a task. `base` is the commit that its change was written for, and `commit` the one that holds it. */
export type Attempt = Pick<TaskExecution, "attempt" | "generatedCode" | "question" | "error" | "base" | "commit">;

/** What the loop needs from the build or the plan that it works for. */
interface RepairSteps<A extends Attempt> {
  config: Config;
  signal: AbortSignal | undefined;
  retries: number;
  /** Begins an attempt. The attempt then has a change, a question, an error or none of these. */
  begin(isFirst: boolean): Promise<A>;
  /** Adds the attempt's change to the work so far. Throws if it cannot. */
  apply(attempt: A): Promise<void>;
  /** Checks all the work, and lands it. Only the last task has this step. */
  land?(attempt: A): Promise<void>;
  /**
   * Called once an attempt has succeeded or failed. It is not called if applying or landing throws an error that is not
   * the change's fault.
   */
  ended?(attempt: A): Promise<void>;
  /** The changes that other tasks have made since this commit. */
  changesSince(base: string | null): Promise<FileChange[]>;
}

/**
 * Empty if the task is done. Otherwise it has the generator's question, or the last error once the retries are used up.
 */
type LoopResult = Pick<Attempt, "question" | "error">;

/** Makes attempts until one succeeds. If no other change could fix an error, that error is thrown. */
export async function repairUntilDone<A extends Attempt>(steps: RepairSteps<A>): Promise<LoopResult> {
  const failureOf = async (
    step: Promise<void> | undefined,
    isRepairable: typeof isRetryable,
  ): Promise<LoopResult["error"]> => {
    try {
      await step;
      return undefined;
    } catch (thrown) {
      const error = toMfcError(thrown, steps.signal);
      if (!isRepairable(error)) throw error;
      return error.report();
    }
  };
  for (let failures = 0, isFirst = true; ; isFirst = false) {
    const attempt = await steps.begin(isFirst);
    if (attempt.question !== undefined) return { question: attempt.question };
    attempt.error ??= await failureOf(steps.apply(attempt), isRetryable);
    // A conflict with the user's branch is for the user to resolve.
    attempt.error ??= await failureOf(steps.land?.(attempt), isCheckFailure);
    await steps.ended?.(attempt);
    const { error, base = null } = attempt;
    if (!error) return {};
    if (!isRetryable(error)) throw new MfcError(error.code, error.message, error);
    if (await hasLostRace(error, () => steps.changesSince(base))) continue;
    if ((failures += 1) > steps.retries) return { error };
    await backOff(steps.config, failures, steps.signal);
  }
}

/**
 * Whether a change did not apply because another task changed its file after it was written. That does not count as a
 * retry.
 */
async function hasLostRace({ code, problems }: ErrorReport, changes: () => Promise<FileChange[]>): Promise<boolean> {
  if (code !== "STALE_FILE" && EXIT_CODES[code] !== EXIT_CODES.NO_MATCH) return false;
  return (await changes()).some(({ path }) => code === "STALE_FILE" || problems?.some(({ file }) => file === path));
}
