import type { VNode } from "preact";
import { get } from "../data/api.js";
import type { Run, ShownCheck } from "../data/runs.js";
import type { Plan } from "../data/shapes.js";
import { useLive } from "../data/use-live.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { Output } from "../parts/output.js";
import { Status } from "../parts/status.js";
import { Stopwatch } from "../parts/time.js";
import { elapsed, oneLine } from "../text.js";

function LiveOutput({ planId, name }: { planId: string; name: string }): VNode {
  const { data } = useLive(planId, {
    load: () => get<Plan>(`plans/${planId}`),
    isChangedBy: () => false,
    isRunning: () => true,
    pollMs: 1000,
  });
  return <Output text={data?.liveOutput?.find((check) => check.name === name)?.output ?? ""} />;
}

function Check({ check, planId }: { check: ShownCheck; planId: string }): VNode {
  const { name, command, status } = check;
  const ended = "output" in check && status !== "skipped" ? check : undefined;
  const summary = (
    <>
      <Status state={status} />
      <span class="grow">
        {oneLine(name)} {command !== name && <span class="mono muted">{oneLine(command)}</span>}
      </span>
      {ended?.exitCode ? <span class="muted">exit {ended.exitCode}</span> : null}
      {ended && <span class="muted">{elapsed(ended.durationMs)}</span>}
      {"since" in check && check.since && <Stopwatch since={check.since} />}
    </>
  );
  return (
    <Fold summary={summary} isOpen={status === "failed" || status === "timed_out" || status === "running"}>
      {status === "running" ? (
        <LiveOutput planId={planId} name={name} />
      ) : (
        <Output text={"output" in check ? check.output : ""} />
      )}
    </Fold>
  );
}

/** The plan's own check commands, which the user should see before executing it. */
function ownChecks({ planContent }: Plan): ShownCheck[] {
  return (planContent.checks ?? []).map((check) => {
    const { run, name = run } = typeof check === "string" ? { run: check } : check;
    return { name, command: run, status: "planned" };
  });
}

export function Checks({ plan, run }: { plan: Plan; run: Run | undefined }): VNode | null {
  const ran = plan.checks ?? [];
  const toRun = plan.status === "completed" ? [] : ownChecks(plan);
  const checks = run?.checks ?? [...ran, ...toRun.filter(({ command }) => !ran.some((one) => one.command === command))];
  if (checks.length === 0) return null;
  return (
    <Part title="Checks">
      <div class="card">
        {checks.map((check) => (
          <Check check={check} planId={plan.planId} />
        ))}
      </div>
    </Part>
  );
}
