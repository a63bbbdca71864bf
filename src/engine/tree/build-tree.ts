import { createCommit } from "../../git/objects/commit.js";
import { refusal, refuseIfAny } from "../../model/errors/errors.js";
import type { FileChange, PlanInput } from "../../model/plan.js";
import { missingContent } from "../input/order.js";
import { orderInput } from "../input/read-input.js";
import type { PlanRequest } from "../input/request.js";
import { baseAt, type Base } from "../repo/base.js";
import { targetAt } from "../repo/commits.js";
import { bindPlan, type BoundPlan } from "./bound-plan.js";
import { assertCanStart, inspectPaths, type Preflight } from "./preflight.js";
import { resolveFiles, type ResolveObserver } from "./resolve.js";
import type { ResolvedFiles } from "./resolved-files.js";
import { writeTree, type PlannedTree } from "./write-tree.js";

export interface TreeObserver extends ResolveObserver {
  /** Called once nothing is stale or in the way, before any file is read. */
  started?(preflight: Preflight): Promise<void>;
}

/** What each planned path will hold. Throws every reason why the plan does not fit. Writes nothing. */
export async function resolvePlan(
  bound: BoundPlan,
  preflight: Preflight,
  observer: TreeObserver,
): Promise<ResolvedFiles> {
  await assertCanStart(bound, preflight);
  await observer.started?.(preflight);
  return resolveFiles(bound, preflight, observer);
}

/** Returns `undefined` for a plan that changes nothing. */
export async function buildPlannedTree(
  bound: BoundPlan,
  base: Base,
  observer: TreeObserver,
): Promise<PlannedTree | undefined> {
  const preflight = await inspectPaths(bound, base);
  const resolved = await resolvePlan(bound, preflight, observer);
  const written = await writeTree(bound.context, preflight, resolved);
  const resolvedConflicts = preflight.steps.flatMap(({ change, resolvedBy: rule }) =>
    rule === undefined ? [] : { file: change.path, rule },
  );
  return written && { ...written, base, statuses: preflight.statuses, resolved, resolvedConflicts };
}

/** Applies `input` to `commit`, and gives the result as a commit that has no ref, no record and no checks. */
export async function scratchCommit(
  { context, target: { name }, options: { allowPlaceholders } }: PlanRequest,
  commit: string | null,
  input: Pick<PlanInput, "base"> & { files: FileChange[] },
  warn: (message: string) => void,
): Promise<string | null> {
  const request = { context, target: targetAt(commit, name), options: { skipChecks: true, allowPlaceholders } };
  const files = input.files.map((file) => ({ ...file, dependencies: undefined }));
  const { plan, problems } = await orderInput(request, { ...input, files });
  refuseIfAny(problems);
  const fill = (change: FileChange): Promise<string> => Promise.reject(refusal([missingContent(change)]));
  const base = baseAt({ target: request.target, head: commit, checkout: null });
  const planned = await buildPlannedTree(await bindPlan(request, { plan }, commit), base, { fill, warn });
  if (!planned) return commit;
  return createCommit(context.repository.git, { tree: planned.tree, parent: commit, message: "scratch", sign: false });
}
