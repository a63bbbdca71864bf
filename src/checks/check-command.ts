import { shellCommand } from "../system/command.js";
import type { Workspace } from "../workspace/workspace.js";
import type { FullCheck } from "./job.js";
import type { CommandOwner } from "./owner.js";
import { runInWorkspace } from "./run-command.js";

/**
 * This is well below what macOS allows for arguments and environment together, and below what Linux allows for one
 * argument, in case a script runner joins them into one `sh -c`.
 */
const MOST_ARGUMENT_BYTES = 100_000;

export type CheckCommand = Pick<FullCheck, "name" | "run" | "files" | "timeoutSeconds" | "expected">;

/** What a check is told of the change. */
export interface ChangedFiles {
  base: string | null;
  paths: string[];
  /** The change is a batch of several plans. */
  isBatch?: boolean;
}

/**
 * Runs one check's command. If the files do not fit on one command line, it runs several times, each with some of them.
 */
export async function runCheckCommand(
  owner: CommandOwner,
  workspace: Workspace,
  { name, run, files, timeoutSeconds, expected }: CheckCommand,
  change: { base: string | null; list: string },
): Promise<void> {
  if (workspace.supply.redirects.apply(run) !== run) {
    owner.report.warn(`The check "${name}" names a path in your checkout, where the change is not. Make it relative.`);
  }
  const script = !files || run.includes("$@") ? run : `${run.trimEnd()} "$@"`;
  const env = { MFC_BASE: change.base ?? "", MFC_CHANGED_FILES: change.list };
  for (const args of files ? shares(files) : [[]]) {
    const argv = [...shellCommand(script), ...(files ? ["sh", ...args] : [])];
    await runInWorkspace(owner, workspace, { kind: "check", name, command: run, argv, env, timeoutSeconds, expected });
  }
}

function shares(files: string[]): string[][] {
  const all: string[][] = [];
  let room = 0;
  // A tool would read such a name as an option.
  for (const file of files.map((name) => (/^[-+@]/.test(name) ? `./${name}` : name))) {
    const size = Buffer.byteLength(file) + 9;
    if (size > room) {
      all.push([]);
      room = MOST_ARGUMENT_BYTES;
    }
    all.at(-1)?.push(file);
    room -= size;
  }
  return all;
}
