import type { AgentClient, EndOfTurn } from "./client.js";
import { afterToolHook, beforeToolHook, COMMON, promptHook } from "./common.js";
import { proseOf, type HookEvent } from "./event-fields.js";

export const gemini: AgentClient = {
  ...COMMON,
  title: "Gemini CLI",
  settings: ".gemini/settings.json",
  otherSettings: [".gemini/hooks"],
  allowsComments: true,
  signs: [".gemini", "GEMINI.md"],
  anHour: 3_600_000,
  hooks: [
    promptHook("BeforeAgent"),
    beforeToolHook("BeforeTool", "run_shell_command"),
    afterToolHook("AfterTool", "run_shell_command", ["replace", "write_file"]),
    { event: "AfterAgent", role: "end", read: readEnd },
  ],
};

/**
 * Gemini sends everything that the model has said since the user's prompt, even after Esc or an error. Only the last
 * line of that is sure to belong to the last reply.
 */
function readEnd(event: HookEvent): EndOfTurn {
  const [prompt, said = ""] = [proseOf(event, "prompt"), proseOf(event, "prompt_response")];
  const replyId = prompt === undefined ? undefined : JSON.stringify([prompt, said]);
  return { kind: "end", reply: said.trimEnd().split("\n").at(-1), replyId };
}
