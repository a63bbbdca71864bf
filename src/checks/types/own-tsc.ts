import path from "node:path";
import type { TscWork, TypeCheckRequest } from "../../analysis/typecheck/check-types.js";
import type { Finding } from "../../analysis/typecheck/findings.js";
import { introduced } from "../../analysis/typecheck/introduced.js";
import { refusal } from "../../model/errors/errors.js";
import { describeEnd, runCommand, succeeded } from "../../system/command.js";
import { mirror } from "../../system/mirror.js";
import { lstat } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import { copyRules } from "../../workspace/supply/copy-rules.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Change } from "../job.js";
import type { Runner } from "../runner.js";

// TypeScript 7 has no API, so the project's own `tsc` runs in the workspace. It is quick enough to check whole projects.

const ERROR_LINE = /^(?:(.+)\((\d+),(\d+)\): )?error TS(\d+): (.*(?:\n .*)*)/gm;

/** The errors that `tsc` finds after the change and not before. It runs on the base only if the change has errors. */
export async function errorsFromTsc(
  runner: Runner,
  change: Change,
  commit: string,
  work: TscWork,
  { renames, before }: TypeCheckRequest,
): Promise<Finding[]> {
  const run = async (content: { head: string | null; tree: string }): Promise<[Finding[], Workspace]> => {
    const { workspace } = await runner.open(change.at, content);
    const sources = new Map(work.generated.map((file) => [file, path.join(before.root, file)]));
    mirror({ root: workspace.root, sources, rules: copyRules(workspace.supply.redirects) });
    return [await runTsc(runner, workspace, work), workspace];
  };
  const [found, workspace] = await run({ head: commit, tree: change.tree });
  if (found.length === 0) return [];
  const textOf = (file: string): string => readIfReadable(path.join(workspace.root, file)) ?? "";
  const texts = new Map(found.map(({ file }) => [file, textOf(file)]));
  const [old] = await run({ head: change.base, tree: await runner.context.session.objects.treeOf(change.base) });
  const oldName = (file: string): string => renames.get(file) ?? file;
  return introduced(old, found, { oldName, texts: (file) => [textOf(oldName(file)), texts.get(file) ?? ""] });
}

async function runTsc(
  { context }: Runner,
  { root, lock, env }: Workspace,
  { script, nodeOptions = [], projects }: TscWork,
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const { config, builds } of projects.filter((project) => lstat(path.join(root, project.config)))) {
    const args = builds ? ["--build", `./${config}`] : ["--project", `./${config}`, "--noEmit"];
    const place = { cwd: root, env, lock, signal: context.signal, keepsStdout: true };
    const result = await runCommand([process.execPath, ...nodeOptions, script, ...args, "--pretty", "false"], place);
    const errors = [...result.stdout.toString().matchAll(ERROR_LINE)];
    if (!succeeded(result) && errors.length === 0) {
      const hint = 'See whether it runs in your checkout. To skip the type check, set "typecheck": false in .mfcrc.';
      throw refusal([
        { code: "ANALYSIS_FAILED", message: `tsc ${describeEnd(result)} for ${config}.`, detail: result.output, hint },
      ]);
    }
    for (const [whole, file = config, line = "1", column = "1", code, message = ""] of errors) {
      const source =
        readIfReadable(path.resolve(root, file))?.split("\n")[Number(line) - 1]?.trim().slice(0, 400) ?? "";
      findings.set(whole, {
        file,
        line: Number(line),
        column: Number(column),
        code: Number(code),
        message: message.replaceAll(`${root}/`, ""),
        source,
      });
    }
  }
  return [...findings.values()];
}
