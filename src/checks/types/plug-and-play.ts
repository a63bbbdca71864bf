// Under Yarn's Plug'n'Play, packages lie in zip files that only the project's own, patched TypeScript can read.
import path from "node:path";
import type { TypeCheckReport, TypeCheckRequest } from "../../analysis/typecheck/check-types.js";
import type { Finding } from "../../analysis/typecheck/findings.js";
import { ancestorsOf } from "../../base/paths.js";
import { runCommand } from "../../system/command.js";
import { bestEffort, lstat } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import type { Workspace } from "../../workspace/workspace.js";
import { touchedBy, type Change } from "../job.js";
import type { Runner } from "../runner.js";

const MAP = ".pnp.cjs";
/**
 * Looks for TypeScript from the root and from the folders of the changed files, because only one package may depend on
 * it.
 */
const FIND_TSC = `for (const from of process.argv.slice(1)) try {
  const find = require("module").createRequire(from);
  require("fs").writeSync(1, JSON.stringify({ script: find.resolve("typescript/bin/tsc"), version: find("typescript/package.json").version }));
  break;
} catch {}`;
const CANNOT_FIND = [2307, 2688, 2792, 2875, 2882];

export function usesPlugAndPlay({ root, originals }: Workspace): boolean {
  return originals.includes(MAP) || lstat(path.join(root, MAP)) !== undefined;
}

export async function findMappedTsc(runner: Runner, change: Change, head: string): Promise<TypeCheckRequest["tsc"]> {
  const touched = touchedBy(change);
  // Never run a compiler that the plan itself could have written.
  if (touched.some((file) => /^\.(pnp\.|yarn\/)/.test(file))) return undefined;
  const { root, lock, env } = (await runner.open(change.at, { head, tree: change.tree })).workspace;
  const nodeOptions = ["--require", `./${MAP}`];
  const starts = ["package.json", ...touched.slice(0, 50)].map((file) => path.join(root, file));
  const place = { cwd: root, env, lock, signal: runner.context.signal, keepsStdout: true };
  const { stdout } = await runCommand([process.execPath, ...nodeOptions, "--eval", FIND_TSC, ...starts], place);
  return bestEffort(() => ({ ...(JSON.parse(stdout.toString()) as { script: string; version: string }), nodeOptions }));
}

/**
 * Drops the errors about packages that the project declares but the compiler cannot read. The change did not cause
 * those.
 */
export function withoutUnreadPackages(report: TypeCheckReport, root: string): TypeCheckReport {
  const isDeclared = ({ file, message }: Finding): boolean => {
    const name = /'((?:@[^/']+\/)?[^./'][^/']*)[^']*'/.exec(message)?.[1]?.replace(/^node:.*/, "node");
    const manifests = ["", ...ancestorsOf(file)].map((folder) =>
      readIfReadable(path.join(root, folder, "package.json")),
    );
    return manifests.some((text) => text?.includes(`"${name}"`) || text?.includes(`"@types/${name}"`));
  };
  const errors = report.errors.filter((error) => !CANNOT_FIND.includes(error.code) || !isDeclared(error));
  if (report.projects.length === 0 || (report.forTsc && errors.length === report.errors.length)) return report;
  const warning =
    "The type check could not read the packages of Yarn's Plug'n'Play, so it does not know their types. Add typescript to the project, or `yarn tsc --noEmit` to the checks.";
  return { ...report, errors, warnings: [...report.warnings, warning] };
}
