import type { PlanSource, ReadPlan } from "../formats/read-plan.js";
import { MfcError, refuseIfAny, type Problem } from "../model/errors/errors.js";
import { filesOf, type ChangePlan } from "../model/plan.js";
import type { ExecutionResult, PlanLog } from "../model/results.js";
import { buildGraph, graphProblems, numberPhases } from "../plan/order/graph.js";
import { isIdLike } from "../store/ids.js";
import { execute, type ExecutionExtras } from "./execute.js";
import { checksToRepeat } from "./execution/earlier-runs.js";
import { applyFix, findFixable } from "./fix.js";
import { hashesByPath, withExpectedHashes } from "./input/expected-hashes.js";
import { withTarget } from "./input/make-request.js";
import { limitProblems, makePlan, type OrderedPlan } from "./input/order.js";
import { orderInput, readSource } from "./input/read-input.js";
import type { PlanRequest } from "./input/request.js";
import type { LandPlan } from "./pipeline.js";
import { refuseOwnChecks } from "./repo/command-config-files.js";
import type { ConfiguredContext } from "./repo/context.js";
import { pathValidator, withRepositoryPaths } from "./repo/paths.js";

/** Validates, orders and applies a plan. Even one that cannot be read gets an id, a record and a result. */
export async function applySource(
  request: PlanRequest,
  source: PlanSource,
  extras?: ExecutionExtras,
): Promise<ExecutionResult> {
  const { fix } = request.options;
  if (fix !== undefined)
    return applyFix(request, await findFixable(request.context, fix), (on) => readSource(on, source));
  const ordered = await readOrRefuse(request, source, ({ input, warnings }) =>
    orderInput(request, input, { warnings }),
  );
  return execute(request, ordered, extras);
}

/** Applies the phases in the order given. An invalid path is only reported when its file's turn comes. */
export async function applyPhases(request: PlanRequest, given: ChangePlan, land: LandPlan): Promise<ExecutionResult> {
  const { context, options } = request;
  if (options.fix !== undefined) return applySource(request, given);
  const ordered = await readOrRefuse(request, given, async (read) => {
    const input = withExpectedHashes(context.root, read.input, request.options.expectedHashes);
    const phases = numberPhases(input.phases?.map((phase) => phase.files) ?? [input.files ?? []]);
    return makePlan(context, { ...input, phases }, structuralProblems(context, { phases }));
  });
  // The caller refers to the plan by the id that it gave, so that id is kept if it is safe as a file name.
  const id: unknown = given.id;
  return execute(request, ordered, { planId: typeof id === "string" && isIdLike(id) ? id : undefined, land });
}

/** Applies a plan from the log, by default on the branch that it was made for. */
export async function applyLogged(request: PlanRequest, prefix: string, land: LandPlan): Promise<ExecutionResult> {
  const { context, options } = request;
  const record = await context.plans.find(prefix);
  const { planContent: plan, undoes, requestedBranch } = record;
  const { valid, errors } = plan.validationResult;
  if (!valid) {
    const hint = "Correct the plan, and apply it from its file.";
    throw new MfcError("INVALID_PLAN", `Plan ${plan.id} is not valid: ${errors[0]}`, { hint });
  }
  if (isUnfinishedCommand(record)) {
    const message = `Plan ${plan.id} has no files, because its command stopped before they were known.`;
    throw new MfcError("INVALID_PLAN", message, { hint: "Repeat the `git mfc run` or `git mfc land` that made it." });
  }
  if (options.refuseCommands) {
    // Refusing here leaves the plan's record unchanged, so that somebody who is allowed to can still apply it.
    refuseOwnChecks(plan);
    refuseIfAny(
      filesOf(plan)
        .map((file) => withRepositoryPaths(context.root, file))
        .flatMap(pathValidator(context)),
    );
  }
  const branch = options.branch ?? requestedBranch;
  const retargeted = branch === options.branch ? request : await withTarget(context, { ...options, branch });
  const fix = options.fix ?? record.onTopOf;
  if (fix !== undefined) {
    if (record.onTopOf !== undefined && options.fix !== undefined)
      throw new MfcError("USAGE", `Plan ${plan.id} is already a fix.`, { hint: "Leave out --fix." });
    return applyFix(request, await findFixable(context, fix), async () => ({ input: plan, warnings: [] }));
  }
  const expectedHashes = hashesByPath(context.root, options.expectedHashes);
  const checks = options.replaceChecks ? options.checks : checksToRepeat(record, options.checks);
  return execute(
    { ...retargeted, options: { ...retargeted.options, checks } },
    { plan, problems: [], expectedHashes },
    { undoes, fixes: record.fixes, land, suggestsFix: true },
  );
}

/**
 * The plan of a `run` or a `land` is empty until its files are known. Applying such an empty plan would falsely report
 * success.
 */
function isUnfinishedCommand({ files, status, error, checks, featureId }: PlanLog): boolean {
  const hasNotEnded = checks === undefined && /^(run|land) /.test(featureId);
  return files.length === 0 && status !== "completed" && (error !== undefined || hasNotEnded);
}

function structuralProblems(context: ConfiguredContext, plan: Pick<ChangePlan, "phases">): Problem[] {
  const files = filesOf(plan).map((file) => withRepositoryPaths(context.root, file));
  return [...limitProblems(files), ...graphProblems(buildGraph(files), () => true)];
}

async function readOrRefuse(
  request: PlanRequest,
  source: PlanSource,
  arrange: (read: ReadPlan) => Promise<OrderedPlan>,
): Promise<OrderedPlan> {
  let read: ReadPlan;
  try {
    read = await readSource(request, source);
  } catch (error) {
    if (!(error instanceof MfcError)) throw error;
    const { code, message, hint, problems } = error;
    const empty = { featureId: "unreadable plan", phases: [] };
    return makePlan(request.context, empty, problems.length > 0 ? problems : [{ code, message, hint }]);
  }
  return arrange(read);
}
