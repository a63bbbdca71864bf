import fs from "node:fs";
import path from "node:path";
import type { StaleFile } from "../model/stale.js";
import { ifPresent } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";

const LEDGER_NAME = "agent_trace.jsonl";

/** Whose write was refused: a plan, by its id, or an agent's own tool. */
export type Writer = string | { session_id: string; agent_id: string | undefined; tool_name: string };

export function defaultLedgerPath(stateDir: string): string {
  return path.join(stateDir, LEDGER_NAME);
}

export function ledgerPath(place: { root: string; stateDir: string; configured: string | undefined }): string {
  if (place.configured !== undefined) return path.resolve(place.root, place.configured);
  const orchestration = path.join(place.root, ".orchestration");
  const isOrchestrated = ifPresent(() => fs.statSync(orchestration))?.isDirectory();
  return isOrchestrated ? path.join(orchestration, LEDGER_NAME) : defaultLedgerPath(place.stateDir);
}

/** Adds one line for each stale file. One write to a file in append mode, so that processes never interleave. */
export function appendToLedger(file: string, conflicts: StaleFile[], writer: Writer): void {
  const timestamp = new Date().toISOString();
  const who = typeof writer === "string" ? { plan_id: writer } : { plan_id: null, ...writer };
  const lines = conflicts.map((conflict) => `${JSON.stringify({ format: 1, timestamp, ...who, ...conflict })}\n`);
  makeSharedFolder(path.dirname(file));
  const fd = fs.openSync(file, "a+");
  try {
    share(file);
    const { size } = fs.fstatSync(fd);
    const last = Buffer.from("\n");
    if (size > 0) fs.readSync(fd, last, 0, 1, size - 1);
    fs.appendFileSync(fd, (last.toString() === "\n" ? "" : "\n") + lines.join(""));
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
