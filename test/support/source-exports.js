// The pure parts that tests call directly, though the package does not export them. Tests get them from source.js.
export { readPatches } from "../../src/formats/read-patches.js";
export { readPlan } from "../../src/formats/read-plan.js";
export { readTaskList } from "../../src/formats/tasks/read-tasks.js";
export { MODE } from "../../src/model/entry.js";
export { MfcError } from "../../src/model/errors/errors.js";
export { sourcePathOf, vacatedPathOf } from "../../src/model/plan.js";
export { tidyPath } from "../../src/plan/path-rules.js";
export { orderTasks } from "../../src/plan/order/task-order.js";
export { transform } from "../../src/plan/edit/transform.js";
export { nextStep } from "../../src/engine/queue/rules.js";
export { copyRules } from "../../src/workspace/supply/copy-rules.js";
export { copyTree } from "../../src/system/copy-tree.js";
export { Redirects } from "../../src/system/redirects.js";
export { loadCredentialScanner } from "../../src/worktrees/screen/credentials.js";
export { addedMarks, conflictMarks } from "../../src/worktrees/screen/marks.js";
export { findInstalled, findSuspicious, findWipe, lostFiles } from "../../src/worktrees/screen/rules.js";
export { landSubjectOf } from "../../src/formats/land-line.js";
export { lostTests } from "../../src/engine/holds/test-cases.js";
