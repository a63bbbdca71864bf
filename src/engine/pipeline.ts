import type { ErrorCode } from "../model/errors/codes.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import { filesOf, lacksContent } from "../model/plan.js";
import { runPrePush } from "./checks/git-hooks.js";
import type { Execution } from "./execution/execution.js";
import { observerFor } from "./execution/observer.js";
import { missingContent, type OrderedPlan } from "./input/order.js";
import { prepare, type Checked } from "./prepare.js";
import { publish, type Published } from "./publish.js";
import { readBase, type Base } from "./repo/base.js";
import { bindPlan, type BoundPlan } from "./tree/bound-plan.js";
import { assertCanStart, inspectPaths } from "./tree/preflight.js";

/** Other plans cost one extra round at most, since the lock is kept. More are for users and other machines. */
const MOST_ROUNDS = 10;

/** Without the lock, these may only be another plan's landing seen half way. */
const UNCONFIRMED: ErrorCode[] = ["STALE_FILE", "UNCOMMITTED_CHANGES", "DIRTY_CONFLICT", "FILE_IN_THE_WAY"];

/** How a plan ended, if it did not fail. */
export interface PlanOutcome {
  /** What it was prepared on in the end. */
  base: Base;
  /** Absent if there was nothing to change. */
  checked?: Checked;
  /** Absent for a dry run too. */
  published?: Published;
}

/** What a caller does with a plan once it is logged. `landPlan` is the plain way. */
export type LandPlan = (execution: Execution, ordered: OrderedPlan) => Promise<PlanOutcome>;

/** For a plan whose files depend on the commit that it is built on. It may add to what the base says. */
export type PlanForBase = (base: Base) => Promise<{ ordered: OrderedPlan; base: Base }>;

/** Prepares the plan on the target and publishes it, again if the target moves in between. */
export async function landPlan(execution: Execution, source: OrderedPlan | PlanForBase): Promise<PlanOutcome> {
  const { options, target, lock } = execution;
  const observe = observerFor(execution);
  let fixed: BoundPlan | undefined;
  if (typeof source !== "function") admit(execution, source);
  const prepareOnTip = async (): Promise<PlanOutcome> => {
    const tip = await readBase(execution);
    const { ordered, base } = typeof source === "function" ? await source(tip) : { ordered: source, base: tip };
    const bound = fixed ?? (await bindPlan(execution, admit(execution, ordered), base.head));
    if (ordered === source) fixed = bound;
    return { base, checked: await prepare(execution, bound, base, observe(bound)) };
  };
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const { base, checked } = await prepareOnTip().catch(async (error: unknown) => {
      if (lock.isHeld || !(error instanceof MfcError) || !UNCONFIRMED.includes(error.code)) throw error;
      await lock.take();
      return prepareOnTip();
    });
    if (!checked || options.dryRun) return { base, checked };
    if (options.push !== undefined && !options.noVerify)
      await runPrePush(execution, { ...checked, base }, options.push);
    const published = await publish(execution, checked);
    if (published) return { base, checked, published };
  }
  const message = `${target.name} or the planned files changed ${MOST_ROUNDS} times while the plan was being checked.`;
  const code = options.push === undefined ? "BRANCH_MOVED" : "PUSH_REJECTED";
  throw new MfcError(code, message, { hint: "Try again when it is quieter." });
}

/** Logs the plan's files, and refuses it if it cannot run. */
function admit({ options, report }: Execution, ordered: OrderedPlan): OrderedPlan {
  const plan = report.adopt(ordered);
  const unwritten = options.generate ? [] : filesOf(plan).filter(lacksContent);
  refuseIfAny([...ordered.problems, ...unwritten.map((file) => missingContent(file))]);
  return { ...ordered, plan };
}

/** For a caller with costly work to do first: refuses a plan that is stale or blocked, and gives the commit to build on. */
export async function startPlan(execution: Execution, ordered: OrderedPlan): Promise<string | null> {
  const base = await readBase(execution);
  const bound = await bindPlan(execution, ordered, base.head);
  const preflight = await inspectPaths(bound, base);
  await assertCanStart(bound, preflight);
  if (!execution.report.hasBegun) await observerFor(execution)(bound).started?.(preflight);
  return base.commit;
}
