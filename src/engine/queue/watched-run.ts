import { once } from "node:events";
import { required } from "../../base/collections.js";
import type { Judged } from "../../checks/run-checks.js";
import type { Ticket } from "../../model/queue.js";
import type { Execution } from "../execution/execution.js";
import { check, type Checked } from "../prepare.js";
import type { Place } from "./place.js";
import { asRefusal, type Round } from "./round.js";
import type { QueueStep } from "./rules.js";
import { expectedRunMs, noteRunTime } from "./run-times.js";

export type RunEnding =
  | Judged<{ checked: Checked }>
  /** The queue has changed, and says this in place of "keep checking". */
  | { stoppedFor: QueueStep | undefined };

/** Runs the checks of a round, with those of the batch's `members`, for as long as the queue's rules want that. */
export async function checkWhileWanted(
  execution: Execution,
  place: Place,
  round: Round,
  members: Ticket[],
): Promise<RunEnding> {
  const { context, runner, report } = execution;
  const { batchKey } = place.state;
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(context.signal ? [context.signal] : [])]);
  const [decidedAt, expectedMs] = [Date.now(), expectedRunMs(context, batchKey)];

  const watch = async (): Promise<QueueStep | undefined> => {
    try {
      for (;;) {
        await place.pause(signal);
        const now = Date.now();
        const step = await place.nextStep({
          spentMs: now - decidedAt,
          doneMs: now - (runner.runSince ?? now),
          expectedMs,
        });
        if (step.action !== "keep checking") return step;
      }
    } catch {
      // Without the queue the checks can still run to their end.
      if (!signal.aborted) await once(signal, "abort");
      return undefined;
    }
  };
  const watching = watch().finally(() => stop.abort());
  const how = { since: members[0]?.base, runner: runner.stoppedBy(signal) };
  const judged = await check(execution, required(round.draft).bound, required(round.candidate), how)
    .catch((thrown: unknown) => (signal.aborted ? undefined : { failure: asRefusal(execution, thrown) }))
    .finally(() => stop.abort());
  const stoppedFor = await watching;
  if (judged && !judged.failure) noteRunTime(context, batchKey, report.checks.slice(round.checks.length));
  else context.signal?.throwIfAborted();
  return judged ?? { stoppedFor };
}
