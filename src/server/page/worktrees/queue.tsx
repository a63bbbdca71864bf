import type { VNode } from "preact";
import type { QueuedPlan } from "../../../model/worktrees.js";
import { get } from "../data/api.js";
import type { Plan } from "../data/shapes.js";
import { useLive } from "../data/use-live.js";
import { Part } from "../parts/detail.js";
import { Status } from "../parts/status.js";
import { Stopwatch } from "../parts/time.js";
import { titleOfPlan } from "../plans/naming.js";
import { CancelButton } from "../plans/plan-actions.js";
import { linkTo } from "../route.js";
import { oneLine } from "../text.js";

function Place({ planId, branch, state, since, waitingFor }: QueuedPlan): VNode {
  const { data } = useLive(planId, {
    load: () => get<Plan>(`plans/${planId}`),
    isChangedBy: () => false,
    isRunning: () => false,
  });
  return (
    <li class="card-row">
      <Status state={state} />
      <span class="grow">
        <a href={linkTo("plans", planId)}>{data ? oneLine(titleOfPlan(data)) : planId}</a>{" "}
        <span class="muted">{oneLine(waitingFor ?? "")}</span>
      </span>
      <span class="mono muted">{oneLine(branch)}</span>
      <Stopwatch since={since} />
      <CancelButton planId={planId} />
    </li>
  );
}

export function Queue({ queue }: { queue: QueuedPlan[] }): VNode {
  return (
    <Part title="Queue">
      {queue.length === 0 ? (
        <p class="muted">No plan is under way.</p>
      ) : (
        <ol class="card">
          {queue.map((plan) => (
            <Place key={plan.planId} {...plan} />
          ))}
        </ol>
      )}
    </Part>
  );
}
