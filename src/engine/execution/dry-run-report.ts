import type { MfcError } from "../../model/errors/errors.js";
import type { ChangePlan } from "../../model/plan.js";
import type { ExecutionResult, Outcome, PlanLog } from "../../model/results.js";
import type { Context } from "../repo/context.js";
import { Report, type ReportFacts } from "./report.js";

/** The report of a dry run. Its result names no commit, and the plan keeps the status that it had. */
export class DryRunReport extends Report {
  constructor(
    context: Context,
    plan: ChangePlan,
    facts: ReportFacts,
    /** The plan's record from before this run, if it has one. */
    private readonly earlier: PlanLog | undefined,
  ) {
    super(context, plan, facts);
  }

  override success(changed: boolean): ExecutionResult {
    const { commit: _commit, ...result } = super.success(changed);
    return result;
  }

  /** If the plan has failed before, its record still describes that failure, and only gains `laterDryRun`. */
  override async save(result?: ExecutionResult, error?: MfcError): Promise<void> {
    const { earlier } = this;
    if (!earlier || earlier.status === "planned") return super.save(result, error);
    if (!result) return undefined;
    const laterDryRun = {
      at: new Date().toISOString(),
      branch: result.branch,
      error: result.error,
      checks: result.checks,
    };
    return this.context.plans.save(this.plan.id, { ...earlier, laterDryRun });
  }

  protected override record(result?: ExecutionResult, error?: MfcError): PlanLog {
    if (!result) return this.plannedRecord();
    // An invalid plan can never run, so it is logged as failed.
    if (!this.plan.validationResult.valid) return super.record(result, error);
    return { ...this.plannedRecord(), ...this.ending(result, error) };
  }

  protected override common(): Outcome {
    return { ...super.common(), dryRun: true };
  }
}
