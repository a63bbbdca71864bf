import { overwritesWholeFile, readSource, tipOf, withRepositoryPaths, type PlanRequest } from "../engine/index.js";
import { MfcError } from "../model/errors/errors.js";
import { filesOfInput, lacksContent, touchedPathsOf, type FileChange } from "../model/plan.js";
import type { Task } from "../model/task.js";
import type { Attempt } from "./repair-loop.js";

interface Generated {
  files: FileChange[];
  warnings: string[];
}

/** Reads a generator's change. A generator decides only what files contain, so no command that it names is run. */
export async function readChange(request: PlanRequest, change: string): Promise<Generated> {
  // A generator is given paths from the root, wherever the build was started.
  const context = { ...request.context, cwd: request.context.root };
  const { input, warnings } = await readSource({ ...request, context, options: { skipChecks: true } }, change);
  const files = filesOfInput(input).map((file) => withRepositoryPaths(request.context.root, file));
  return { files, warnings: [...warnings, ...(input.checks ? ["The generator's own checks were not run."] : [])] };
}

/**
 * Reads an attempt's change, and checks that it does what the task's action says to the task's file. Also returns the
 * `base` for the change's plan.
 */
export async function generatedFiles(
  request: PlanRequest,
  attempt: Attempt,
  { action, file: path }: Task,
): Promise<Generated & { base: string | undefined }> {
  const { context, target } = request;
  const { files, warnings } = await readChange(request, attempt.generatedCode ?? '{"files": []}');
  const hint = "Give the new text of each file.";
  const empty = files.find(lacksContent);
  if (empty) throw new MfcError("GENERATOR_FAILED", `The generator gave no content for ${empty.path}.`, { hint });
  const isTouched = files.flatMap(touchedPathsOf).some((name) => name === path || name.startsWith(`${path}/`));
  if (path !== undefined && !isTouched) {
    const snapshot = context.session.objects.at(await tipOf(context, target));
    if (action === "CREATE" && !(await snapshot.exists(path)))
      throw new MfcError("GENERATOR_FAILED", `The generator did not create ${path}.`, { hint });
    // If the reply only fixes the file's callers, the file must still be deleted.
    if (action === "DELETE" && (await snapshot.entry(path))) files.push({ path, operation: "delete" });
    if (action === "UPDATE" && attempt.generatedCode !== null) warnings.push(`The generator left ${path} as it was.`);
  }
  // With a base, a whole file that was generated early cannot overwrite what other tasks have changed since.
  return { files, warnings, base: (files.some(overwritesWholeFile) && attempt.base) || undefined };
}
