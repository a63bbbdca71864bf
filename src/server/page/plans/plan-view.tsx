import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { get } from "../data/api.js";
import { changesRecord, runOf, useRun } from "../data/runs.js";
import type { Plan } from "../data/shapes.js";
import { useAction } from "../data/use-action.js";
import { useLive } from "../data/use-live.js";
import { Placeholder, Commit, DetailHeader, IdLink } from "../parts/detail.js";
import { FailureNotice } from "../parts/notices.js";
import { OptionsForm, type RunOptions } from "../parts/run-options.js";
import { Time } from "../parts/time.js";
import { oneLine, timeBetween, visible } from "../text.js";
import { Checks } from "./checks.js";
import { fileEntries } from "./file-entries.js";
import { FileList } from "./file-list.js";
import { fileStates } from "./file-state.js";
import { Graph } from "./graph.js";
import { buildOf, messageOf, stateOfPlan, titleOfPlan } from "./naming.js";
import { EarlierFailures, Outcome } from "./outcome.js";
import { canAct, CancelButton, optionsOf, PlanActions } from "./plan-actions.js";

function LoadedPlan({ plan }: { plan: Plan }): VNode {
  const { planId, featureId, branch, commit, undoes, undoneBy, status } = plan;
  const run = useRun(plan);
  const [chosen, setChosen] = useState<{ isForUndo: boolean; options: RunOptions }>();
  const isForUndo = status === "completed";
  const options = chosen?.isForUndo === isForUndo ? chosen.options : optionsOf(plan);
  const action = useAction(JSON.stringify([plan.executionCompletedAt, undoneBy, options]));
  const isRunning = run !== undefined || plan.isRunning === true;
  const entries = useMemo(() => fileEntries(plan), [plan]);
  const [picked, setPicked] = useState<{ path: string }>();
  const stateOf = fileStates(plan, run);
  const buildId = buildOf(branch);
  const title = titleOfPlan(plan);
  const body = messageOf(plan)?.trim().slice(title.length).trim();
  const facts = {
    Plan: <code>{planId}</code>,
    Feature: featureId !== title && !undoes && oneLine(featureId),
    Build: buildId && <IdLink section="builds" id={buildId} />,
    Undoes: undoes && <IdLink section="plans" id={undoes} />,
    "Undone by": undoneBy && <IdLink section="plans" id={undoneBy} />,
    Branch: branch && !buildId && <code>{oneLine(branch)}</code>,
    Commit: commit && <Commit id={commit} />,
    Created: <Time at={plan.createdAt} />,
    Took: timeBetween(plan.executionStartedAt, plan.executionCompletedAt),
  };
  // Most failures are also in the plan's record, and should not be shown twice.
  const isInRecord = [plan.error, plan.laterDryRun?.error].some((error) => error?.code === action.failure?.code);
  const failure = isInRecord ? undefined : action.failure;
  const state = run ? (run.isDryRun ? "trying" : "executing") : stateOfPlan(plan);
  return (
    <article>
      <DetailHeader section="plans" title={title} state={state} facts={facts}>
        {isRunning && !buildId && <CancelButton planId={planId} />}
        {!isRunning && canAct(plan) && <PlanActions plan={plan} options={options} action={action} />}
      </DetailHeader>
      {body && <p class="text message">{visible(body)}</p>}
      {failure && <FailureNotice failure={failure} isAlert />}
      {action.isBusy && !run && <p class="notice busy">Working…</p>}
      {run?.waiting && <p class="notice busy">{visible(run.waiting)}</p>}
      <div aria-live="polite" class="stack">
        {!run && <Outcome plan={plan} />}
      </div>
      {!isRunning && canAct(plan) && (
        <OptionsForm key={isForUndo} options={options} onChange={(next) => setChosen({ isForUndo, options: next })} />
      )}
      <Graph files={plan.files} stateOf={stateOf} onPick={(path) => setPicked({ path })} />
      <Checks plan={plan} run={run} />
      <EarlierFailures runs={plan.earlierFailures} />
      <FileList entries={entries} stateOf={stateOf} picked={picked}>
        {plan.diff === null && (
          <p class="muted">
            There is no diff, so each file is shown as the plan describes it.
            {status === "planned" && " A dry run makes the diff and runs the checks, and lands nothing."}
          </p>
        )}
      </FileList>
    </article>
  );
}

export function PlanView({ id }: { id: string }): VNode {
  const { data, failure } = useLive(id, {
    load: () => get<Plan>(`plans/${id}?diff=true`),
    isChangedBy: (event) => changesRecord(event) && event.planId?.startsWith(id) === true,
    isRunning: (plan) => plan.status === "executing" || plan.isRunning === true || runOf(plan) !== undefined,
  });
  return data ? <LoadedPlan plan={data} /> : <Placeholder section="plans" failure={failure} />;
}
