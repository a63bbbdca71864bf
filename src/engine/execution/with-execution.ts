import { MfcError, refuseIfAny } from "../../model/errors/errors.js";
import { filesOf, lacksContent } from "../../model/plan.js";
import type { ExecutionResult } from "../../model/results.js";
import { missingContent, type OrderedPlan } from "../input/order.js";
import type { PlanRequest, Producer } from "../input/request.js";
import { execute } from "../pipeline.js";
import { claimPlan, Run } from "./execution.js";

interface Extras {
  undoes?: string;
  /** For a plan that starts empty. */
  produce?: Producer;
  alsoExpected?: Map<string, string>;
}

/** Logs the plan and hands it to the engine. */
export async function launch(
  request: PlanRequest,
  ordered: OrderedPlan,
  { undoes, produce, alsoExpected }: Extras = {},
): Promise<ExecutionResult> {
  const { context, target, options, onto, checksUnchanged } = request;
  const plan = { ...ordered.plan, id: request.planId ?? ordered.plan.id };
  const claim = await claimPlan(context, plan.id);
  let run: Run;
  try {
    const earlier = await context.plans.loadIfSound(plan.id);
    if (earlier?.status === "completed") {
      const hint = "To make the same change again, apply it from its file.";
      throw new MfcError("ALREADY_APPLIED", `Plan ${plan.id} has already been applied.`, { hint });
    }
    run = new Run(context, { plan, target, options, claim, undoes, onto, checksUnchanged });
    run.keepsRecord = options.dryRun === true && earlier !== undefined && earlier.status !== "planned";
    run.bound.alsoExpected = alsoExpected;
    run.report.imports = ordered.imports ?? new Map(earlier?.files.map((row) => [row.path, row.imports]));
    if (!earlier) {
      await context.plans.save(plan.id, run.report.record());
      context.emit({ type: "plan:created", planId: plan.id, plan });
    }
  } catch (error) {
    claim.finish();
    throw error;
  }
  const producer = produce ?? (filesOf(plan).some(lacksContent) ? request.write : undefined);
  return execute(run, async (failure) => {
    for (const warning of ordered.notes ?? []) run.report.warn(warning);
    if (producer && !failure) refuseIfAny(ordered.problems);
    const produced = await producer?.(run, failure);
    if (failure && !produced) return false;
    if (produced) run.adopt(produced.plan);
    if (produced?.imports) run.report.imports = produced.imports;
    const unwritten = options.generate ? [] : filesOf(run.plan).filter(lacksContent);
    refuseIfAny([...(produced ?? ordered).problems, ...unwritten.map((file) => missingContent(file))]);
    return true;
  });
}
