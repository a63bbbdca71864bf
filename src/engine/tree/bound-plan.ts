import type { Target } from "../../git/refs/target.js";
import type { DirtyMode } from "../../model/config.js";
import type { Problem } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import type { ChangePlan, FileChange } from "../../model/plan.js";
import type { ConfiguredContext } from "../repo/context.js";
import { pathValidator, withRepositoryPaths } from "../repo/paths.js";

export interface Step {
  change: FileChange;
  phase: number;
  /** Raised when the step's turn comes. A step with problems is never looked for on the disk. */
  problems: Problem[];
}

/** What only a caller that puts several plans together needs. */
export interface Variation {
  /** Build on `commit`, which is ahead of the target's commit `from`, and land the commits in between too. */
  onto?: { commit: string; from: string | null };
  /** Run the checks given as options even if the plan changes nothing. */
  checksUnchanged?: boolean;
}

/** A plan bound to a target: all that inspecting and resolving need. Neither changes anything. */
export interface BoundPlan extends Variation {
  context: ConfiguredContext;
  plan: ChangePlan;
  steps: Step[];
  target: Target;
  dirty: DirtyMode;
  allowPlaceholders: boolean;
  /** The remote to build on. */
  remote?: string;
  /** The target's commit when the plan first looked at it. */
  origin?: string | null;
  /** Hashes that must hold as well as those that mfc recorded in the plan. */
  alsoExpected?: Map<string, string>;
}

export function jobFor(context: ConfiguredContext, plan: ChangePlan, target: Target, options: ApplyOptions): BoundPlan {
  const { dirty = context.config.dirty ?? "refuse", allowPlaceholders = false, push: remote } = options;
  return { context, plan, steps: stepsOf(context, plan), target, dirty, allowPlaceholders, remote };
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
