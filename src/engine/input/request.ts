import type { Target } from "../../git/refs/target.js";
import type { ApplyOptions } from "../../model/options.js";
import type { ConfiguredContext } from "../repo/context.js";

/** Where a plan is to land, and how. */
export interface PlanRequest {
  readonly context: ConfiguredContext;
  readonly target: Target;
  readonly options: ApplyOptions;
  /** Leaves out the type check and the checks of .mfcrc, for a step that is not expected to pass them yet. */
  readonly skipsProjectChecks?: boolean;
  /** Does not repeat checks that have just passed on the same tree. */
  readonly reusesPasses?: boolean;
}
