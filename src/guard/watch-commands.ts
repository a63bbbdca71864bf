// No client says what a shell command wrote, so mfc compares the uncommitted files before and after each one.

import path from "node:path";
import { findCheckout } from "../git/find-checkout.js";
import { checkoutStatus, uncommittedFiles, versionsOf } from "../git/uncommitted-files.js";
import type { Occasion } from "../store/snapshot-store.js";
import type { RunningCommand, TurnRecords } from "../store/turn-records.js";
import { lstat } from "../system/plain-files.js";
import { trySnapshot } from "./snapshots/take.js";

/** Records the uncommitted files of each checkout before a command, and takes a snapshot from the same `git status`. */
export function startWatching(
  records: TurnRecords,
  command: Omit<RunningCommand, "before">,
  roots: string[],
  occasion: Occasion,
): void {
  const before = roots.map((root): RunningCommand["before"][number] => {
    const status = checkoutStatus(root, process.env);
    // If git cannot tell now, every file that is uncommitted afterwards counts as changed.
    if (!status) return [root, []];
    const checkout = findCheckout(root);
    if (checkout?.root === root) trySnapshot(checkout, occasion, status);
    return [root, [...versionsOf(root, status)]];
  });
  records.startCommand({ ...command, before });
}

/** Records the files that have changed since each chosen command began. If git fails, the command stays watched. */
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
