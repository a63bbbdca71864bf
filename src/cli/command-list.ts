import type { Command } from "./command.js";
import { buildCommand } from "./commands/building.js";
import { applyCommand, planCommand, runCommand } from "./commands/changing.js";
import { completionCommand } from "./commands/completion.js";
import { guardCommand } from "./commands/guard.js";
import { hooksCommand } from "./commands/hooks.js";
import { impactCommand } from "./commands/impact.js";
import { mcpCommand } from "./commands/mcp.js";
import { hashCommand, logCommand, showCommand } from "./commands/reading.js";
import { moveCommand, renameCommand } from "./commands/refactoring.js";
import { serveCommand } from "./commands/serve.js";
import { diffCommand, removeCommand, restoreCommand, snapshotsCommand, whyCommand } from "./commands/snapshots.js";
import { turnCommand } from "./commands/turn.js";
import { undoCommand } from "./commands/undo.js";
import { doctorCommand, gcCommand, initCommand, recoverCommand, schemaCommand } from "./commands/upkeep.js";
import { waitCommand } from "./commands/waiting.js";
import { workerCommand } from "./commands/worker.js";
import { cancelCommand, landCommand, startCommand, statusCommand, syncCommand } from "./commands/worktrees.js";

/** In the order of the help, which puts the daily commands first. */
const GROUPS: Record<string, Command[]> = {
  "Work in worktrees": [
    startCommand,
    statusCommand,
    diffCommand,
    landCommand,
    syncCommand,
    removeCommand,
    serveCommand,
  ],
  "Follow a landing": [waitCommand, cancelCommand, logCommand, showCommand],
  "Look back, and go back": [undoCommand, snapshotsCommand, restoreCommand, whyCommand],
  "Land a change without a worktree": [applyCommand, runCommand, moveCommand, renameCommand, buildCommand],
  "Plan a change": [planCommand, impactCommand, hashCommand, schemaCommand],
  "Set up and maintain": [
    initCommand,
    hooksCommand,
    doctorCommand,
    recoverCommand,
    gcCommand,
    completionCommand(() => COMMANDS),
  ],
  "Called by other programs": [turnCommand, guardCommand, mcpCommand, workerCommand],
};

export const COMMANDS: Command[] = Object.values(GROUPS).flat();

/** The list of all commands. yargs writes the help of each one, but cannot put commands in groups. */
export function helpText(): string {
  const width = Math.max(...COMMANDS.map(({ name }) => name.length));
  const row = ({ name, describe }: Command): string => `  ${name.padEnd(width)}  ${describe}`;
  return [
    "Land a change to many files as one checked commit, or change nothing.",
    "Usage: git mfc [-C FOLDER] [--json] COMMAND [OPTION...]",
    ...Object.entries(GROUPS).map(([title, commands]) => [`${title}:`, ...commands.map(row)].join("\n")),
    "`git mfc COMMAND -h` lists a command's options, and `git mfc --version` prints the version.",
  ].join("\n\n");
}
