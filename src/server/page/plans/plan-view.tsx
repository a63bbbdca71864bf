import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { messageOfPlan, titleOfPlan } from "../../../model/views/plan-title.js";
import { get } from "../data/api.js";
import { changesRecord, endsPlan } from "../data/feed.js";
import type { Failure, Plan } from "../data/shapes.js";
import { QUICK_POLL_MS, useLive } from "../data/use-live.js";
import { OptionsForm } from "../options/options-form.js";
import { useRunForm } from "../options/run-options.js";
import { Placeholder, Commit, DetailHeader, IdLink } from "../parts/detail.js";
import { FailureNotice } from "../parts/notices.js";
import { Prose } from "../parts/prose.js";
import { PullRequestLine } from "../parts/pull-request.js";
import { Time } from "../parts/time.js";
import { linkTo } from "../route.js";
import { oneLine, timeBetween, visible } from "../text.js";
import { Checks } from "./checks.js";
import { fileEntries } from "./file-entries.js";
import { FileList } from "./file-list.js";
import { fileStates } from "./file-state.js";
import { Graph } from "./graph.js";
import { buildOf, stateOfPlan } from "./naming.js";
import { EarlierFailures, Outcome, SkippedMark } from "./outcome.js";
import { canAct, CancelButton, earlierOptions, PlanActions } from "./plan-actions.js";

function factsOf(plan: Plan): Record<string, VNode | string | false | undefined> {
  const { planId, featureId, branch, commit, undoes, undoneBy, fixes, fixedBy, skipped, worktree } = plan;
  const buildId = buildOf(branch);
  const link = (id: string | undefined): VNode | false => id !== undefined && <IdLink section="plans" id={id} />;
  return {
    Id: <code>{planId}</code>,
    Feature: featureId !== titleOfPlan(plan) && !undoes && !worktree && oneLine(featureId),
    Worktree: worktree && <a href={linkTo("worktrees", worktree.path)}>{oneLine(worktree.name)}</a>,
    Build: buildId && <IdLink section="builds" id={buildId} />,
    Undoes: link(undoes),
    "Undone by": link(undoneBy),
    Fixes: link(fixes),
    "Landed by": link(fixedBy),
    Branch: branch && !buildId && <code>{oneLine(branch)}</code>,
    Commit: commit && <Commit id={commit} />,
    Sent: plan.pullRequest && <PullRequestLine request={plan.pullRequest} isPast />,
    Ran: skipped && !buildId && <SkippedMark skipped={skipped} />,
    Created: <Time at={plan.createdAt} />,
    Took: timeBetween(plan.executionStartedAt, plan.executionCompletedAt),
  };
}

function LoadedPlan({ plan, failure }: { plan: Plan; failure: Failure | undefined }): VNode {
  const { planId, branch, status, isRunning, progress, diff } = plan;
  const form = useRunForm(`${status === "completed" ? "undo" : "execute"} ${planId}`, earlierOptions(plan));
  const entries = useMemo(() => fileEntries(plan), [diff, status, plan.files.length, plan.executionCompletedAt]);
  const [picked, setPicked] = useState<{ path: string }>();
  const stateOf = fileStates(plan);
  const title = titleOfPlan(plan);
  const body = messageOfPlan(plan)?.trim().slice(title.length).trim();
  const state = isRunning ? (progress?.dryRun ? "trying" : "executing") : stateOfPlan(plan);
  return (
    <article>
      <DetailHeader section="plans" title={title} state={state} facts={factsOf(plan)}>
        {canAct(plan) && <PlanActions plan={plan} form={form} />}
      </DetailHeader>
      {body && <p class="text message">{visible(body)}</p>}
      {failure && <FailureNotice failure={failure} />}
      <div aria-live="polite" class="stack">
        {isRunning ? (
          <div class="notice busy with-button">
            <p>
              <Prose text={`${progress?.waiting ?? "It is under way"}.`} />
            </p>
            {!buildOf(branch) && <CancelButton planId={planId} title={title} />}
          </div>
        ) : (
          <Outcome plan={plan} />
        )}
      </div>
      {!isRunning && canAct(plan) && <OptionsForm form={form} />}
      <Checks plan={plan} />
      <EarlierFailures plan={plan} />
      <Graph files={plan.files} stateOf={stateOf} onPick={(path) => setPicked({ path })} />
      <FileList entries={entries} stateOf={stateOf} picked={picked}>
        {!diff && (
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
    load: () => get<Plan>(`plans/${id}`, { diff: "true" }),
    // The end of another plan may be this one's undo or its fix.
    isChangedBy: (event) => endsPlan(event) || (changesRecord(event) && event.planId?.startsWith(id) === true),
    pollMs: (plan) => (plan.status === "executing" || plan.isRunning === true) && QUICK_POLL_MS,
  });
  return data ? <LoadedPlan plan={data} failure={failure} /> : <Placeholder section="plans" failure={failure} />;
}
