import fs from "node:fs";
import { parseEvent } from "../guard/event.js";
import { checkWrite, recordSight } from "../guard/guard.js";
import { systemCode, toMfcError } from "../model/errors/errors.js";

/** The only status that stops a tool. The host lets any other failure through. */
const DENY = 2;
const PAUSE_MS = 2;

/** Handles one hook event and gives the exit status. A pass prints nothing: an "allow" would skip the user's prompt. */
export function runGuard(folder: string): number {
  try {
    const use = parseEvent(readStandardInput(), folder);
    if (use?.moment === "after") recordSight(use);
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
    // The status must get through even if the reason cannot.
  }
  return DENY;
}

/** Without `process.stdin`, whose streams take longer to load than all the rest. */
function readStandardInput(): string {
  // A terminal: nobody is going to type an event.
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
