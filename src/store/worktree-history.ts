// What has happened in each worktree: who prompted what, and how its checks and landings ended. It stays on this
// machine, and outlives the worktree. Each day has a file of its own, so that old days can go while hooks append.

import path from "node:path";
import { membersOf } from "../base/json-object.js";
import type { AgentName } from "../model/agent-clients.js";
import { bestEffort, readText } from "../system/plain-files.js";
import { appendJsonLines } from "./json-lines.js";
import { entriesOf, sweep } from "./read-records.js";
import { knownWorktreeId, worktreeId } from "./worktree-ids.js";

const FORMAT = 1;

interface Author {
  agent: AgentName | undefined;
  session: string;
  subagent: string | undefined;
}

export type HistoryEntry =
  | ({ type: "prompt"; prompt: string } & Author)
  /** A turn that ended with work. */
  | ({ type: "turn"; status: string; planId?: string; commit?: string } & Author)
  /** A check failed on `tree`, which is the commit `base` with the work. */
  | { type: "check-failed"; planId: string; base: string | null; tree: string }
  | { type: "landed"; planId: string; commit: string };

type Stored = HistoryEntry & { time: string; path: string };

function historyFolder(stateDir: string): string {
  return path.join(stateDir, "history");
}

export function addToHistory(stateDir: string, worktree: { root: string; gitDir: string }, entry: HistoryEntry): void {
  const time = new Date().toISOString();
  const file = path.join(historyFolder(stateDir), worktreeId(worktree.gitDir), `${time.slice(0, 10)}.jsonl`);
  appendJsonLines(file, [{ format: FORMAT, time, path: worktree.root, ...entry }]);
}

/** Oldest first. A line that was cut short, or is of a newer format, is passed over. */
export function readHistory(stateDir: string, gitDir: string): Stored[] {
  const id = knownWorktreeId(gitDir);
  const files = id === undefined ? [] : entriesOf(path.join(historyFolder(stateDir), id)).toSorted();
  return files
    .flatMap((file) => (readText(file) ?? "").split("\n"))
    .map((line) => bestEffort((): unknown => JSON.parse(line)))
    .filter((entry): entry is Stored => membersOf(entry)["format"] === FORMAT);
}

export function sweepHistories(stateDir: string, keepDays: number): void {
  for (const folder of entriesOf(historyFolder(stateDir))) sweep(folder, keepDays);
}
