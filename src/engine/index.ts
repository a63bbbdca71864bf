// The only part of the engine that `src/agent` may import.

export { applySource } from "./apply.js";
export { checkBase } from "./prepare.js";
export { type Execution } from "./execution/execution.js";
export { rankNear } from "./impact/rank.js";
export { importsOfFiles } from "./input/import-order.js";
export { type OrderedPlan } from "./input/order.js";
export { orderInput, readSource } from "./input/read-input.js";
export { makeRequest, makeRequestFor } from "./input/make-request.js";
export type { PlanRequest } from "./input/request.js";
export { landPlan, startPlan, type LandPlan } from "./pipeline.js";
export { chooseTarget, readTarget } from "../git/refs/target.js";
export { targetRules } from "./repo/rules.js";
export type { PlanOutcome } from "./destinations/local-branch.js";
export { recoverBeforeReading, recoverBeforeWriting } from "./recovery/recover.js";
export {
  changesBetween,
  commitsBetween,
  forkPoint,
  moveBranch,
  readCommitted,
  setRef,
  storedChange,
  targetAt,
  tipOf,
  type Target,
} from "./repo/commits.js";
export {
  buildStoreOf,
  withContext,
  type ConfiguredContext,
  type Context,
  type OpenedRepository,
} from "./repo/context.js";
export { matchingIgnoreRules, uncommittedAmong } from "./repo/local-files.js";
export { argumentPath, pathValidator, repositoryPath, withRepositoryPaths } from "./repo/paths.js";
export { runOnCommit } from "./repo/with-workspace.js";
export { scratchCommit } from "./tree/build-tree.js";
export { overwritesWholeFile } from "./tree/stale.js";
export { previewText } from "./repo/compiler-view.js";
