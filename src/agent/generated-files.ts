import { overwritesWholeFile, readSource, tipOf, withRepositoryPaths, type PlanRequest } from "../engine/index.js";
import { MfcError } from "../model/errors/errors.js";
import { filesOfInput, lacksContent, touchedPathsOf, type FileChange } from "../model/plan.js";
import type { Task } from "../model/task.js";
import type { Attempt } from "./repair-loop.js";

interface Generated {
  files: FileChange[];
  warnings: string[];
}

/** Reads a generator's change. It gets to say what files hold, and nothing else: no command of its choosing runs. */
export async function readChange(request: PlanRequest, change: string): Promise<Generated> {
  // A generator is given paths from the root, wherever the build was started.
  const context = { ...request.context, cwd: request.context.root };
  const { input, warnings } = await readSource({ ...request, context, options: { skipChecks: true } }, change);
  const files = filesOfInput(input).map((file) => withRepositoryPaths(request.context.root, file));
  return { files, warnings: [...warnings, ...(input.checks ? ["The generator's own checks were not run."] : [])] };
}

/** The same for an attempt, held to what the task is to do with its file. It comes with the `base` for its plan. */
export async function generatedFiles(
  request: PlanRequest,
  attempt: Attempt,
  { action, file: path }: Task,
): Promise<Generated & { base: string | undefined }> {
  const { context, target } = request;
  const { files, warnings } = await readChange(request, attempt.generatedCode ?? '{"files": []}');
  // Whole content that was written beside other tasks must not wipe out what they have done since.
  const result = (): Generated & { base: string | undefined } => ({
    files,
    warnings,
    base: (files.some(overwritesWholeFile) && attempt.base) || undefined,
  });
  const hint = "Give the new text of each file.";
  const empty = files.find(lacksContent);
  if (empty) throw new MfcError("GENERATOR_FAILED", `The generator gave no content for ${empty.path}.`, { hint });
  const isTouched = files.flatMap(touchedPathsOf).some((name) => name === path || name.startsWith(`${path}/`));
  if (path === undefined || isTouched) return result();

  const snapshot = context.session.objects.at(await tipOf(context, target));
  if (action === "CREATE" && !(await snapshot.exists(path)))
    throw new MfcError("GENERATOR_FAILED", `The generator did not create ${path}.`, { hint });
  // A reply that only fixes the file's callers still means the deletion.
  if (action === "DELETE" && (await snapshot.entry(path))) files.push({ path, operation: "delete" });
  if (action === "UPDATE" && attempt.generatedCode !== null) warnings.push(`The generator left ${path} as it was.`);
  return result();
}
