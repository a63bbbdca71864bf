import { Runner } from "../checks/runner.js";
import { withScratch } from "../git/session.js";
import { MfcError } from "../model/errors/errors.js";
import type { Emit } from "../model/events.js";
import type { ExecutionResult } from "../model/results.js";
import { LiveOutput } from "../store/live-output.js";
import { withUsualPush } from "./destinations/remote-branch.js";
import { DryRunReport } from "./execution/dry-run-report.js";
import { droppedOptions, failuresOf, lastingOptions } from "./execution/earlier-runs.js";
import { claimPlan, LandingLock } from "./execution/execution.js";
import { finish } from "./execution/finish.js";
import { Report } from "./execution/report.js";
import type { OrderedPlan } from "./input/order.js";
import type { PlanRequest } from "./input/request.js";
import { landPlan, type LandPlan } from "./pipeline.js";
import type { Context } from "./repo/context.js";

const CANCEL_POLL_MS = 100;

export interface ExecutionExtras {
  /** The id to give the plan, for a caller that must note it beforehand. */
  planId?: string;
  undoes?: string;
  /** The failed plan that this one corrects. */
  fixes?: string;
  /** If a correction could fix the failure, the error's hint says how to send one. */
  suggestsFix?: boolean;
  /** Default: `landPlan`. */
  land?: LandPlan;
}

/** Claims and logs a plan, lands it, and records how that ended. */
export async function execute(
  asked: PlanRequest,
  given: OrderedPlan,
  { planId = given.plan.id, land = landPlan, ...facts }: ExecutionExtras = {},
): Promise<ExecutionResult> {
  const request = await withUsualPush(asked);
  const claim = await claimPlan(request.context, planId);
  const cancelled = new AbortController();
  const signal = AbortSignal.any([cancelled.signal, ...(request.context.signal ? [request.context.signal] : [])]);
  const noticeCancel = (): void => {
    if (claim.isCancelled)
      cancelled.abort(new MfcError("INTERRUPTED", "The landing was cancelled.", { wasCancelled: true }));
  };
  const output = new LiveOutput(request.context.repository.stateDir, planId, request.options.dryRun ?? false);
  const emit: Emit = (event) => {
    output.note(event);
    request.context.emit(event);
  };
  const context = { ...request.context, emit, signal, session: withScratch(request.context.session, claim.scratch) };
  const ordered = { ...given, plan: { ...given.plan, id: planId } };
  const report = await openReport({ ...request, context }, ordered, facts).catch((error: unknown) => {
    claim.finish();
    throw error;
  });
  const owner = { ...request, context, planId, report };
  const runner = new Runner(owner, { claim: claim.fd, keepsFailure: request.options.keep });
  const execution = {
    ...owner,
    runner,
    claim,
    lock: new LandingLock(owner),
    undoes: facts.undoes,
    noticeCancel,
  };
  const timer = setInterval(noticeCancel, CANCEL_POLL_MS).unref();
  const ending = await land(execution, ordered).catch((error: unknown) => ({ error }));
  clearInterval(timer);
  output.stop();
  // A record that cannot be written must not make a landing look like a failure.
  if (!("error" in ending) && !request.options.dryRun) await markFixed(context, facts.fixes, planId).catch(() => {});
  return finish(execution, ending);
}

/** Sets `fixedBy` in a failed plan's record, and in the records of the plans that it was itself meant to fix. */
async function markFixed(context: Context, failed: string | undefined, fixedBy: string): Promise<void> {
  const record = failed === undefined ? undefined : await context.plans.loadIfSound(failed);
  if (!record?.error) return;
  await context.plans.save(record.planId, { ...record, fixedBy });
  await markFixed(context, record.fixes, fixedBy);
}

async function openReport(
  { context, target, options, isForRequest }: PlanRequest,
  ordered: OrderedPlan,
  facts: Pick<ExecutionExtras, "undoes" | "fixes" | "suggestsFix">,
): Promise<Report> {
  const { plan } = ordered;
  const earlier = await context.plans.loadIfSound(plan.id);
  if (earlier?.status === "completed") {
    const hint = "To make the same change again, apply it from its file.";
    throw new MfcError("ALREADY_APPLIED", `Plan ${plan.id} has already been applied.`, { hint });
  }
  if (earlier?.options?.pr) {
    const hint = "Run `git mfc land --pr` in its worktree again.";
    throw new MfcError("USAGE", `Plan ${plan.id} was made for a pull request, so it cannot land here.`, { hint });
  }

  const skipped = [...(options.skipChecks ? ["checks" as const] : []), ...(options.noVerify ? ["hooks" as const] : [])];
  const all = {
    branch: target.name,
    requestedBranch: options.branch,
    options: isForRequest ? { ...lastingOptions(options), pr: true } : lastingOptions(options),
    earlierFailures: failuresOf(earlier),
    ...(options.defaultMessage !== undefined && { defaultMessage: options.defaultMessage }),
    ...(skipped.length > 0 && { skipped }),
    ...facts,
  };
  const report = options.dryRun ? new DryRunReport(context, plan, all, earlier) : new Report(context, plan, all);
  for (const warning of droppedOptions(earlier, options)) report.warn(warning);
  report.adopt({ imports: new Map(earlier?.files.map((row) => [row.path, row.imports])), ...ordered });
  if (!earlier) {
    await report.save();
    context.emit({ type: "plan:created", planId: plan.id, plan });
  }
  return report;
}
