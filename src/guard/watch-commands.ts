// No client says what a shell command wrote, so mfc compares the uncommitted files before and after each one.

import path from "node:path";
import { uncommittedFiles } from "../git/uncommitted-files.js";
import type { RunningCommand, TurnRecords } from "../store/turn-records.js";
import { lstat } from "../system/plain-files.js";

export function startWatching(records: TurnRecords, command: Omit<RunningCommand, "before">, roots: string[]): void {
  // If git cannot tell now, every file that is uncommitted afterwards counts as changed.
  const before = roots.map((root): RunningCommand["before"][number] => [
    root,
    [...(uncommittedFiles(root, process.env) ?? [])],
  ]);
  records.startCommand({ ...command, before });
}

/** Notes the files that have changed since each chosen command began. A command that git cannot tell about stays. */
export function stopWatching(records: TurnRecords, isChosen: (command: RunningCommand) => boolean): void {
  for (const command of records.runningCommands().filter(isChosen)) {
    let isKnown = true;
    for (const [root, files] of command.before) {
      const [before, after] = [new Map(files), uncommittedFiles(root, process.env)];
      isKnown &&= after !== undefined || !lstat(path.join(root, ".git"));
      for (const [name, version] of after ?? []) {
        if (before.get(name) !== version)
          records.note({ kind: "changed", file: path.join(root, name), subagent: command.subagent });
      }
    }
    if (isKnown) records.endCommand(command);
  }
}
