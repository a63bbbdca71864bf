const WRITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

/** The Claude Code events that the guard handles, each with the tools that it concerns. */
export const GUARDED_TOOLS = { PreToolUse: WRITING_TOOLS, PostToolUse: ["Read", ...WRITING_TOOLS] };

/** The same for the tools of mfc's own MCP server, so that what an agent has read with either kind counts for both. */
export const GUARDED_MCP_TOOLS = {
  PreToolUse: ["mcp__mfc__apply_changes"],
  PostToolUse: ["mcp__mfc__apply_changes", "mcp__mfc__read_files"],
};
