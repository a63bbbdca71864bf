import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Context } from "../engine/repo/context.js";
import type { ErrorReport } from "../model/errors/error-report.js";
import { MfcError } from "../model/errors/errors.js";
import type { TurnOptions } from "../model/hooks.js";
import type { ExecutionResult, QueuedResult } from "../model/results.js";
import type { LandWorkOptions } from "../model/work-options.js";
import { forkToOutlive } from "../system/process.js";

/** With this as its last argument, the program does one `BackgroundJob` that its parent sends. */
export const AS_BACKGROUND_JOB = "--as-background-job";

/** What a process of its own is to do, in the repository that holds the folder `cwd`. */
export type BackgroundJob = { cwd: string } & (
  | { kind: "land"; source: string | undefined; options: Omit<LandWorkOptions, "signal"> }
  | { kind: "turn"; options: Omit<TurnOptions, "signal">; endedAt: number }
);

/** That process's one answer. */
export type JobAnswer<Result> = { warnings: string[] } & ({ result: Result } | { error: ErrorReport });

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
    if ("error" in answer) throw new MfcError(answer.error.code, answer.error.message, answer.error);
    const used = use(answer.result);
    await new Promise((resolve) => child.send("heard", resolve));
    return used;
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}

/** Ends once the work is taken and has its place in the queue. A landing that ends before that gives its result. */
export function landInBackground(
  context: Context,
  source: string | undefined,
  { signal: _signal, ...options }: LandWorkOptions,
): Promise<QueuedResult | ExecutionResult> {
  const job = { kind: "land" as const, cwd: context.cwd, source, options };
  return runInBackground(context, job, (result: QueuedResult | ExecutionResult) => result);
}
