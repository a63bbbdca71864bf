import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Context } from "../engine/repo/context.js";
import type { ErrorReport } from "../model/errors/error-report.js";
import { MfcError } from "../model/errors/errors.js";
import type { TurnOptions } from "../model/hooks.js";
import type { ApplyOptions } from "../model/options.js";
import type { ExecutionResult, QueuedResult } from "../model/results.js";
import { StaleWriteError } from "../model/stale.js";
import type { LandWorkOptions, UndoOptions } from "../model/work-options.js";
import { forkToOutlive } from "../system/process.js";

/** If this is its last argument, the program runs one `BackgroundJob`, which its parent process sends. */
export const AS_BACKGROUND_JOB = "--as-background-job";

/** A plan to run: a source's work, a logged plan or an undo. */
export type PlanJob =
  | { kind: "land"; source: string | undefined; options: LandWorkOptions }
  | { kind: "apply"; id: string; options: ApplyOptions }
  | { kind: "undo"; ids: string[]; options: UndoOptions };

/** The work of a background process, in the repository that holds the folder `cwd`. */
export type BackgroundJob = { cwd: string } & (
  PlanJob | { kind: "turn"; options: Omit<TurnOptions, "signal">; endedAt: number }
);

/** The only message that the background process sends to its parent. */
type JobAnswer<Result> = { warnings: string[] } & ({ result: Result } | JobFailure);
export type JobFailure = { error: ErrorReport; stale?: StaleWriteError["files"] };

/**
 * Runs `job` in a process that survives a closed terminal or a hook's time-out, and passes its result to `use`. The
 * process is told once `use` has returned, so it knows whether anyone got the result. The signal stops only the wait,
 * and not the job.
 */
export async function runInBackground<Result, Used>(
  { env, signal, emit }: Pick<Context, "env" | "signal" | "emit">,
  job: BackgroundJob,
  use: (result: Result) => Used,
): Promise<Used> {
  const child = forkToOutlive(fileURLToPath(new URL("./cli.cjs", import.meta.url)), [job.kind, AS_BACKGROUND_JOB], env);
  try {
    child.send(job, () => {});
    const ended = once(child, "disconnect", { signal }).then(() => []);
    const [answer] = (await Promise.race([once(child, "message"), ended])) as [JobAnswer<Result>?];
    if (!answer) {
      const hint = "The work is still in its worktree. `git mfc status` shows whether it has landed.";
      throw new MfcError("INTERRUPTED", "The process that was to land the work was killed.", { hint });
    }
    for (const message of answer.warnings) emit({ type: "warning", message });
    if ("stale" in answer && answer.stale) throw new StaleWriteError(answer.stale[0], answer.stale.slice(1));
    if ("error" in answer) throw new MfcError(answer.error.code, answer.error.message, answer.error);
    const used = use(answer.result);
    await new Promise((resolve) => child.send("heard", resolve));
    return used;
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}

/**
 * Resolves once the plan is logged as running and its source's files have been read, or with its result if it ends
 * sooner.
 */
export function startInBackground(context: Context, plan: PlanJob): Promise<QueuedResult | ExecutionResult> {
  const job = { ...plan, cwd: context.cwd, options: { ...plan.options, signal: undefined } };
  return runInBackground(context, job, (result: QueuedResult | ExecutionResult) => result);
}
