import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { unique } from "../base/collections.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { insidePlan } from "../engine/repo/lock.js";
import { MfcError } from "../model/errors/errors.js";
import {
  executionResultSchema,
  type ExecutionResult,
  type Outcome,
  type PlanLog,
  type WaitResult,
} from "../model/results.js";
import {
  listBackgroundLandings,
  noteTold,
  readBackgroundLanding,
  type BackgroundLanding,
} from "../store/background-landings.js";
import { Claim } from "../store/claims.js";

const POLL_MS = 100;

/**
 * Waits until each plan has ended. With no ids it waits for background landings. In a linked worktree, those are the
 * worktree's own whose results have not been shown there. Elsewhere they are all whose results have not been shown
 * anywhere.
 */
export async function waitForPlans(context: Context, prefixes: string[]): Promise<WaitResult> {
  const { stateDir, checkout, commonDir } = context.repository;
  const isWanted = ({ roots, toldIn }: BackgroundLanding): boolean =>
    !checkout || checkout.gitDir === commonDir
      ? toldIn.length === 0
      : roots.includes(checkout.root) && !toldIn.includes(checkout.root);
  const ids =
    prefixes.length === 0
      ? listBackgroundLandings(stateDir)
          .filter(isWanted)
          .map(({ planId }) => planId)
      : [];
  for (const prefix of prefixes) ids.push((await context.plans.find(prefix)).planId);

  const results: ExecutionResult[] = [];
  for (const planId of unique(ids)) results.push(await resultOf(context, planId));
  for (const planId of ids) noteTold(stateDir, planId, context.root);
  return { results };
}

async function resultOf(context: Context, planId: string): Promise<ExecutionResult> {
  const { stateDir } = context.repository;
  const isRunning = (): boolean => readBackgroundLanding(stateDir, planId)?.isRunning || Claim.isHeld(stateDir, planId);
  if (isRunning()) {
    if (planId === context.env["MFC_PLAN_ID"]) throw insidePlan(planId);
    context.emit({ type: "plan:waiting", planId, message: `Waiting for landing ${planId} to finish` });
  }
  while (isRunning()) await sleep(POLL_MS, undefined, { signal: context.signal });
  const landing = readBackgroundLanding(stateDir, planId);
  if (landing?.result?.source) return landing.result;

  await recoverBeforeWriting(context);
  const record = await context.plans.find(planId);
  // Use the stored result only if it matches the record, because the plan may have been applied again in the
  // foreground.
  if (landing?.result && (landing.result.dryRun || isDeepStrictEqual(verdictOf(landing.result), verdictOf(record))))
    return landing.result;
  const hasEnded = record.status !== "planned" || record.dryRun === true;
  if (!hasEnded && !landing)
    throw new MfcError("USAGE", `Plan ${planId} has not been started.`, {
      hint: `Start it with \`git mfc apply ${planId}\`.`,
    });
  const result = resultIn(record);
  if (!landing || landing.result || (hasEnded && record.error?.code !== "INTERRUPTED")) return result;
  const hint = "The work is still in its worktree. Run `git mfc land` there again.";
  return {
    ...result,
    status: "rolled_back",
    error: { code: "INTERRUPTED", message: "The landing's process was killed.", hint },
  };
}

function verdictOf({ commit, error }: Outcome): unknown[] {
  return [commit, error?.message];
}

function resultIn(record: PlanLog): ExecutionResult {
  const { status, error, files, planContent } = record;
  return executionResultSchema.parse({
    ...record,
    status: status === "planned" || status === "executing" ? (error ? "rolled_back" : "completed") : status,
    phasesCompleted: record.failedAt?.phase ?? (error ? 0 : planContent.phases.length),
    filesChanged: files.filter(({ executed }) => executed).map(({ path }) => path),
  });
}
