import { once } from "node:events";
import { required } from "../../base/collections.js";
import type { Judged } from "../../checks/run-checks.js";
import type { Ticket } from "../../model/queue.js";
import type { Execution } from "../execution/execution.js";
import { check, type Checked } from "../prepare.js";
import type { QueuePosition } from "./position.js";
import { asRefusal, type Attempt } from "./attempt.js";
import type { QueueStep } from "./rules.js";
import { expectedRunMs, noteRunTime } from "./run-times.js";

type RunEnding =
  | Judged<{ checked: Checked }>
  /** The run was stopped, because the queue's rules gave this step instead of "keep checking". */
  | { stoppedFor: QueueStep | undefined };

/** Runs the checks of an attempt, with those of the batch's `members`, for as long as the queue's rules want that. */
export async function checkWhileWanted(
  execution: Execution,
  position: QueuePosition,
  attempt: Attempt,
  members: Ticket[],
): Promise<RunEnding> {
  const { context, runner, report } = execution;
  const { batchKey } = position.state;
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(context.signal ? [context.signal] : [])]);
  const [decidedAt, expectedMs] = [Date.now(), expectedRunMs(context, batchKey)];

  const watch = async (): Promise<QueueStep | undefined> => {
    try {
      for (;;) {
        await position.pause(signal);
        const now = Date.now();
        const step = await position.nextStep({
          spentMs: now - decidedAt,
          doneMs: now - (runner.runSince ?? now),
          expectedMs,
        });
        if (step.action !== "keep checking") return step;
      }
    } catch {
      // If the queue cannot be read, the checks still run to their end.
      if (!signal.aborted) await once(signal, "abort");
      return undefined;
    }
  };
  const watching = watch().finally(() => stop.abort());
  const how = { since: members[0]?.base, runner: runner.stoppedBy(signal) };
  const judged = await check(execution, required(attempt.draft).bound, required(attempt.candidate), how)
    .catch((thrown: unknown) => (signal.aborted ? undefined : { failure: asRefusal(execution, thrown) }))
    .finally(() => stop.abort());
  const stoppedFor = await watching;
  if (judged && !judged.failure) noteRunTime(context, batchKey, report.checks.slice(attempt.checks.length));
  else context.signal?.throwIfAborted();
  return judged ?? { stoppedFor };
}
