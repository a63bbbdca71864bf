import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { parseStored } from "../model/errors/stored.js";
import { readText } from "../system/files.js";
import type { KeptState } from "./kept-output.js";
import type { CopiesState } from "./supply/copies.js";
import type { Swept } from "./sweep.js";

const FORMAT = 1;

const stateSchema = z.object({
  /** The folder that holds the files. */
  root: z.string(),
  /** How many folders lead from the slot to `root`. Default: 1. */
  depth: z.number().optional(),
  /**
   * This is present only while the workspace is idle and was left in order. Without it, the files cannot be trusted.
   */
  warm: z
    .object({
      tree: z.string(),
      /** The settings under which the files were written. */
      conversions: z.string(),
      originals: z.array(z.string()),
      extraCopies: z.array(z.string()),
      copies: z.custom<CopiesState>((value) => typeof value === "object"),
      kept: z.custom<KeptState>((value) => typeof value === "object"),
      swept: z.custom<Swept>(Array.isArray).optional(),
    })
    .optional(),
});
export type WorkspaceState = z.infer<typeof stateSchema>;

function stateFile(slot: string): string {
  return path.join(slot, "state.json");
}

/** This is only a cache, so whatever cannot be read counts as absent. */
export function readState(slot: string): WorkspaceState | undefined {
  const file = stateFile(slot);
  try {
    return parseStored(readText(file) ?? "", { file, format: FORMAT, schema: stateSchema });
  } catch {
    return undefined;
  }
}

export function writeState(slot: string, state: WorkspaceState): void {
  const file = stateFile(slot);
  fs.mkdirSync(slot, { recursive: true });
  // If the write breaks off, the file cannot be parsed, which counts as having no state.
  fs.rmSync(file, { force: true });
  fs.writeFileSync(file, JSON.stringify({ format: FORMAT, ...state }));
}
