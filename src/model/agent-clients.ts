// The coding agents whose hooks mfc can be called from. No zod here: this is loaded after every edit that an agent makes.

import { GUARDED_TOOLS } from "./claude-tools.js";

export const AGENT_NAMES = ["claude", "codex", "gemini", "cursor"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export interface AgentClient {
  /** Where its hooks are set, from a checkout's top. */
  settings: string;
  /** The event after a tool has run, and the tools that write files. With none listed, the event is only for edits. */
  afterEdit: { event: string; tools?: string[] };
  endOfTurn: string[];
  /** An hour, in the unit of its `timeout`. */
  anHour: number;
}

export const AGENT_CLIENTS: Record<AgentName, AgentClient> = {
  claude: {
    settings: ".claude/settings.local.json",
    afterEdit: { event: "PostToolUse", tools: GUARDED_TOOLS.PreToolUse },
    endOfTurn: ["Stop", "SubagentStop"],
    anHour: 3600,
  },
  codex: {
    settings: ".codex/hooks.json",
    afterEdit: { event: "PostToolUse", tools: ["apply_patch"] },
    endOfTurn: ["Stop", "SubagentStop"],
    anHour: 3600,
  },
  gemini: {
    settings: ".gemini/settings.json",
    afterEdit: { event: "AfterTool", tools: ["replace", "write_file"] },
    endOfTurn: ["AfterAgent"],
    anHour: 3_600_000,
  },
  cursor: { settings: ".cursor/hooks.json", afterEdit: { event: "afterFileEdit" }, endOfTurn: ["stop"], anHour: 3600 },
};

/** Claude Code asks for a worktree with this event. */
export const WORKTREE_EVENT = "WorktreeCreate";
