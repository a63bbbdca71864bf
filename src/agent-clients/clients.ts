import type { AgentName } from "../model/agent-clients.js";
import { claude } from "./claude.js";
import type { AgentClient } from "./client.js";
import { codex } from "./codex.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";

export const AGENT_CLIENTS: Record<AgentName, AgentClient> = { claude, codex, gemini, cursor };

/** The files and folders in a checkout that decide which hooks any of the clients runs. */
export function agentSettingsPaths(): string[] {
  return Object.values(AGENT_CLIENTS).flatMap((client) => [client.settings, ...client.otherSettings]);
}
