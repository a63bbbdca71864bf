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
  /** Absent if there was nothing to change. */
  checked?: Checked;
  /** Absent for a dry run too. */
  published?: Published;
}

/** What a caller does with a plan once it is logged. `landPlan` is the plain way. */
export type LandPlan = (execution: Execution, ordered: OrderedPlan) => Promise<PlanOutcome>;

/** Prepares the plan on the target and publishes it, again if the target moves in between. */
export async function landPlan(
  execution: Execution,
  ordered: OrderedPlan,
  /** For a plan that goes on top of commits that are to land with it. */
  adjustBase: (base: Base) => Base = (base) => base,
): Promise<PlanOutcome> {
  const { options, target, report, lock } = execution;
  const plan = report.adopt(ordered);
  const unwritten = options.generate ? [] : filesOf(plan).filter(lacksContent);
  refuseIfAny([...ordered.problems, ...unwritten.map((file) => missingContent(file))]);

  let bound: BoundPlan | undefined;
  const observe = observerFor(execution);
  const prepareOnTip = async (): Promise<Checked | undefined> => {
    const base = adjustBase(await readBase(execution));
    bound ??= await bindPlan(execution, { ...ordered, plan }, base.head);
    return prepare(execution, bound, base, observe(bound));
  };
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const checked = await prepareOnTip().catch(async (error: unknown) => {
      if (lock.isHeld || !(error instanceof MfcError) || !UNCONFIRMED.includes(error.code)) throw error;
      await lock.take();
      return prepareOnTip();
    });
    if (!checked || options.dryRun) return { checked };
    if (options.push !== undefined && !options.noVerify)
      await runPrePush(execution, { ...checked, base: checked.planned.base }, options.push);
    const published = await publish(execution, checked);
    if (published) return { checked, published };
  }
  const message = `${target.name} or the planned files changed ${MOST_ROUNDS} times while the plan was being checked.`;
  const code = options.push === undefined ? "BRANCH_MOVED" : "PUSH_REJECTED";
  throw new MfcError(code, message, { hint: "Try again when it is quieter." });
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
