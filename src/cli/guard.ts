import fs from "node:fs";
import { parseEvent } from "../guard/event.js";
import { checkWrite, recordRead } from "../guard/guard.js";
import { systemCode, toMfcError } from "../model/errors/errors.js";

/** Claude Code blocks a tool only on this exit status. On any other failure, the tool runs. */
const DENY = 2;
const PAUSE_MS = 2;

/** Handles one hook event and returns the exit status. It never prints "allow", which would skip the user's prompt. */
export function runGuard(folder: string): number {
  try {
    const use = parseEvent(readStandardInput(), folder);
    if (use?.moment === "after") recordRead(use);
    const stale = use?.moment === "before" ? checkWrite(use) : undefined;
    return stale ? deny(JSON.stringify(stale)) : 0;
  } catch (cause) {
    const { message, hint } = toMfcError(cause);
    return deny(`mfc guard: ${message}${hint === undefined ? "" : `\nhint: ${hint}`}`);
  }
}

function deny(reason: string): number {
  try {
    fs.writeFileSync(2, `${reason}\n`);
  } catch {
    // The tool must be blocked even if the reason cannot be printed.
  }
  return DENY;
}

/** Avoids `process.stdin`, because Node's streams take longer to load than the whole guard. */
function readStandardInput(): string {
  // Do not wait on a terminal: nobody types an event by hand.
  if (fs.fstatSync(0).isCharacterDevice()) return "";
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    try {
      const size = fs.readSync(0, chunk);
      if (size === 0) return Buffer.concat(chunks).toString();
      chunks.push(chunk.subarray(0, size));
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
    }
  }
}
