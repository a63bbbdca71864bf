import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ExecutionResult } from "../../../model/results.js";
import { get, post, staleFailure } from "../data/api.js";
import { changesRecord, runOf, useRun } from "../data/runs.js";
import type { Plan } from "../data/shapes.js";
import { useAction, type Action } from "../data/use-action.js";
import { useLive } from "../data/use-live.js";
import { ActionButton, ConfirmButton } from "../parts/buttons.js";
import { Placeholder, Commit, DetailHeader, IdLink } from "../parts/detail.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { Time } from "../parts/time.js";
import { goTo, route } from "../route.js";
import { oneLine, timeBetween, visible } from "../text.js";
import { Checks } from "./checks.js";
import { FileList } from "./file-list.js";
import { fileStates } from "./file-state.js";
import { Graph } from "./graph.js";
import { buildOf, titleOf } from "./naming.js";

function PlanActions({ plan, action }: { plan: Plan; action: Action }): VNode | null {
  const { planId, status, branch, commit, planContent } = plan;
  // A plan that belongs to a build has no buttons: only the build may run or discard it.
  if (status === "executing" || buildOf(branch) || !planContent.validationResult.valid) return null;
  // A plan that has been tried on a branch stays with it, whichever is checked out now.
  const target = branch === "HEAD" ? {} : { branch };
  if (status === "completed") {
    if (commit === undefined) return null;
    const undo = async (): Promise<void> => {
      const asked = route.get();
      const result = await post<ExecutionResult>(`plans/${planId}/undo`, target);
      if (route.get() === asked) goTo("plans", result.planId);
    };
    const consequence = `A new commit on ${oneLine(branch ?? "the branch")} reverses it. Later work is kept, and the checks run first.`;
    return (
      <ConfirmButton action={action} work={undo} question="Undo this plan?" consequence={consequence} keep="Keep it">
        Undo
      </ConfirmButton>
    );
  }
  const execute = (dryRun: boolean) => () => post(`plans/${planId}/execute`, { ...target, dryRun });
  return (
    <>
      <ActionButton action={action} work={execute(true)}>
        Dry run
      </ActionButton>
      <ActionButton class="primary" action={action} work={execute(false)}>
        {status === "planned" ? "Execute" : "Execute again"}
      </ActionButton>
    </>
  );
}

function Outcome({ plan }: { plan: Plan }): VNode {
  const { error, staleFiles, status, dryRun, commit, checks, kept, planContent } = plan;
  const failure = staleFiles ? staleFailure(staleFiles) : error;
  const { errors, warnings } = planContent.validationResult;
  return (
    <>
      {failure && <FailureNotice failure={failure} shownOutput={checks?.map(({ output }) => output)} />}
      {!failure && <Messages kind="error" texts={errors} />}
      {!failure && dryRun && <p class="notice good">The dry run passed. Nothing has landed.</p>}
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

function LoadedPlan({ plan }: { plan: Plan }): VNode {
  const { planId, featureId, branch, commit, undoes, planContent } = plan;
  const run = useRun(plan);
  const action = useAction();
  const [picked, setPicked] = useState<{ path: string }>();
  const stateOf = fileStates(plan, run);
  const buildId = buildOf(branch);
  const title = titleOf({ featureId, message: planContent.message });
  const body = planContent.message?.trim().slice(title.length).trim();
  const facts = {
    Plan: <code>{planId}</code>,
    Feature: featureId !== title && !undoes && oneLine(featureId),
    Build: buildId && <IdLink section="builds" id={buildId} />,
    Undoes: undoes && <IdLink section="plans" id={undoes} />,
    Branch: branch && !buildId && <code>{oneLine(branch)}</code>,
    Commit: commit && <Commit id={commit} />,
    Created: <Time at={plan.createdAt} />,
    Took: timeBetween(plan.executionStartedAt, plan.executionCompletedAt),
  };
  // Most failures are also in the plan's record, and should not be shown twice.
  const failure = action.failure?.code === plan.error?.code ? undefined : action.failure;
  return (
    <article>
      <DetailHeader section="plans" title={title} state={run ? "executing" : plan.status} facts={facts}>
        <PlanActions plan={plan} action={action} />
      </DetailHeader>
      {body && <p class="text message">{visible(body)}</p>}
      {failure && <FailureNotice failure={failure} isAlert />}
      {action.isBusy && !run && <p class="notice busy">Working…</p>}
      {run?.waiting && <p class="notice busy">{visible(run.waiting)}</p>}
      <div aria-live="polite" class="stack">
        {!run && <Outcome plan={plan} />}
      </div>
      <Graph files={plan.files} stateOf={stateOf} onPick={(path) => setPicked({ path })} />
      <Checks plan={plan} run={run} />
      <FileList plan={plan} stateOf={stateOf} picked={picked} />
    </article>
  );
}

export function PlanView({ id }: { id: string }): VNode {
  const { data, failure } = useLive(id, {
    load: () => get<Plan>(`plans/${id}?diff=true`),
    isChangedBy: (event) => changesRecord(event) && event.planId?.startsWith(id) === true,
    isRunning: (plan) => plan.status === "executing" || runOf(plan) !== undefined,
  });
  return data ? <LoadedPlan plan={data} /> : <Placeholder section="plans" failure={failure} />;
}
