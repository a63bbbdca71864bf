import { resolveCommit } from "../../git/refs/refs.js";
import type { DirtyMode } from "../../model/config.js";
import { MfcError, type Problem } from "../../model/errors/errors.js";
import type { ChangePlan, FileChange } from "../../model/plan.js";
import type { OrderedPlan } from "../input/order.js";
import type { PlanRequest } from "../input/request.js";
import type { ConfiguredContext, Context } from "../repo/context.js";
import { pathValidator, withRepositoryPaths } from "../repo/paths.js";

export interface Step {
  change: FileChange;
  phase: number;
  /** These are thrown when the step's turn comes. The path of a step with problems is never looked up on the disk. */
  problems: Problem[];
  /** The rule that resolved a conflict in its file. */
  resolvedBy?: string;
}

/** A plan with all that is needed to make its tree on any base. */
export interface BoundPlan {
  context: ConfiguredContext;
  plan: ChangePlan;
  steps: Step[];
  dirty: DirtyMode;
  allowPlaceholders: boolean;
  /** The target's commit when the plan first looked at it. */
  origin: string | null;
  /** What the caller last saw of each file. These must hold as well as the hashes that mfc recorded in the plan. */
  expectedHashes: Map<string, string>;
}

export async function bindPlan(
  { context, options }: PlanRequest,
  { plan: given, expectedHashes = new Map() }: Pick<OrderedPlan, "plan" | "expectedHashes">,
  origin: string | null,
): Promise<BoundPlan> {
  const { dirty = context.config.dirty ?? "refuse", allowPlaceholders = false } = options;
  // A name such as HEAD must keep its meaning if the plan is prepared again, or applied later.
  const plan = given.base === undefined ? given : { ...given, base: await commitNamed(context, given.base) };
  return { context, plan, steps: stepsOf(context, plan), dirty, allowPlaceholders, origin, expectedHashes };
}

async function commitNamed({ repository }: Context, name: string): Promise<string> {
  const commit = await resolveCommit(repository.git, name);
  if (commit !== null) return commit;
  const hint = "Fetch that commit, or correct or remove the plan's base.";
  throw new MfcError("UNKNOWN_COMMIT", `The plan's base ${name} is not a commit here.`, { hint });
}

function stepsOf(context: ConfiguredContext, plan: ChangePlan): Step[] {
  const validate = pathValidator(context);
  return plan.phases.flatMap(({ files }, phase) =>
    files.map((file) => {
      const change = withRepositoryPaths(context.root, file);
      return { change, phase, problems: validate(change) };
    }),
  );
}
