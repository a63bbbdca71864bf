import { chooseGenerator } from "../agent/choose-generator.js";
import { newRecord } from "../engine/execution/new-record.js";
import { forgottenFiles } from "../engine/impact/rank.js";
import { missingContent } from "../engine/input/order.js";
import { orderInput, readSource } from "../engine/input/read-input.js";
import type { PlanRequest } from "../engine/input/request.js";
import { baseAt } from "../engine/repo/base.js";
import { bindPlan } from "../engine/tree/bound-plan.js";
import { resolvePlan } from "../engine/tree/build-tree.js";
import { inspectPaths } from "../engine/tree/preflight.js";
import { withRecordedHashes } from "../engine/tree/stale.js";
import type { PlanSource } from "../formats/read-plan.js";
import { readTarget } from "../git/refs/target.js";
import { describeProblem, MfcError, refusal } from "../model/errors/errors.js";
import { filesOf, lacksContent, touchedPathsOf, type ChangePlan } from "../model/plan.js";
import { StaleWriteError } from "../model/stale.js";

/**
 * Validates, orders and logs a plan, with its files' hashes. Whatever would stop it from landing now is only a warning.
 */
export async function planOnly(request: PlanRequest, source: PlanSource, earlier: string[] = []): Promise<ChangePlan> {
  const { context, target } = request;
  const { input, warnings: notes } = await readSource(request, source);
  const {
    plan: ordered,
    problems,
    imports,
  } = await orderInput(request, input, {
    warnings: [...earlier, ...notes],
    byImports: true,
  });
  let plan = ordered;
  const error = problems.length > 0 ? refusal(problems).report() : undefined;
  if (!error) {
    const base = baseAt(await readTarget(context.repository, context.session.settings, target));
    const bound = await bindPlan(request, { plan }, base.head);
    const preflight = await inspectPaths(bound, base);
    const unwritten = chooseGenerator(context) ? [] : filesOf(plan).filter(lacksContent);
    const warnings = [
      ...plan.validationResult.warnings,
      ...(unwritten.length > 0 ? [describeProblem(missingContent(unwritten))] : []),
      ...preflight.warnings,
      ...(await forgottenFiles(context, preflight.head.commit, filesOf(plan).flatMap(touchedPathsOf))),
    ];
    try {
      await resolvePlan(bound, preflight, {
        fill: () => Promise.resolve(""),
        warn: (text) => void warnings.push(text),
      });
    } catch (obstacle) {
      warnings.push(...asWarnings(obstacle));
    }
    plan = await withRecordedHashes(bound, preflight, () => true);
    plan.validationResult = { ...plan.validationResult, warnings };
  }
  const failure = error && { status: "failed" as const, failureReason: error.message, error };
  await context.plans.save(plan.id, {
    ...newRecord(plan, imports, { requestedBranch: request.options.branch }),
    ...failure,
  });
  context.emit({ type: "plan:created", planId: plan.id, plan });
  return plan;
}

function asWarnings(obstacle: unknown): string[] {
  if (obstacle instanceof StaleWriteError) {
    return obstacle.files.map((file) => `${file.file_path} has changed since the plan's author read it.`);
  }
  if (!(obstacle instanceof MfcError) || obstacle.problems.length === 0) throw obstacle;
  return obstacle.problems.map(describeProblem);
}
