import { useEffect, useState } from "preact/hooks";
import type { CheckResult } from "../../../model/results.js";
import type { FeedEvent, Plan } from "./shapes.js";
import { createStore } from "./store.js";

const MOST_RUNS = 50;
const REDRAW_MS = 80;

export type ShownCheck = CheckResult | { name: string; command: string; status: "planned" | "running"; since?: string };

/** One execution's progress, gathered from events. The plan's record is saved only at its start and its end. */
export interface Run {
  startedAt: string;
  applied: Set<string>;
  checks: ShownCheck[];
  waiting?: string;
  isDryRun?: boolean;
  hasEnded: boolean;
  /** All its events are from before the page connected, so its process may no longer be running. */
  isPast: boolean;
}

const runs = new Map<string, Run>();
const changedPlan = createStore("");

export const endsPlan = ({ type }: FeedEvent): boolean => /^plan:(completed|failed|rolled_back)$/.test(type);
export const changesRecord = (event: FeedEvent): boolean =>
  endsPlan(event) || event.type === "plan:created" || event.type === "plan:executing";

export function forgetRuns(): void {
  runs.clear();
}

function startRun(planId: string, startedAt: string): Run {
  const run: Run = { startedAt, applied: new Set(), checks: [], hasEnded: false, isPast: false };
  runs.delete(planId);
  runs.set(planId, run);
  const [oldest = ""] = runs.keys();
  if (runs.size > MOST_RUNS) runs.delete(oldest);
  return run;
}

export function recordRunEvent(event: FeedEvent, isPast: boolean): void {
  const { type, planId, at = "", path, name = "", command = "", check } = event;
  if (planId === undefined || type === "plan:created" || !/^(plan|file|check):/.test(type)) return;
  const known = runs.get(planId);
  const run = !known || known.hasEnded || type === "plan:executing" ? startRun(planId, at) : known;
  run.isPast = isPast;
  run.isDryRun ??= event.dryRun;
  run.hasEnded = endsPlan(event);
  run.waiting = type === "plan:waiting" ? event.message : undefined;
  if (path !== undefined) run.applied.add(path);
  const shown: ShownCheck | undefined =
    type === "check:started" ? { name, command, status: "running", since: at } : check;
  if (shown) {
    const index = run.checks.findIndex((one) => one.name === shown.name && one.command === shown.command);
    run.checks[index === -1 ? run.checks.length : index] = shown;
  }
  changedPlan.set(planId);
}

/** The plan's execution, if its events are newer than the record. A dry run's record stays `planned`. */
export function runOf(plan: Plan): Run | undefined {
  const run = runs.get(plan.planId);
  if (!run || plan.status === "executing") return run;
  const isKilled = run.isPast && !plan.isRunning;
  return run.hasEnded || isKilled || (plan.executionCompletedAt ?? "") >= run.startedAt ? undefined : run;
}

/** Like `runOf`, and redraws on progress. Redraws are throttled, since a plan may have 10,000 files. */
export function useRun(plan: Plan): Run | undefined {
  const [, setVersion] = useState(0);
  useEffect(() => {
    let timer: number | undefined;
    const redraw = (): void => {
      timer = undefined;
      setVersion((version) => version + 1);
    };
    const stop = changedPlan.listen((planId) => {
      if (planId === plan.planId) timer ??= window.setTimeout(redraw, REDRAW_MS);
    });
    if (runs.has(plan.planId)) redraw();
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [plan.planId]);
  return runOf(plan);
}
