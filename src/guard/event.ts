import path from "node:path";
import { GUARDED_TOOLS } from "../model/claude-tools.js";
import { messageOf, MfcError } from "../model/errors/errors.js";
import { membersOf } from "../base/json-object.js";
import { withoutBom } from "../base/text.js";
import type { Agent } from "../store/read-records.js";

/** One call of a tool on one file. Paths are absolute, and spelled as the agent spelled them. */
export interface ToolUse {
  moment: "before" | "after";
  tool: string;
  agent: Agent;
  file: string;
  cwd: string;
}

/** Returns `undefined` for an event or a tool that the guard ignores. `folder` is used if the event has no `cwd`. */
export function parseEvent(input: string, folder: string): ToolUse | undefined {
  const event = membersOf(parse(input));
  const name = text(event, "hook_event_name");
  if (name !== "PreToolUse" && name !== "PostToolUse") return undefined;
  const tool = text(event, "tool_name");
  if (!GUARDED_TOOLS[name].includes(tool)) return undefined;

  const toolInput = membersOf(event["tool_input"]);
  const file = text(toolInput, tool === "NotebookEdit" && "notebook_path" in toolInput ? "notebook_path" : "file_path");
  const cwd = path.resolve(folder, optionalText(event, "cwd") ?? "");
  const home = process.env["HOME"];
  return {
    moment: name === "PreToolUse" ? "before" : "after",
    tool,
    agent: { session: text(event, "session_id"), subagent: optionalText(event, "agent_id") },
    file: path.resolve(cwd, home && file.startsWith("~/") ? home + file.slice(1) : file),
    cwd,
  };
}

function parse(input: string): unknown {
  if (input.trim() === "") throw badEvent("There is no event on standard input.");
  try {
    return JSON.parse(withoutBom(input));
  } catch (error) {
    throw badEvent(`The event is not valid JSON: ${messageOf(error)}`);
  }
}

function text(members: Record<string, unknown>, key: string): string {
  const value = members[key];
  if (typeof value !== "string" || value === "" || value.includes("\0"))
    throw badEvent(`The event has no valid ${key}.`);
  return value;
}

function optionalText(members: Record<string, unknown>, key: string): string | undefined {
  return (members[key] ?? "") === "" ? undefined : text(members, key);
}

function badEvent(message: string): MfcError {
  const hint = "This command is a Claude Code hook. `git mfc hooks install --claude` sets it up.";
  return new MfcError("INPUT_UNREADABLE", message, { hint });
}
