// Claude Code, Codex and Gemini CLI name their events and tools differently, but their events and answers have the same
// keys.

import { membersOf } from "../base/json-object.js";
import type { AgentClient, ClientHook, AgentAction } from "./client.js";
import { filesOfTool, optionalTextOf, proseOf, textOf, type HookEvent } from "./event-fields.js";

export const COMMON: Pick<AgentClient, "originOf" | "addContext" | "answer"> = {
  originOf: (event) => ({
    session: textOf(event, "session_id"),
    subagent: optionalTextOf(event, "agent_id"),
    cwd: optionalTextOf(event, "cwd"),
  }),
  addContext: (hookEventName, additionalContext) => ({ hookSpecificOutput: { hookEventName, additionalContext } }),
  answer: ({ forAgent, forUser }) => ({
    ...(forAgent !== undefined && { decision: "block", reason: forAgent }),
    systemMessage: forUser,
  }),
};

export function promptHook(event: string): ClientHook {
  return { event, read: (fields) => ({ kind: "prompt", text: proseOf(fields, "prompt") ?? "" }) };
}

export function beforeToolHook(event: string, shell: string): ClientHook {
  const read = (fields: HookEvent): AgentAction => {
    const { command } = membersOf(fields["tool_input"]);
    return { kind: "command-start", id: commandId(fields), command: typeof command === "string" ? command : undefined };
  };
  return { event, tools: [shell], read };
}

export function afterToolHook(event: string, shell: string, editors: string[] = []): ClientHook {
  const read = (fields: HookEvent): AgentAction | undefined => {
    const input = fields["tool_input"];
    if (fields["tool_name"] !== shell) return { kind: "edit", files: filesOfTool(input) };
    // A command that was started in the background has not ended yet.
    const { run_in_background: inClaude, is_background: inGemini } = membersOf(input);
    return inClaude === true || inGemini === true ? undefined : { kind: "command-end", id: commandId(fields) };
  };
  return { event, tools: [...editors, shell], read };
}

function commandId(event: HookEvent): string {
  return optionalTextOf(event, "tool_use_id") ?? JSON.stringify(membersOf(event["tool_input"])["command"] ?? "");
}

/** The hooks of Claude Code and Codex for the start of a subagent, and for the end of any agent's turn. */
export const STOP_HOOKS: ClientHook[] = [
  { event: "SubagentStart", read: forSubagent(() => ({ kind: "subagent-start" })) },
  { event: "Stop", role: "end", read: readStop },
  { event: "SubagentStop", role: "end", read: forSubagent(readStop) },
];

function forSubagent(read: ClientHook["read"]): ClientHook["read"] {
  return (event) => {
    // Ignore the client's own helpers, which compact the conversation or suggest a prompt. They have no type.
    if (event["agent_type"] === "") return undefined;
    // This throws if the id is missing. The event would otherwise be taken for the main agent's.
    textOf(event, "agent_id");
    return read(event);
  };
}

function readStop(event: HookEvent): AgentAction | undefined {
  if (event["permission_mode"] === "plan") return undefined;
  const runningSubagents = [event["background_tasks"]]
    .flat()
    .map(membersOf)
    .flatMap(({ id, type, status }) =>
      type === "subagent" && status === "running" && typeof id === "string" ? id : [],
    );
  return { kind: "end", reply: proseOf(event, "last_assistant_message"), runningSubagents };
}
