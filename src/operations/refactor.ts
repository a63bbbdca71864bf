import path from "node:path";
import { joinPath } from "../base/paths.js";
import { applySource } from "../engine/apply.js";
import type { PlanRequest } from "../engine/input/request.js";
import { tipOf } from "../engine/repo/commits.js";
import { argumentPath } from "../engine/repo/paths.js";
import type { ExecutionResult } from "../model/results.js";

/** As with `git mv`, if `to` is a folder or ends in a slash, the file moves into it and keeps its name. */
export async function moveAndLand(request: PlanRequest, from: string, to: string): Promise<ExecutionResult> {
  const { context, target } = request;
  const [source, given] = [argumentPath(context, from), argumentPath(context, to).replace(/^\.$|\/$/, "")];
  const head = context.session.objects.at(await tipOf(context, target));
  const isFolder = to.endsWith("/") || (await head.treeId(given)) !== null;
  const destination = isFolder ? joinPath(given, path.posix.basename(source)) : given;
  return applySource(
    request,
    { refactors: [{ kind: "move-file", from: source, to: destination }] },
    { suggestsFix: true },
  );
}

export function renameAndLand(request: PlanRequest, file: string, from: string, to: string): Promise<ExecutionResult> {
  const step = { kind: "rename-symbol", file: argumentPath(request.context, file), from, to } as const;
  return applySource(request, { refactors: [step] }, { suggestsFix: true });
}
