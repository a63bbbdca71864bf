import { generateAndLand } from "../agent/plan-writer.js";
import { applyPhases } from "../engine/apply.js";
import { makeRequest } from "../engine/input/make-request.js";
import { withContext } from "../engine/repo/context.js";
import { applyOptionsSchema, type ApplyOptions } from "../model/options.js";
import type { ChangePlan } from "../model/plan.js";
import type { ExecutionResult } from "../model/results.js";
import { checkOptions } from "./options.js";
import { openForOperations, openRepository } from "./repository.js";

/** Applies plans whose phases are already decided. */
export class ChangePlanExecutor {
  constructor(
    private readonly root: string,
    private readonly options: ApplyOptions = {},
  ) {}

  /** Runs the phases as given. Rejects with a `StaleWriteError` for a stale file. */
  async execute(plan: ChangePlan): Promise<ExecutionResult> {
    const options = checkOptions(applyOptionsSchema, this.options);
    const opened = await openForOperations(this.root);
    return withContext(opened, options.signal, async (context) =>
      applyPhases(await makeRequest(context, options), plan, generateAndLand),
    );
  }
}

/** Applies a logged plan. */
export async function executeChangePlan(
  planId: string,
  { root, ...options }: ApplyOptions & { root?: string } = {},
): Promise<ExecutionResult> {
  return (await openRepository(root)).applyById(planId, options);
}
