// Coding agents as their hooks see them. The events have the keys that the real clients send.
import assert from "node:assert/strict";

const patchOf = (file) => `*** Begin Patch\n*** Update File: ${file}\n@@\n-old\n+new\n*** End Patch`;
const tool = (hook_event_name, tool_name, tool_input) => ({ hook_event_name, tool_name, tool_input });
const LIKE_CLAUDE = {
  prompt: (prompt) => [{ hook_event_name: "UserPromptSubmit", prompt }],
  before: (command) => [tool("PreToolUse", "Bash", { command })],
  after: (command) => [tool("PostToolUse", "Bash", { command })],
  reply: (text) => [{ hook_event_name: "Stop", last_assistant_message: text }],
};

export const CLIENTS = {
  claude: {
    ...LIKE_CLAUDE,
    settings: ".claude/settings.local.json",
    edit: (file_path) => [tool("PostToolUse", "Edit", { file_path })],
  },
  codex: {
    ...LIKE_CLAUDE,
    settings: ".codex/hooks.json",
    edit: (file) => [tool("PostToolUse", "apply_patch", { command: patchOf(file) })],
  },
  gemini: {
    settings: ".gemini/settings.json",
    prompt: (prompt) => [{ hook_event_name: "BeforeAgent", prompt }],
    before: (command) => [tool("BeforeTool", "run_shell_command", { command })],
    after: (command) => [tool("AfterTool", "run_shell_command", { command })],
    edit: (file_path) => [tool("AfterTool", "replace", { file_path })],
    reply: (text) => [{ hook_event_name: "AfterAgent", prompt_response: text }],
  },
  cursor: {
    settings: ".cursor/hooks.json",
    prompt: (prompt) => [{ hook_event_name: "beforeSubmitPrompt", prompt }],
    before: (command) => [{ hook_event_name: "beforeShellExecution", command }],
    after: (command) => [{ hook_event_name: "afterShellExecution", command }],
    edit: (file_path) => [{ hook_event_name: "afterFileEdit", file_path }],
    reply: (text) => [
      { hook_event_name: "afterAgentResponse", text },
      { hook_event_name: "stop", status: "completed" },
    ],
  },
};

/** One session of a client in the checkout `place`. `fields` are added to each of its events. */
export class Agent {
  constructor(place, { client = "claude", land = true, session = "s", env, fields } = {}) {
    Object.assign(this, { place, options: { client, land, session, env, fields }, events: CLIENTS[client] });
  }

  /** The same session after a `cd`. */
  in(place) {
    return new Agent(place, this.options);
  }

  with(fields) {
    return new Agent(this.place, { ...this.options, fields: { ...this.options.fields, ...fields } });
  }

  subagent(id) {
    return this.with({ agent_id: id, agent_type: "general-purpose" });
  }

  /** Gives the last answer, with what the agent and the user hear of it. */
  send(...events) {
    const { client, land, session, env, fields } = this.options;
    const { root } = this.place;
    const who =
      client === "cursor" ? { conversation_id: session, workspace_roots: [root] } : { session_id: session, cwd: root };
    let heard;
    for (const event of events) {
      const args = ["turn", "--agent", client, ...(land ? ["--land"] : [])];
      const { status, stdout, stderr } = this.place.mfc(args, { input: { ...who, ...event, ...fields }, env });
      assert.equal(status, 0, stderr);
      const answer = JSON.parse(stdout || "{}");
      const toAgent = answer.decision === "block" ? answer.reason : answer.followup_message;
      heard = { answer, toAgent, toUser: answer.systemMessage ?? (stderr || undefined) };
    }
    return heard;
  }

  prompt(text = "Go on.") {
    return this.send(...this.events.prompt(text));
  }

  edits(files) {
    this.place.write(files);
    for (const name of Object.keys(files)) this.send(...this.events.edit(this.place.path(name)));
  }

  /** A shell command, during which `act` happens. */
  runs(act) {
    this.send(...this.events.before("make"));
    act();
    this.send(...this.events.after("make"));
  }

  says(text) {
    const isSubagent = this.options.fields?.agent_id !== undefined;
    const events = this.events.reply(text);
    return this.send(...(isSubagent ? [{ ...events[0], hook_event_name: "SubagentStop" }] : events));
  }

  finishes(subject = "Do it") {
    return this.says(`That is all.\n\nLand: ${subject}`);
  }
}

export const subjectsOf = (repo) => repo.git("log", "--format=%s", "main").split("\n").slice(0, -1);
