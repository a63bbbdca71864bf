import path from "node:path";
import type { AgentName } from "../model/agent-clients.js";
import type { AgentAction, Origin } from "./client.js";
import { AGENT_CLIENTS } from "./clients.js";
import { parseHookEvent, textOf } from "./event-fields.js";

export type TurnEvent = AgentAction &
  Origin & {
    agent: AgentName;
    /** The client's own name for the event. */
    eventName: string;
    cwd: string;
  };

/** Returns `undefined` for an event that mfc ignores. `folder` is used if the event names no folder. */
export function parseTurnEvent(agent: AgentName, input: string, folder: string): TurnEvent | undefined {
  const event = parseHookEvent(input);
  const name = textOf(event, "hook_event_name");
  const client = AGENT_CLIENTS[agent];
  const hook = client.hooks.find((one) => one.event === name);
  if (!hook || (hook.tools && !hook.tools.includes(textOf(event, "tool_name")))) return undefined;
  const action = hook.read(event);
  if (!action) return undefined;
  const origin = client.originOf(event);
  return { ...action, ...origin, agent, eventName: name, cwd: path.resolve(folder, origin.cwd ?? "") };
}
