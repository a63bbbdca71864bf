import { patchOf } from "../git/objects/diff.js";
import type { PlanOutcome } from "./destinations/local-branch.js";
import { warnIfOnlyLocal } from "./destinations/remote-branch.js";
import { drafterFor, type DraftOn, type PlanForBase } from "./draft.js";
import type { Execution } from "./execution/execution.js";
import { observerFor } from "./execution/observer.js";
import type { OrderedPlan } from "./input/order.js";
import { assertCheckoutCanFollow, check, commitDraft } from "./prepare.js";
import { landThroughQueue } from "./queue/land-through-queue.js";
import { readBase } from "./repo/base.js";
import { bindPlan } from "./tree/bound-plan.js";
import { assertCanStart, inspectPaths } from "./tree/preflight.js";

/** What a caller does with a plan once it is logged. The default is `landPlan`. */
export type LandPlan = (execution: Execution, ordered: OrderedPlan) => Promise<PlanOutcome>;

/** Drafts the plan, commits it, checks it and publishes it, through the queue. A dry run is the same without the last step. */
export async function landPlan(execution: Execution, source: OrderedPlan | PlanForBase): Promise<PlanOutcome> {
  const draftOn = drafterFor(execution, source);
  if (execution.options.dryRun) return prepareOnly(execution, draftOn);
  const outcome = await landThroughQueue(execution, draftOn);
  if (outcome.published ?? outcome.carried) await warnIfOnlyLocal(execution);
  return outcome;
}

async function prepareOnly(execution: Execution, draftOn: DraftOn): Promise<PlanOutcome> {
  const draft = await draftOn();
  const candidate = await commitDraft(execution, draft);
  if (!candidate) return { base: draft.base };
  await assertCheckoutCanFollow(execution, candidate);
  const judged = await check(execution, draft.bound, candidate);
  if (judged.failure) throw judged.failure;
  return {
    base: draft.base,
    checked: judged.checked,
    diff: await patchOf(execution.context.repository, candidate.commit),
  };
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
