// Tells a working agent about other agents' work. Starting the whole program is slow, so a cheap test comes first.

import fs from "node:fs";
import path from "node:path";
import { listSome } from "../base/collections.js";
import { withoutEnding } from "../base/text.js";
import type { FoundCheckout } from "../git/find-checkout.js";
import { uncommittedFiles } from "../git/uncommitted-files.js";
import type { StatusResult, SyncResult } from "../model/worktrees.js";
import { entriesOf } from "../store/read-records.js";
import { TurnRecords } from "../store/turn-records.js";
import { bestEffort, readText, realPath } from "../system/plain-files.js";
import { runAndWait } from "../system/run-and-wait.js";

/** Claude Code ends a prompt's hook after 30 s. */
const LONGEST_WAIT_MS = 10_000;
const MOST_NAMES = 20;

/**
 * Runs an mfc command and returns its JSON. If it fails, returns `{}`, so that the agent's hook does not fail.
 */
function runMfc({ root }: FoundCheckout, ...args: string[]): unknown {
  const options = { cwd: root, env: process.env, timeout: LONGEST_WAIT_MS };
  return JSON.parse(runAndWait(process.execPath, [process.argv[1] ?? "", ...args, "--json"], options) ?? "{}");
}

function isLinked({ gitDir, stateDir }: FoundCheckout): boolean {
  return gitDir !== path.dirname(stateDir);
}

/** At a prompt, syncs a worktree that has nothing to land. Returns a message for the agent if any file changed. */
export function bringUpToDate(checkout: FoundCheckout): string | undefined {
  if (!isLinked(checkout) || uncommittedFiles(checkout.root, process.env)?.size !== 0) return undefined;
  const { target, files = [] } = (runMfc(checkout, "sync", "--if-idle") as Partial<SyncResult>).worktrees?.[0] ?? {};
  if (files.length === 0) return undefined;
  return `mfc has brought ${target} into this worktree. These files changed: ${listSome(files, MOST_NAMES)}.`;
}

/**
 * After an edit, returns a message that names the worktrees whose agents have changed the same file in a conflicting
 * way. Each is named only once. `records` is the session's, or `undefined` if its client cannot pass on a message.
 */
export function newOverlaps(
  checkout: FoundCheckout,
  records: TurnRecords | undefined,
  file: string,
): string | undefined {
  if (!isLinked(checkout)) return undefined;
  const { root, stateDir } = checkout;
  const commonDir = path.dirname(stateDir);
  const name = path.relative(root, file);
  const everyone = TurnRecords.ofAllSessions(stateDir);
  everyone.mark("edited", file);
  if (!records) return undefined;
  const bytesIn = (top: string): string | undefined =>
    bestEffort(() => fs.readFileSync(path.join(top, name), "latin1"));
  const others = entriesOf(path.join(commonDir, "worktrees"))
    .flatMap((gitDir) => {
      const link = readText(path.join(gitDir, "gitdir"));
      return link === undefined ? [] : realPath(path.dirname(path.resolve(gitDir, withoutEnding(link))));
    })
    .filter((other) => other !== root && everyone.isMarked("edited", path.join(other, name)))
    .filter((other) => !records.isMarked("overlap", file, other))
    // If the file is the same as in the main checkout, that edit has most likely landed.
    .filter((other) => bytesIn(other) !== bytesIn(path.dirname(commonDir)));
  if (others.length === 0) return undefined;

  const own = (runMfc(checkout, "status", "--offline") as Partial<StatusResult>).worktrees?.find(
    (one) => one.path === root,
  );
  const found = own?.overlaps?.filter((one) => others.includes(one.path) && one.files.includes(name)) ?? [];
  if (found.length === 0) return undefined;
  for (const other of found) records.mark("overlap", file, other.path);
  const names = listSome(found.map((one) => one.branch ?? one.path));
  return `mfc: your change to ${name} conflicts with work that has not landed yet, in ${names}. Whichever lands second will have to resolve that. Go on with your task, keep this change as small as you can, and leave the other worktree alone.`;
}
