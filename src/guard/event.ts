import path from "node:path";
import { GUARDED_MCP_TOOLS, GUARDED_TOOLS } from "../agent-clients/claude.js";
import {
  absolutePath,
  filesOfPatch,
  filesOfTool,
  optionalTextOf,
  textOf,
  type HookEvent,
} from "../agent-clients/event-fields.js";
import { membersOf } from "../base/json-object.js";
import { findCheckout } from "../git/find-checkout.js";
import type { Agent } from "../store/read-records.js";
import { realPath } from "../system/plain-files.js";

/** One call of a tool on one file. Paths are absolute, and spelled as the agent spelled them. */
export interface ToolUse {
  moment: "before" | "after";
  tool: string;
  agent: Agent;
  file: string;
  cwd: string;
}

/** Returns an empty list for an event or a tool that the guard ignores. `folder` is used if the event has no `cwd`. */
export function toolUsesOf(event: HookEvent, folder: string): ToolUse[] {
  const name = textOf(event, "hook_event_name");
  if (name !== "PreToolUse" && name !== "PostToolUse") return [];
  const tool = textOf(event, "tool_name");
  const isOwnTool = GUARDED_MCP_TOOLS[name].includes(tool);
  if (!isOwnTool && !GUARDED_TOOLS[name].includes(tool)) return [];

  const cwd = path.resolve(folder, optionalTextOf(event, "cwd") ?? "");
  const moment = name === "PreToolUse" ? "before" : "after";
  const files = isOwnTool
    ? filesOfOwnTool(membersOf(event["tool_input"]), moment).map((file) =>
        path.resolve(findCheckout(realPath(cwd))?.root ?? cwd, file),
      )
    : filesOfTool(event["tool_input"]).map((file) => absolutePath(cwd, file));
  const agent = { session: textOf(event, "session_id"), subagent: optionalTextOf(event, "agent_id") };
  return files.map((file) => ({ moment, tool, agent, file, cwd }));
}

/** The lines that name a file in a diff, above a SEARCH block, and in a plan that is sent as text. */
const NAMING_LINES = [
  /^--- (?:a\/)?([^\t\n]+).*\n\+\+\+ /gm,
  /^(\S+)\n(?:```.*\n)?<{5,} SEARCH/gm,
  /(?<!\\)"(?:path|from)": *"([^"]+)"/g,
  /^ *- path: *(\S+)$/gm,
];

/** The files that a call of one of mfc's MCP tools reads or changes, relative to the repository's root. */
function filesOfOwnTool({ changes, paths, planId, dryRun }: HookEvent, moment: ToolUse["moment"]): string[] {
  // Neither a dry run nor a failed plan's files show the agent what is on the disk.
  if (moment === "after" && (dryRun === true || planId !== undefined)) return [];
  const isText = (value: unknown): value is string => typeof value === "string";
  if (Array.isArray(paths)) return paths.filter(isText);
  const text = isText(changes) ? changes : (JSON.stringify(changes) ?? "");
  return [
    ...filesOfPatch(text),
    ...NAMING_LINES.flatMap((line) => Array.from(text.matchAll(line), (match) => match[1])),
  ].filter(isText);
}
