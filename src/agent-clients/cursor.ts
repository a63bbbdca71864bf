import { membersOf } from "../base/json-object.js";
import { bestEffort, readText } from "../system/plain-files.js";
import type { AgentClient, AgentAction } from "./client.js";
import { promptHook } from "./common.js";
import { filesOfTool, optionalTextOf, proseOf, textOf, type HookEvent } from "./event-fields.js";

const PASSING_ANSWERS: Record<string, object> = { beforeSubmitPrompt: { continue: true }, beforeShellExecution: {} };

export const cursor: AgentClient = {
  title: "Cursor",
  settings: ".cursor/hooks.json",
  otherSettings: [".cursor/hooks"],
  isFlat: true,
  signs: [".cursor", ".cursorrules"],
  anHour: 3600,
  hooks: [
    promptHook("beforeSubmitPrompt"),
    {
      event: "beforeShellExecution",
      read: (event) => ({ kind: "command-start", id: textOf(event, "command"), command: textOf(event, "command") }),
    },
    { event: "afterShellExecution", read: (event) => ({ kind: "command-end", id: textOf(event, "command") }) },
    { event: "afterFileEdit", read: (event) => ({ kind: "edit", files: filesOfTool(event) }) },
    {
      event: "postToolUse",
      tools: ["Delete"],
      read: (event) => ({ kind: "edit", files: filesOfTool(event["tool_input"]) }),
    },
    { event: "afterAgentResponse", read: (event) => ({ kind: "reply", text: proseOf(event, "text") ?? "" }) },
    { event: "stop", role: "end", read: readStop },
  ],
  originOf(event) {
    const [root] = [event["workspace_roots"]].flat();
    const cwd = optionalTextOf(event, "cwd") ?? (typeof root === "string" ? root : undefined);
    return { session: textOf(event, "conversation_id"), subagent: undefined, cwd };
  },
  goOn: (event) => PASSING_ANSWERS[event],
  answer: ({ forAgent }) => ({ followup_message: forAgent }),
  hasNoUserMessage: true,
};

function readStop(event: HookEvent): AgentAction | undefined {
  if ((event["status"] ?? "completed") !== "completed") return undefined;
  return { kind: "end", reply: bestEffort(() => replyInTranscript(textOf(event, "transcript_path"))) };
}

/**
 * The hooks that mfc 0.1.0 installed lack `afterAgentResponse`, so the reply must be read from the transcript. That has
 * one message on each line.
 */
function replyInTranscript(file: string): string | undefined {
  const lines = (readText(file) ?? "").trimEnd().split("\n");
  const { role, message } = lines.map((line) => membersOf(JSON.parse(line))).findLast((one) => "role" in one) ?? {};
  if (role !== "assistant") return undefined;
  const parts = [membersOf(message)["content"]].flat();
  return parts.flatMap((part) => proseOf(membersOf(part), "text") ?? []).join("\n");
}
