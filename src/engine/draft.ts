import { isDeepStrictEqual } from "node:util";
import type { Config } from "../model/config.js";
import type { ErrorCode } from "../model/errors/codes.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import { filesOf, lacksContent } from "../model/plan.js";
import type { ResolvedConflict } from "../model/results.js";
import type { Execution } from "./execution/execution.js";
import { observerFor } from "./execution/observer.js";
import { holdForPerson } from "./holds/hold.js";
import { missingContent, type OrderedPlan } from "./input/order.js";
import { readBase, type Base } from "./repo/base.js";
import { bindPlan, type BoundPlan } from "./tree/bound-plan.js";
import { buildPlannedTree } from "./tree/build-tree.js";
import type { PlannedTree } from "./tree/write-tree.js";

/**
 * Without the repository's lock, these errors may only mean that another plan's landing was half done at that moment.
 */
const UNCONFIRMED: ErrorCode[] = ["STALE_FILE", "UNCOMMITTED_CHANGES", "DIRTY_CONFLICT", "FILE_IN_THE_WAY"];

/** Makes a plan whose files depend on the commit that it is built on. It may return the base with more fields set. */
export type PlanForBase = (base: Base) => Promise<{ ordered: OrderedPlan; base: Base; resolved?: ResolvedConflict[] }>;

/** A plan's tree on one base, before any hook or check has run. */
export interface Draft {
  base: Base;
  bound: BoundPlan;
  rules: Config;
  /** Absent if there is nothing to change. */
  planned: PlannedTree | undefined;
}

/** Drafts the plan on the target's tip, or on a commit that is expected to become the tip. */
export type DraftOn = (expected?: string) => Promise<Draft>;

export function drafterFor(execution: Execution, source: OrderedPlan | PlanForBase): DraftOn {
  const observe = observerFor(execution);
  let fixed: BoundPlan | undefined;
  let rules = execution.context.config;
  if (typeof source !== "function") admit(execution, source);
  return (expected) =>
    confirmingRefusals(execution, async () => {
      const start = await readBase(execution, expected);
      await haveRulesChanged(execution, start);
      if (fixed && rules !== execution.context.config) fixed = await bindPlan(execution, fixed, fixed.origin);
      rules = execution.context.config;
      const {
        ordered,
        base,
        resolved = [],
      } = typeof source === "function" ? await source(start) : { ordered: source, base: start };
      const bound = fixed ?? (await bindPlan(execution, admit(execution, ordered), base.head));
      if (ordered === source) fixed = bound;
      const planned = await buildPlannedTree(bound, base, observe(bound));
      execution.report.resolvedConflicts = [...resolved, ...(planned?.resolvedConflicts ?? [])];
      if (planned) await holdForPerson(execution, planned);
      return { base, bound, rules, planned };
    });
}

/**
 * Loads the .mfcrc that will apply when the plan lands on `base`, and returns whether it differs from the one in use.
 */
export async function haveRulesChanged({ context, readRules }: Execution, base: Base): Promise<boolean> {
  const config = (await readRules?.(base, base.commit)) ?? context.config;
  if (isDeepStrictEqual(config, context.config)) return false;
  context.config = config;
  return true;
}

/** Runs `look`. If that refuses because of what it saw in the checkout, runs it again while no landing is under way. */
export async function confirmingRefusals<T>({ lock }: Execution, look: () => Promise<T>): Promise<T> {
  try {
    return await look();
  } catch (error) {
    if (!(error instanceof MfcError) || !UNCONFIRMED.includes(error.code)) throw error;
  }
  try {
    await lock.take();
    return await look();
  } finally {
    lock.release();
  }
}

/** Logs the plan's files, and refuses it if it cannot run. */
function admit({ options, report }: Execution, ordered: OrderedPlan): OrderedPlan {
  const plan = report.adopt(ordered);
  const unwritten = options.generate ? [] : filesOf(plan).filter(lacksContent);
  refuseIfAny([...ordered.problems, ...unwritten.map((file) => missingContent(file))]);
  return { ...ordered, plan };
}
