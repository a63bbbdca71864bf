import type { VNode } from "preact";
import type { PastRun } from "../../../model/results.js";
import { staleFailure } from "../data/api.js";
import type { Plan } from "../data/shapes.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { Time } from "../parts/time.js";
import { oneLine } from "../text.js";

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

export function Outcome({ plan }: { plan: Plan }): VNode {
  const { error, staleFiles, status, dryRun, laterDryRun, commit, checks, kept, planContent } = plan;
  const failure = staleFiles ? staleFailure(staleFiles) : error;
  const { errors, warnings } = planContent.validationResult;
  return (
    <>
      {dryRun && <DryRun run={{ error }} />}
      {laterDryRun && <DryRun run={laterDryRun} />}
      {laterDryRun?.error && laterDryRun.error.message !== error?.message && (
        <FailureNotice failure={laterDryRun.error} />
      )}
      {failure && <FailureNotice failure={failure} shownOutput={checks?.map(({ output }) => output)} />}
      {!failure && <Messages kind="error" texts={errors} />}
      {status === "completed" && !commit && <p class="notice">The plan changed nothing, so it made no commit.</p>}
      {kept && (
        <p class="notice">
          The result is kept on <code>{oneLine(kept.branch)}</code>, in <code>{oneLine(kept.worktree)}</code>.
        </p>
      )}
      <Messages kind="warning" texts={[...warnings, ...(plan.warnings ?? [])]} />
    </>
  );
}

export function EarlierFailures({ runs = [] }: { runs?: PastRun[] }): VNode | null {
  if (runs.length === 0) return null;
  return (
    <Part title="Earlier failures">
      <div class="card">
        {runs.toReversed().map(({ at, error }) => (
          <Fold
            key={at}
            summary={
              <>
                <span class="grow">{oneLine(error?.message ?? "")}</span> <Time at={at} />
              </>
            }
          >
            {error && <FailureNotice failure={error} hidesHint />}
          </Fold>
        ))}
      </div>
    </Part>
  );
}
