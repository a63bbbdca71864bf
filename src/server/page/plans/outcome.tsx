import type { VNode } from "preact";
import type { PastRun } from "../../../model/results.js";
import type { Plan } from "../data/shapes.js";
import { plainMessage } from "../parts/advice.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { Prose } from "../parts/prose.js";
import { Time } from "../parts/time.js";
import { listed, oneLine } from "../text.js";

function DryRun({ run: { at, error } }: { run: Partial<PastRun> }): VNode {
  return (
    <p class="notice">
      {at === undefined ? "The" : "A later"} dry run {error ? "failed" : "passed"}
      {at !== undefined && (
        <>
          , <Time at={at} />
        </>
      )}
      . Nothing has landed.
    </p>
  );
}

/** Shows that a run skipped the checks or the hooks. */
export function SkippedMark({ skipped }: Pick<Plan, "skipped">): VNode | null {
  return skipped ? <span class="mark warn">without {skipped.join(" or ")}</span> : null;
}

/** Shows the latest run first. A failure gets no advice if a later dry run or a fix has superseded it. */
export function Outcome({ plan }: { plan: Plan }): VNode {
  const { error: failure, staleFiles = [], status, dryRun, laterDryRun, fixedBy, commit, kept, planContent } = plan;
  const { errors, warnings } = planContent.validationResult;
  const shownOutput = (laterDryRun ?? plan).checks?.map(({ output }) => output);
  const alsoStale = staleFiles.slice(1).map(({ file_path }) => file_path);
  const batch = plan.queue?.batch ?? [];
  return (
    <>
      {fixedBy && (
        <p class="notice good">
          <Prose text={`Plan ${fixedBy} has landed these files, with a correction.`} />
        </p>
      )}
      {dryRun && <DryRun run={{ error: failure }} />}
      {laterDryRun && <DryRun run={laterDryRun} />}
      {laterDryRun?.error && <FailureNotice failure={laterDryRun.error} shownOutput={shownOutput} />}
      {failure && !laterDryRun && (
        <FailureNotice failure={failure} shownOutput={shownOutput} advice={fixedBy && ""}>
          {alsoStale.length > 0 && <p>These have changed too: {listed(alsoStale, 20)}.</p>}
        </FailureNotice>
      )}
      {commit && batch.length > 1 && (
        <p class="notice">
          <Prose text={`It was one of ${batch.length} landings that shared the checks of landing ${batch.at(-1)}.`} />
        </p>
      )}
      {!failure && <Messages kind="error" texts={errors} />}
      {status === "completed" && !commit && <p class="notice">There was nothing to change, so no commit was made.</p>}
      {kept && (
        <p class="notice">
          The result is kept on <code>{oneLine(kept.branch)}</code>, in <code>{oneLine(kept.worktree)}</code>.
        </p>
      )}
      <Messages kind="warning" texts={[...warnings, ...(plan.warnings ?? [])]} />
    </>
  );
}

export function EarlierFailures({ plan }: { plan: Plan }): VNode | null {
  const {
    earlierFailures = [],
    isRunning,
    laterDryRun,
    error: last,
    executionCompletedAt: ended = plan.createdAt,
  } = plan;
  const runs = [
    ...earlierFailures,
    ...(last && !plan.dryRun && (laterDryRun || isRunning) ? [{ at: ended, error: last }] : []),
  ];
  if (runs.length === 0) return null;
  return (
    <Part title="Earlier failures">
      <div class="card">
        {runs.toReversed().map(({ at, error }) => (
          <Fold
            key={at}
            summary={
              <>
                <span class="grow">{oneLine(plainMessage(error?.message ?? "").replaceAll("`", ""))}</span>{" "}
                <Time at={at} />
              </>
            }
          >
            {error && <FailureNotice failure={error} advice="" />}
          </Fold>
        ))}
      </div>
    </Part>
  );
}
