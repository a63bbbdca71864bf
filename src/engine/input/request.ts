import type { Target } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { ApplyOptions } from "../../model/options.js";
import type { ConfiguredContext } from "../repo/context.js";
import type { ReadRules } from "../repo/rules.js";

/** Where a plan is to land, and how. */
export interface PlanRequest {
  readonly context: ConfiguredContext;
  readonly target: Target;
  readonly options: ApplyOptions;
  /** Absent where the rules are fixed, as for the steps of a build. */
  readonly readRules?: ReadRules;
  /** A commit that the target is fast-forwarded to with the plan, if it is behind that. */
  readonly buildsOn?: string;
  /** Leaves out the type check and the checks of .mfcrc, for a step that is not expected to pass them yet. */
  readonly skipsProjectChecks?: boolean;
  /** For `land`: the worktree that the work is from, or `null` for a branch or a commit that has none. */
  readonly workFrom?: Checkout | null;
  /** The commit goes to a pull request's branch, and `target` is fixed at the remote's commit. */
  readonly isForRequest?: boolean;
  /** With the option `unattended`: why the plan must wait for a person, whatever it changes. */
  readonly holdReason?: string;
}
