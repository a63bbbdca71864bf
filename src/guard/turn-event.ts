import path from "node:path";
import { findCheckout } from "../git/find-checkout.js";
import { AGENT_CLIENTS, WORKTREE_EVENT, type AgentName } from "../model/agent-clients.js";
import type { TurnOptions } from "../model/hooks.js";
import { TurnRecords } from "../store/turn-records.js";
import { realPath } from "../system/plain-files.js";
import { absolutePath, filesOfTool, optionalTextOf, parseHookEvent, textOf } from "./event-fields.js";

export type TurnEvent =
  | { kind: "edit"; session: string; subagent: string | undefined; files: string[] }
  | ({ kind: "end"; cwd: string } & Pick<TurnOptions, "session" | "subagent" | "isUnfinished">)
  | { kind: "worktree"; cwd: string; name: string }
  | { kind: "other" };

/** What one client's hook event means for `turn`. `folder` is used if the event names none. */
export function parseTurnEvent(agent: AgentName, input: string, folder: string): TurnEvent {
  const event = parseHookEvent(input);
  const name = textOf(event, "hook_event_name");
  const { afterEdit, endOfTurn } = AGENT_CLIENTS[agent];
  const { workspace_roots: roots, background_tasks: tasks, permission_mode: mode, status = "completed" } = event;
  const given: unknown = optionalTextOf(event, "cwd") ?? (Array.isArray(roots) ? roots[0] : undefined);
  const cwd = path.resolve(folder, typeof given === "string" ? given : "");
  if (agent === "claude" && name === WORKTREE_EVENT) return { kind: "worktree", cwd, name: textOf(event, "name") };
  if (name !== afterEdit.event && !endOfTurn.includes(name)) return { kind: "other" };

  const who = {
    session: textOf(event, agent === "cursor" ? "conversation_id" : "session_id"),
    subagent: optionalTextOf(event, "agent_id"),
  };
  if (name === afterEdit.event) {
    const toolInput = afterEdit.tools ? event["tool_input"] : event;
    const files =
      !afterEdit.tools || afterEdit.tools.includes(textOf(event, "tool_name")) ? filesOfTool(toolInput) : [];
    return { kind: "edit", ...who, files: files.map((file) => absolutePath(cwd, file)) };
  }
  if (mode === "plan" || status !== "completed") return { kind: "other" };
  return { kind: "end", cwd, ...who, isUnfinished: Array.isArray(tasks) && tasks.length > 0 };
}

/** Notes the files in the repositories that hold them. */
export function noteEdits({ session, subagent, files }: Extract<TurnEvent, { kind: "edit" }>): void {
  for (const file of files.map((name) => realPath(name))) {
    const checkout = findCheckout(path.dirname(file));
    if (checkout) new TurnRecords(checkout.stateDir, session).noteEdit({ file, subagent });
  }
}
