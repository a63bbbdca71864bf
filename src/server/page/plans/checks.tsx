import type { VNode } from "preact";
import type { RunningCheck } from "../../../model/results.js";
import type { Plan } from "../data/shapes.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { Output } from "../parts/output.js";
import { Status } from "../parts/status.js";
import { Stopwatch } from "../parts/time.js";
import { elapsed, oneLine } from "../text.js";

type ShownCheck = Omit<RunningCheck, "status"> & { status: RunningCheck["status"] | "planned" };

function Check({ check, lines }: { check: ShownCheck; lines: number | undefined }): VNode {
  const { name, command, status, output, exitCode, durationMs, since } = check;
  const summary = (
    <>
      <Status state={status} />
      <span class="grow">
        {oneLine(name)} {command !== name && <span class="mono muted">{oneLine(command)}</span>}
      </span>
      {exitCode ? <span class="muted">exit {exitCode}</span> : null}
      {durationMs !== undefined && status !== "skipped" && <span class="muted">{elapsed(durationMs)}</span>}
      {since && <Stopwatch since={since} />}
    </>
  );
  return (
    <Fold summary={summary} isOpen={status === "failed" || status === "timed_out" || status === "running"}>
      <Output text={output} lines={lines} />
    </Fold>
  );
}

/** `lines` is how much of each check's output is shown at first. */
export function CheckList({ checks, lines }: { checks: ShownCheck[]; lines?: number }): VNode | null {
  if (checks.length === 0) return null;
  return (
    <div class="card checks">
      {checks.map((check) => (
        <Check key={check.name} check={check} lines={lines} />
      ))}
    </div>
  );
}

/** The checks of the latest run, and the plan's own commands, which the user should see before executing it. */
function checksOf({ isRunning, liveOutput = [], laterDryRun, checks, status, planContent }: Plan): ShownCheck[] {
  if (isRunning) return liveOutput;
  const ran = (laterDryRun ? laterDryRun.checks : checks) ?? [];
  const toRun = (status === "completed" ? [] : (planContent.checks ?? [])).map((check): ShownCheck => {
    const { run, name = run } = typeof check === "string" ? { run: check } : check;
    return { name, command: run, status: "planned", output: "" };
  });
  return [...ran, ...toRun.filter(({ command }) => !ran.some((one) => one.command === command))];
}

export function Checks({ plan }: { plan: Plan }): VNode | null {
  const checks = checksOf(plan);
  if (checks.length === 0) return null;
  return (
    <Part title={plan.laterDryRun && !plan.isRunning ? "Checks of the dry run" : "Checks"}>
      <CheckList checks={checks} />
    </Part>
  );
}
