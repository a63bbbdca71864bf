import type { AgentClient } from "./client.js";
import { afterToolHook, beforeToolHook, COMMON, promptHook, STOP_HOOKS } from "./common.js";

export const codex: AgentClient = {
  ...COMMON,
  title: "Codex",
  settings: ".codex/hooks.json",
  otherSettings: [".codex/config.toml", ".codex/hooks"],
  signs: [".codex"],
  anHour: 3600,
  hooks: [
    promptHook("UserPromptSubmit"),
    beforeToolHook("PreToolUse", "Bash"),
    afterToolHook("PostToolUse", "Bash", ["apply_patch"]),
    ...STOP_HOOKS,
  ],
};
