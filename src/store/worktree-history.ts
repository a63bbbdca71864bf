// What has happened in each worktree: who prompted what, and how its checks and landings ended. The history stays on
// this machine, and outlives the worktree. Each day has a file of its own, so that old days can be removed while hooks
// append.

import path from "node:path";
import type { AgentName } from "../model/agent-clients.js";
import { listFolder, replaceFile } from "../system/plain-files.js";
import { appendJsonLines, readJsonLines } from "./json-lines.js";
import { makePrivateFolder, privateFolder } from "./private-folder.js";
import { entriesOf, sweep } from "./read-records.js";
import { knownWorktreeId, worktreeId } from "./worktree-ids.js";

const FORMAT = 1;
/** A turn counts as over after this long, because an interrupted turn sends no event for its end. */
const LONGEST_TURN_MS = 3_600_000;

export interface AgentSession {
  agent: AgentName | undefined;
  session: string;
  subagent: string | undefined;
}

type HistoryEntry =
  | ({ type: "prompt"; prompt: string } & AgentSession)
  /** A turn that ended with work. */
  | ({ type: "turn"; status: string; planId?: string; commit?: string } & AgentSession)
  /** The agent has stopped, with or without work. */
  | ({ type: "stop" } & AgentSession)
  /** `land` took the work `tree` for a plan, whose record says how that ended. */
  | { type: "taken"; planId: string; name: string; tree: string }
  /** A check failed on `tree`, which is the commit `base` with the work. */
  | { type: "check-failed"; planId: string; base: string | null; tree: string }
  | { type: "landed"; planId: string; commit: string };

export type PastEntry = HistoryEntry & { time: string; path: string };

function historyFolder(stateDir: string): string {
  return path.join(privateFolder(stateDir), "history");
}

function filesOf(stateDir: string, worktree: string): string[] {
  return entriesOf(path.join(historyFolder(stateDir), worktree))
    .filter((file) => file.endsWith(".jsonl"))
    .toSorted();
}

export function addToHistory(stateDir: string, worktree: { root: string; gitDir: string }, entry: HistoryEntry): void {
  const time = new Date().toISOString();
  const file = path.join(historyFolder(stateDir), worktreeId(worktree.gitDir), `${time.slice(0, 10)}.jsonl`);
  makePrivateFolder(stateDir);
  appendJsonLines(file, [{ format: FORMAT, time, path: worktree.root, ...entry }]);
}

/** Oldest first. */
export function readHistory(stateDir: string, gitDir: string): PastEntry[] {
  const id = knownWorktreeId(gitDir);
  return id === undefined ? [] : historyOf(stateDir, id);
}

/** The end of a history, oldest first. Days are read from the newest back, until `isEnough` accepts the entries. */
export function readEndOfHistory(
  stateDir: string,
  gitDir: string,
  isEnough: (entries: PastEntry[]) => boolean,
): PastEntry[] {
  const id = knownWorktreeId(gitDir);
  let entries: PastEntry[] = [];
  for (const file of id === undefined ? [] : filesOf(stateDir, id).toReversed()) {
    entries = [...readJsonLines<PastEntry>(file, FORMAT), ...entries];
    if (isEnough(entries)) break;
  }
  return entries;
}

/** What happened in all worktrees on one day, which is given as YYYY-MM-DD. */
export function readDayOfHistories(stateDir: string, day: string): PastEntry[] {
  return entriesOf(historyFolder(stateDir)).flatMap((folder) =>
    readJsonLines<PastEntry>(path.join(folder, `${day}.jsonl`), FORMAT),
  );
}

function historyOf(stateDir: string, worktree: string): PastEntry[] {
  return filesOf(stateDir, worktree).flatMap((file) => readJsonLines<PastEntry>(file, FORMAT));
}

/** By the worktree's id. */
export function readAllHistories(stateDir: string): Map<string, PastEntry[]> {
  return new Map(listFolder(historyFolder(stateDir)).map((id) => [id, historyOf(stateDir, id)]));
}

/** The sessions that were prompted in a worktree, and had not stopped by `time`. */
export function sessionsInTurn(history: PastEntry[], time = Date.now()): AgentSession[] {
  const open = new Map<string, AgentSession>();
  for (const entry of history) {
    const age = time - Date.parse(entry.time);
    if (age < 0 || age > LONGEST_TURN_MS) continue;
    if (entry.type === "prompt") open.set(entry.session, entry);
    if (entry.type === "stop") open.delete(entry.session);
  }
  return [...open.values()];
}

/**
 * Removes a worktree's prompts, and returns how many there were. The rest of the history stays, because it decides what
 * is held for a person.
 */
export function forgetPrompts(stateDir: string, worktree: string): number {
  let count = 0;
  for (const file of filesOf(stateDir, worktree)) {
    const all = readJsonLines<PastEntry>(file, FORMAT);
    const kept = all.filter(({ type }) => type !== "prompt");
    count += all.length - kept.length;
    replaceFile(file, kept.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  }
  return count;
}

export function sweepHistories(stateDir: string, keepDays: number): void {
  for (const folder of entriesOf(historyFolder(stateDir))) sweep(folder, keepDays);
}
