/** The coding agents that can call mfc from their hooks. Each has a file in `src/agent-clients`. */
export const AGENT_NAMES = ["claude", "codex", "gemini", "cursor"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];
