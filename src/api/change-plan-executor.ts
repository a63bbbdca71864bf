import { withWriter } from "../agent/plan-writer.js";
import { applyPhases } from "../operations/apply.js";
import { operate } from "../engine/repo/context.js";
import { prepare } from "../engine/input/request.js";
import { applyOptionsSchema, type ApplyOptions } from "../model/options.js";
import type { ChangePlan } from "../model/plan.js";
import type { ExecutionResult } from "../model/results.js";
import { checkOptions } from "./options.js";
import { openHome, openRepository } from "./repository.js";

/** Applies plans whose phases are already settled. */
export class ChangePlanExecutor {
  constructor(
    private readonly root: string,
    private readonly options: ApplyOptions = {},
  ) {}

  /** Runs the phases as given. Rejects with a `StaleWriteError` for a stale file. */
  async execute(plan: ChangePlan): Promise<ExecutionResult> {
    const options = checkOptions(applyOptionsSchema, this.options);
    const home = await openHome(this.root);
    return operate(home, options.signal, async (context) =>
      applyPhases(withWriter(await prepare(context, options)), plan),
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
