import { CheckLog } from "../../checks/check-log.js";
import { Runner } from "../../checks/runner.js";
import type { Target } from "../../git/refs/target.js";
import { withScratch } from "../../git/session.js";
import { MfcError } from "../../model/errors/errors.js";
import { STAGED_PREFIX } from "../../model/hooks.js";
import type { CheckResult } from "../../model/results.js";
import { newId } from "../../store/ids.js";
import type { ConfiguredContext } from "../repo/context.js";
import { claimPlan } from "./execution.js";

interface UnloggedRun<Result> {
  /** Absent if a check has failed. */
  result?: Result;
  error?: MfcError;
  checks: CheckResult[];
  warnings: string[];
}

/**
 * Runs checks that belong to no plan, such as those of the pre-commit hook. It takes a claim, so that recovery tidies
 * up if it is killed.
 */
export async function checkUnlogged<Result>(
  context: ConfiguredContext,
  target: Target,
  use: (runner: Runner) => Promise<Result>,
): Promise<UnloggedRun<Result>> {
  const planId = STAGED_PREFIX + newId();
  const claim = await claimPlan(context, planId);
  const report = new CheckLog(context.emit, planId);
  const session = withScratch(context.session, claim.scratch);
  const runner = new Runner({ context: { ...context, session }, planId, target, report }, { claim: claim.fd });
  let ending: Pick<UnloggedRun<Result>, "result" | "error">;
  try {
    ending = { result: await use(runner) };
  } catch (error) {
    if (!(error instanceof MfcError) || error.exitCode !== 1 || context.signal?.aborted) throw error;
    ending = { error };
  } finally {
    runner.release();
    await runner.unpin();
    claim.finish();
  }
  return { ...ending, checks: report.checks, warnings: report.warnings };
}
