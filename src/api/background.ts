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

/** With this as its last argument, the program does one `BackgroundJob` that its parent sends. */
export const AS_BACKGROUND_JOB = "--as-background-job";

/** A plan to run: a source's work, a logged plan or an undo. */
export type PlanJob =
  | { kind: "land"; source: string | undefined; options: LandWorkOptions }
  | { kind: "apply"; id: string; options: ApplyOptions }
  | { kind: "undo"; ids: string[]; options: UndoOptions };

/** What a process of its own is to do, in the repository that holds the folder `cwd`. */
export type BackgroundJob = { cwd: string } & (
  PlanJob | { kind: "turn"; options: Omit<TurnOptions, "signal">; endedAt: number }
);

/** That process's one answer. */
export type JobAnswer<Result> = { warnings: string[] } & ({ result: Result } | JobFailure);
export type JobFailure = { error: ErrorReport; stale?: StaleWriteError["files"] };

/**
 * Gives `job` to a process that no terminal and no time-out can end, and hands its answer to `use`. The process learns
 * whether `use` got that far. The signal only ends the wait for the answer.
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

/** Ends once the plan is logged as running, and any work is taken. A plan that ends before that gives its result. */
export function startInBackground(context: Context, plan: PlanJob): Promise<QueuedResult | ExecutionResult> {
  const job = { ...plan, cwd: context.cwd, options: { ...plan.options, signal: undefined } };
  return runInBackground(context, job, (result: QueuedResult | ExecutionResult) => result);
}
