import { Runner } from "../checks/runner.js";
import { withScratch } from "../git/session.js";
import { MfcError } from "../model/errors/errors.js";
import type { Emit } from "../model/events.js";
import type { ExecutionResult } from "../model/results.js";
import { LiveOutput } from "../store/live-output.js";
import { droppedOptions, failuresOf, lastingOptions } from "./execution/earlier-runs.js";
import { claimPlan, LandingLock } from "./execution/execution.js";
import { finish } from "./execution/finish.js";
import { Report } from "./execution/report.js";
import type { OrderedPlan } from "./input/order.js";
import type { PlanRequest } from "./input/request.js";
import { landPlan, type LandPlan } from "./pipeline.js";

const CANCEL_POLL_MS = 100;

export interface ExecutionExtras {
  /** The id to give the plan, for a caller that must note it beforehand. */
  planId?: string;
  undoes?: string;
  /** After a failure that a correction could cure, the hint says how to send one. */
  suggestsFix?: boolean;
  /** Default: `landPlan`. */
  land?: LandPlan;
}

/** Claims and logs a plan, lands it, and records how that ended. */
export async function execute(
  request: PlanRequest,
  given: OrderedPlan,
  { planId = given.plan.id, land = landPlan, ...facts }: ExecutionExtras = {},
): Promise<ExecutionResult> {
  const claim = await claimPlan(request.context, planId);
  const cancelled = new AbortController();
  const signal = AbortSignal.any([cancelled.signal, ...(request.context.signal ? [request.context.signal] : [])]);
  const noticeCancel = (): void => {
    if (claim.isCancelled) cancelled.abort(new MfcError("INTERRUPTED", "Cancelled with `git mfc cancel`."));
  };
  const output = new LiveOutput(request.context.repository.stateDir, planId);
  const emit: Emit = (event) => {
    if (event.type === "check:started") output.start(event.name);
    if (event.type === "check:output") output.add(event.name, event.text);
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
  return finish(execution, ending);
}

async function openReport(
  { context, target, options }: PlanRequest,
  ordered: OrderedPlan,
  facts: Pick<ExecutionExtras, "undoes" | "suggestsFix">,
): Promise<Report> {
  const { plan } = ordered;
  const earlier = await context.plans.loadIfSound(plan.id);
  if (earlier?.status === "completed") {
    const hint = "To make the same change again, apply it from its file.";
    throw new MfcError("ALREADY_APPLIED", `Plan ${plan.id} has already been applied.`, { hint });
  }
  const dryRun = options.dryRun ?? false;
  const report = new Report(context, plan, {
    branch: target.name,
    dryRun,
    keptRecord: dryRun && earlier?.status !== "planned" ? earlier : undefined,
    requestedBranch: options.branch,
    options: lastingOptions(options),
    earlierFailures: failuresOf(earlier),
    ...facts,
  });
  for (const warning of droppedOptions(earlier, options)) report.warn(warning);
  report.adopt({ imports: new Map(earlier?.files.map((row) => [row.path, row.imports])), ...ordered });
  if (!earlier) {
    await report.save();
    context.emit({ type: "plan:created", planId: plan.id, plan });
  }
  return report;
}
