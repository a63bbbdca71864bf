import type { VNode } from "preact";
import type { GlancedPlan, GlanceResult } from "../../../index.js";
import { Part } from "../parts/detail.js";
import { Status } from "../parts/status.js";
import { CheckList } from "../plans/checks.js";
import { CancelButton } from "../plans/plan-actions.js";
import { linkTo } from "../route.js";
import { counted, oneLine } from "../text.js";
import { nameOf } from "./glance.js";

const LINES_OF_OUTPUT = 8;

export function timeLeft(ms: number | undefined): string {
  if (ms === undefined) return "";
  const seconds = Math.ceil(ms / 5000) * 5;
  if (seconds === 0) return "longer than last time";
  return `about ${seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`;
}

function QueuedPlanRow({ plan, glance }: { plan: GlancedPlan; glance: GlanceResult }): VNode {
  const { planId, title, branch, state } = plan;
  const worktree = glance.worktrees.find(({ path }) => path === plan.worktree);
  return (
    <li class="card-row">
      <span class="grow">
        <a class="clipped" href={linkTo("plans", planId)}>
          {oneLine(title)}
        </a>
        <span class="muted">
          {worktree && nameOf(worktree) !== title && nameOf(worktree)}{" "}
          {branch !== glance.target && `for ${oneLine(branch)}`}
        </span>{" "}
        {state === "suspended" && <Status state={state} />}
      </span>
      <CancelButton planId={planId} title={worktree ? nameOf(worktree) : title} />
    </li>
  );
}

/** The landings that share one run of the checks, or those that are waiting. */
function Run({ plans, glance }: { plans: GlancedPlan[]; glance: GlanceResult }): VNode {
  const runner = plans.find(({ planId, checkedBy }) => planId === checkedBy);
  const count = counted(plans.length, "landing");
  return (
    <div class="card run">
      <div class="card-row run-head">
        <Status state={runner?.state === "landing" ? "landing" : runner?.checks?.length ? "checking" : "waiting"} />
        <h3 class="grow">{runner && plans.length > 1 ? `${count} in one run` : count}</h3>
        <span class="muted">{timeLeft((runner ?? plans.at(-1))?.msLeft)}</span>
      </div>
      <CheckList checks={runner?.checks ?? []} lines={LINES_OF_OUTPUT} />
      <ol>
        {plans.map((plan) => (
          <QueuedPlanRow key={plan.planId} plan={plan} glance={glance} />
        ))}
      </ol>
    </div>
  );
}

export function Queue({ glance }: { glance: GlanceResult }): VNode {
  const { queue } = glance;
  const runs = new Set([...queue.flatMap(({ checkedBy }) => checkedBy ?? []), undefined]);
  return (
    <Part title="Queue" class="queue" note={<span class="muted">{queue.length || ""}</span>}>
      {queue.length === 0 && <p class="muted">Nothing is being checked or landed.</p>}
      {[...runs].map((run) => {
        const plans = queue.filter(({ checkedBy }) => checkedBy === run);
        return plans.length > 0 && <Run key={run} plans={plans} glance={glance} />;
      })}
    </Part>
  );
}
