// The tasks that a generator gets for a plan whose files have no content.
import { filesOf, type ChangePlan, type FileChange } from "../model/plan.js";
import { newTask, type Task } from "../model/task.js";

const MOST_LISTED = 100;

export function writingTask(plan: ChangePlan, { path, operation, reason, dependencies = [] }: FileChange): Task {
  const others = filesOf(plan).flatMap((file) => (file.path === path ? [] : file.path));
  const listed = others.slice(0, MOST_LISTED).join(", ");
  return newTask({
    id: path,
    title: `Write ${path}`,
    description: `Part of "${plan.featureId}".${listed && ` Its other files are written separately: ${listed}.`}`,
    action: operation === "create" ? "CREATE" : "UPDATE",
    file: path,
    requirements: reason ? [reason] : [],
    dependsOn: dependencies,
  });
}

export function repairTask(plan: ChangePlan): Task {
  return newTask({
    id: "repair",
    title: "Make the checks pass",
    description: `The files of "${plan.featureId}" are written, but fail the project's checks. Fix the cause.`,
    requirements: filesOf(plan).flatMap((file) => (file.reason ? `${file.path}: ${file.reason}` : [])),
  });
}
