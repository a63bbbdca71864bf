import type { AgentClient } from "./client.js";
import { afterToolHook, beforeToolHook, COMMON, promptHook, STOP_HOOKS } from "./common.js";
import { textOf } from "./event-fields.js";

const WRITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

/** The settings file that a team commits. The guard's hooks go there. */
export const SHARED_SETTINGS = ".claude/settings.json";

/** The events that the guard handles, and the tools that it watches in each. */
export const GUARDED_TOOLS = { PreToolUse: WRITING_TOOLS, PostToolUse: ["Read", ...WRITING_TOOLS] };

/**
 * The tools of mfc's own MCP server that the guard watches. A file that an agent has read with either kind of tool then
 * counts as read for both.
 */
export const GUARDED_MCP_TOOLS = {
  PreToolUse: ["mcp__mfc__apply_changes"],
  PostToolUse: ["mcp__mfc__apply_changes", "mcp__mfc__read_files"],
};

export const claude: AgentClient = {
  ...COMMON,
  title: "Claude Code",
  settings: ".claude/settings.local.json",
  otherSettings: [SHARED_SETTINGS, ".claude/hooks"],
  signs: [".claude", "CLAUDE.md"],
  projectVariable: "CLAUDE_PROJECT_DIR",
  anHour: 3600,
  wakesAfter: "Stop",
  hooks: [
    promptHook("UserPromptSubmit"),
    beforeToolHook("PreToolUse", "Bash"),
    afterToolHook("PostToolUse", "Bash", WRITING_TOOLS),
    afterToolHook("PostToolUseFailure", "Bash"),
    ...STOP_HOOKS,
    { event: "WorktreeCreate", role: "worktree", read: (event) => ({ kind: "worktree", name: textOf(event, "name") }) },
  ],
};
