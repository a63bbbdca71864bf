// The change that a task makes if there is no generator.
import { toLf } from "../../base/text.js";
import { readCommitted, type Context } from "../../engine/index.js";
import { refusal, type Problem } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import { changesNoFile, type Task } from "../../model/task.js";
import { GENERATOR_HINT } from "../choose-generator.js";

/** A deletion or a verification needs a generator only after a failure. */
export function needsCode(task: Task): boolean {
  return !changesNoFile(task) && !(task.action === "DELETE" && task.file !== undefined);
}

/**
 * Why a task's template is not enough without a generator. `isTaken` is true if the task's file exists with other
 * content.
 */
export function templateProblem({ action, file, codeTemplate }: Task, isTaken: boolean): Problem | undefined {
  if (action !== "CREATE" || file === undefined || codeTemplate === undefined) {
    const isFragment = action === "UPDATE" && codeTemplate !== undefined;
    const why = isFragment ? "its template is only a fragment" : "it has no template for a new file";
    const message = `${why}, and there is no generator to write the code.`;
    return { code: "MISSING_CONTENT", file, message, hint: GENERATOR_HINT };
  }
  if (!isTaken) return undefined;
  const hint = `Mark the task as done, or let a generator fit it in. ${GENERATOR_HINT}`;
  return {
    code: "FILE_EXISTS",
    file,
    message: `${file} already exists, and a template never overwrites a file.`,
    hint,
  };
}

export async function holdsTemplate(context: Context, commit: string | null, task: Task): Promise<boolean> {
  const bytes = task.file === undefined ? undefined : await readCommitted(context, commit, task.file);
  return bytes !== undefined && toLf(String(bytes)) === task.codeTemplate;
}

/**
 * Returns `null` if there is nothing to change. It can still refuse the task, because a build may be resumed without
 * the generator that it began with.
 */
export async function changeWithoutGenerator(
  context: Context,
  commit: string | null,
  task: Task,
): Promise<string | null> {
  const { id, file: path = "", codeTemplate: content } = task;
  if (changesNoFile(task)) return null;
  const exists = path !== "" && (await context.session.objects.at(commit).exists(path));
  const asPlan = (change: FileChange): string => JSON.stringify({ files: [change] });
  if (!needsCode(task)) return exists ? asPlan({ path, operation: "delete" }) : null;
  const problem = templateProblem(task, exists && !(await holdsTemplate(context, commit, task)));
  if (problem) throw refusal([{ ...problem, at: id }]);
  return exists ? null : asPlan({ path, operation: "create", content });
}
