import fs from "node:fs";
import { parseHookEvent } from "../agent-clients/event-fields.js";
import { parseTurnEvent } from "../agent-clients/turn-event.js";
import { toolUsesOf } from "../guard/event.js";
import { checkWrite, recordRead } from "../guard/guard.js";
import { noteEnding, noteEvent } from "../guard/note-event.js";
import type { AgentName } from "../model/agent-clients.js";
import { systemCode, toMfcError } from "../model/errors/errors.js";
import { blockFor } from "../system/timers.js";

/** Claude Code blocks a tool only on this exit status. On any other failure, the tool runs. */
const DENY = 2;
const PAUSE_MS = 2;

/** Handles one hook event and returns the exit status. It never prints "allow", which would skip the user's prompt. */
export function runGuard(folder: string): number {
  try {
    const event = parseHookEvent(readStandardInput());
    for (const use of toolUsesOf(event, folder)) {
      if (use.moment === "after") recordRead(use);
      const stale = use.moment === "before" ? checkWrite(use) : undefined;
      if (stale) return deny(JSON.stringify(stale));
    }
    return 0;
  } catch (cause) {
    const { message, hint } = toMfcError(cause);
    return deny(`mfc guard: ${message}${hint === undefined ? "" : `\nhint: ${hint}`}`);
  }
}

/**
 * Handles the events of `turn` that only need to be recorded. Returns the text of any other event, or of one that
 * caused an error, so that the whole program can handle it.
 */
export function noteQuickly(agent: AgentName, land: boolean, isAsync: boolean): string | undefined {
  const input = readStandardInput();
  try {
    const event = parseTurnEvent(agent, input, ".");
    if (event?.kind === "end" && isAsync) noteEnding(event);
    if (!event || event.kind === "end" || event.kind === "worktree") return input;
    const answer = noteEvent(event, land);
    if (answer) fs.writeFileSync(1, `${JSON.stringify(answer)}\n`);
    return undefined;
  } catch {
    return input;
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
export function readStandardInput(): string {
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
      blockFor(PAUSE_MS);
    }
  }
}
