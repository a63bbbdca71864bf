// What a task comes to without a generator.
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

/** Why a task that needs code cannot do with its template. `isTaken`: its file holds something else. */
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

/** `null` for no change. It may refuse, since a build can be resumed without the generator that it began with. */
export async function plainChange(context: Context, commit: string | null, task: Task): Promise<string | null> {
  const { id, file: path = "", codeTemplate: content } = task;
  if (changesNoFile(task)) return null;
  const exists = path !== "" && (await context.session.objects.at(commit).exists(path));
  const asPlan = (change: FileChange): string => JSON.stringify({ files: [change] });
  if (!needsCode(task)) return exists ? asPlan({ path, operation: "delete" }) : null;
  const problem = templateProblem(task, exists && !(await holdsTemplate(context, commit, task)));
  if (problem) throw refusal([{ ...problem, at: id }]);
  return exists ? null : asPlan({ path, operation: "create", content });
}
