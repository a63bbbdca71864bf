// The process at the other end of `runInBackground`.
import { once } from "node:events";
import { withContext, type Context } from "../engine/repo/context.js";
import type { ErrorReport } from "../model/errors/error-report.js";
import { toMfcError } from "../model/errors/errors.js";
import type { MfcEvent } from "../model/events.js";
import type { ExecutionResult, QueuedResult } from "../model/results.js";
import { endTurn } from "../operations/turn/end-turn.js";
import { beginBackgroundLanding } from "../store/background-landings.js";
import { TurnRecords } from "../store/turn-records.js";
import { landWork } from "../worktrees/land.js";
import { findSource } from "../worktrees/source.js";
import type { BackgroundJob } from "./background.js";
import { Listeners } from "./listeners.js";
import { openForOperations } from "./repository.js";

/** Does the job that the parent sends, to its end, whatever becomes of the parent. */
export async function doBackgroundJob(signal: AbortSignal): Promise<void> {
  const [job] = (await once(process, "message")) as [BackgroundJob];
  const listeners = new Listeners();
  const warnings: string[] = [];
  listeners.add("warning", ({ message }: MfcEvent<"warning">) => void warnings.push(message));
  const isHeard = Promise.race([
    once(process, "message").then(() => true),
    once(process, "disconnect").then(() => false),
  ]);
  let hasAnswered = false;
  const answer = (ending: { result: unknown } | { error: ErrorReport }): void => {
    if (!hasAnswered && process.connected) process.send?.({ ...ending, warnings }, undefined, undefined, () => {});
    hasAnswered = true;
  };

  try {
    await withContext(await openForOperations(job.cwd, listeners), signal, async (context) => {
      if (job.kind === "land")
        return answer({ result: await land(context, job, listeners, (result) => answer({ result })) });
      const result = await endTurn(context, job.options, job.endedAt);
      answer({ result });
      if (!(await isHeard)) new TurnRecords(context.repository.stateDir, job.options.session).keepUntold(result);
    });
  } catch (error) {
    answer({ error: toMfcError(error).report() });
  }
}

async function land(
  context: Context,
  { source, options }: BackgroundJob & { kind: "land" },
  listeners: Listeners,
  onQueued: (result: QueuedResult) => void,
): Promise<ExecutionResult> {
  const roots = [context.root, (await findSource(context, source)).checkout?.root ?? []].flat();
  let end: ((result?: ExecutionResult) => void) | undefined;
  listeners.add("plan:executing", ({ planId }: MfcEvent<"plan:executing">) => {
    end = beginBackgroundLanding(context.repository.stateDir, planId, roots);
    onQueued({ planId, status: "queued" });
  });
  let result: ExecutionResult | undefined;
  try {
    return (result = await landWork(context, source, options));
  } finally {
    end?.(result);
  }
}
