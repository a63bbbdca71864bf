import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { executionResultSchema, type ExecutionResult } from "../model/results.js";
import { FileLock } from "../system/lock.js";
import { appendIfPresent, bestEffort, listFolder, readText, removeOlder } from "../system/plain-files.js";
import { isIdLike } from "./ids.js";

// A landing in the background has a file that its process holds a kernel lock on. The first line names the checkouts
// that the landing concerns. Later lines have its result, and the checkouts in which `wait` has shown that result.

const FORMAT = 1;
const KEPT_MS = 14 * 24 * 3_600_000;
const lineSchema = z.object({
  format: z.literal(FORMAT),
  roots: z.array(z.string()).optional(),
  result: executionResultSchema.optional(),
  toldIn: z.string().optional(),
});

export interface BackgroundLanding {
  planId: string;
  /** The checkout that it was started from, and the one whose work it lands. */
  roots: string[];
  isRunning: boolean;
  toldIn: string[];
  /** Absent while it runs, and if its process was killed. */
  result?: ExecutionResult;
}

function folderOf(stateDir: string): string {
  return path.join(stateDir, "background");
}

/** Returns the function that records the result, if there is one, and lets `wait` go on. */
export function beginBackgroundLanding(
  stateDir: string,
  planId: string,
  roots: string[],
): (result?: ExecutionResult) => void {
  removeOlder(folderOf(stateDir), KEPT_MS);
  const file = path.join(folderOf(stateDir), planId);
  const lock = FileLock.acquireBlocking(file, 1000);
  // A logged plan can run again, and its last result must then go.
  bestEffort(() => fs.truncateSync(file));
  addLine(stateDir, planId, { roots });
  return (result) => {
    if (result) addLine(stateDir, planId, { result });
    lock?.release();
  };
}

export function readBackgroundLanding(stateDir: string, planId: string): BackgroundLanding | undefined {
  const file = path.join(folderOf(stateDir), planId);
  // The lock is tested before the file is read, so that a landing that has ended always has its whole result.
  const isRunning = FileLock.isHeld(file);
  const lines = readText(file)
    ?.split("\n")
    .map((line) => bestEffort(() => lineSchema.parse(JSON.parse(line))));
  return (
    lines && {
      planId,
      roots: lines[0]?.roots ?? [],
      isRunning,
      result: lines[1]?.result,
      toldIn: lines.flatMap((line) => line?.toldIn ?? []),
    }
  );
}

/** Oldest first. */
export function listBackgroundLandings(stateDir: string): BackgroundLanding[] {
  const ids = listFolder(folderOf(stateDir)).filter(isIdLike).toSorted();
  return ids.flatMap((planId) => readBackgroundLanding(stateDir, planId) ?? []);
}

export function noteTold(stateDir: string, planId: string, root: string): void {
  addLine(stateDir, planId, { toldIn: root });
}

function addLine(stateDir: string, planId: string, line: object): void {
  const text = `${JSON.stringify({ format: FORMAT, ...line })}\n`;
  bestEffort(() => appendIfPresent(path.join(folderOf(stateDir), planId), text));
}
