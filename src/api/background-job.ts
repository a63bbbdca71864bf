// The process that `runInBackground` starts.
import { once } from "node:events";
import { generateAndLand } from "../agent/plan-writer.js";
import { applyLogged } from "../engine/apply.js";
import { makeRequest } from "../engine/input/make-request.js";
import { withContext, type Context } from "../engine/repo/context.js";
import { toMfcError } from "../model/errors/errors.js";
import type { MfcEvent } from "../model/events.js";
import type { ExecutionResult, QueuedResult } from "../model/results.js";
import { StaleWriteError } from "../model/stale.js";
import { endTurn } from "../operations/turn/end-turn.js";
import { undo } from "../operations/undo/undo.js";
import { beginBackgroundLanding } from "../store/background-landings.js";
import { TurnRecords } from "../store/turn-records.js";
import { landWork } from "../worktrees/land.js";
import { findSource } from "../worktrees/source.js";
import type { BackgroundJob, JobFailure, PlanJob } from "./background.js";
import { Listeners } from "./listeners.js";
import { openForOperations } from "./repository.js";

/** Runs the job that the parent process sends. The job continues even if the parent exits. */
export async function doBackgroundJob(signal: AbortSignal): Promise<void> {
  const [job] = (await once(process, "message")) as [BackgroundJob];
  const listeners = new Listeners();
  const warnings: string[] = [];
  listeners.add("warning", ({ message }: MfcEvent<"warning">) => void warnings.push(message));
  const parentHasResult = Promise.race([
    once(process, "message").then(() => true),
    once(process, "disconnect").then(() => false),
  ]);
  let hasAnswered = false;
  const answer = (ending: { result: unknown } | JobFailure): void => {
    if (!hasAnswered && process.connected) process.send?.({ ...ending, warnings }, undefined, undefined, () => {});
    hasAnswered = true;
  };

  try {
    await withContext(await openForOperations(job.cwd, listeners), signal, async (context) => {
      if (job.kind !== "turn")
        return answer({ result: await runForWaiters(context, job, listeners, (result) => answer({ result })) });
      const result = await endTurn(context, job.options, job.endedAt);
      answer({ result });
      if (!(await parentHasResult))
        new TurnRecords(context.repository.stateDir, job.options.session).keepUntold(result);
    });
  } catch (error) {
    answer({ error: toMfcError(error).report(), ...(error instanceof StaleWriteError && { stale: error.files }) });
  }
}

async function run(context: Context, job: PlanJob): Promise<ExecutionResult> {
  if (job.kind === "land") return landWork(context, job.source, job.options);
  if (job.kind === "undo") return undo(context, job.ids, job.options);
  return applyLogged(await makeRequest(context, job.options), job.id, generateAndLand);
}

/** Runs the plan, and stores its result for `wait`. Calls `onQueued` once the plan has started. */
async function runForWaiters(
  context: Context,
  job: PlanJob,
  listeners: Listeners,
  onQueued: (result: QueuedResult) => void,
): Promise<ExecutionResult> {
  const source = job.kind === "land" ? await findSource(context, job.source) : undefined;
  const roots = [context.root, source?.checkout?.root ?? []].flat();
  let end: ((result?: ExecutionResult) => void) | undefined;
  listeners.add("plan:executing", ({ planId }: MfcEvent<"plan:executing">) => {
    end ??= beginBackgroundLanding(context.repository.stateDir, planId, roots);
    onQueued({ planId, status: "queued" });
  });
  let result: ExecutionResult | undefined;
  try {
    return (result = await run(context, job));
  } finally {
    end?.(result);
  }
}
