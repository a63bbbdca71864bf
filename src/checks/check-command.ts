import { nulTerminated } from "../git/exec/git.js";
import type { Worktree } from "../workspace/workspace.js";
import { shellCommand } from "../system/command.js";
import type { FullCheck } from "./check-target.js";
import { runInWorktree, type CommandOwner } from "./run-command.js";

/** Well within what macOS allows for arguments and environment, and Linux for one `sh -c` that a runner makes of them. */
const MOST_ARGUMENT_BYTES = 100_000;

/** What a check is told. */
export interface Change {
  base: string | null;
  paths: string[];
}

/** Runs one check's command. With more files than a command line holds, it runs once for each share of them. */
export async function runCheckCommand(
  owner: CommandOwner,
  worktree: Worktree,
  { name, run, files, timeoutSeconds, expected }: FullCheck,
  { base, paths }: Change,
): Promise<void> {
  const { equipment } = worktree;
  if (equipment.redirects.apply(run) !== run) {
    owner.report.warn(`The check "${name}" names a path in your checkout, where the change is not. Make it relative.`);
  }
  const script = !files || run.includes("$@") ? run : `${run.trimEnd()} "$@"`;
  for (const args of files ? shares(files) : [[]]) {
    const env = { MFC_BASE: base ?? "", MFC_CHANGED_FILES: equipment.writeOwn("changed-files", nulTerminated(paths)) };
    const argv = [...shellCommand(script), ...(files ? ["sh", ...args] : [])];
    await runInWorktree(owner, worktree, { kind: "check", name, command: run, argv, env, timeoutSeconds, expected });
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
