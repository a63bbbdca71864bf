import fs from "node:fs";
import path from "node:path";
import type { StaleFile } from "../model/stale.js";
import { ifPresent } from "../system/plain-files.js";
import { appendJsonLines } from "./json-lines.js";

const LEDGER_NAME = "agent_trace.jsonl";

/** Whose write was refused: a plan, by its id, or an agent's own tool. */
type Writer = string | { session_id: string; agent_id: string | undefined; tool_name: string };

export function defaultLedgerPath(stateDir: string): string {
  return path.join(stateDir, LEDGER_NAME);
}

export function ledgerPath(place: { root: string; stateDir: string; configured: string | undefined }): string {
  if (place.configured !== undefined) return path.resolve(place.root, place.configured);
  const orchestration = path.join(place.root, ".orchestration");
  const isOrchestrated = ifPresent(() => fs.statSync(orchestration))?.isDirectory();
  return isOrchestrated ? path.join(orchestration, LEDGER_NAME) : defaultLedgerPath(place.stateDir);
}

/** Adds one line for each stale file. */
export function appendToLedger(file: string, conflicts: StaleFile[], writer: Writer): void {
  const timestamp = new Date().toISOString();
  const who = typeof writer === "string" ? { plan_id: writer } : { plan_id: null, ...writer };
  appendJsonLines(
    file,
    conflicts.map((conflict) => ({ format: 1, timestamp, ...who, ...conflict })),
    { flush: true },
  );
}
