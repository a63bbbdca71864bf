// How to start each coding agent against a scripted model, and how that model's replies look to it.
// The flags that skip approval and trust are fit for a scratch repository only.

const KEY = "dummy";
const events = (list) => list.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join("");

/**
 * A step is `{ say }` or `{ call }`, where `call` comes from one of the client's `tools`. `files` go in the home folder.
 * `start` is added to `args` for the first prompt, and `resume` for a further prompt in the same session. `isTurn` tells the conversation from side requests, such as one for a title.
 */
export const CLIENTS = {
  claude: {
    args: ["-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash", "mcp__mfc"],
    resume: ["--continue"],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    }),
    files: () => ({}),
    addServer: ["mcp", "add", "mfc", "--", "git-mfc", "mcp"],
    tools: {
      read: (file) => ({ name: "Read", input: { file_path: file } }),
      create: (file, line) => ({ name: "Write", input: { file_path: file, content: `${line}\n` } }),
      replace: (file, old, line) => ({ name: "Edit", input: { file_path: file, old_string: old, new_string: line } }),
      shell: (command) => ({ name: "Bash", input: { command } }),
      delegate: (prompt, more) => ({
        name: "Agent",
        input: { description: "A part", prompt, subagent_type: "general-purpose", run_in_background: false, ...more },
      }),
      mfc: (name, input) => ({ name: `mcp__mfc__${name}`, input }),
    },
    isTurn: (request) => request.tools?.length > 0,
    reply({ say, call }, id) {
      const [block, delta] = call
        ? [
            { type: "tool_use", id, name: call.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: say },
          ];
      const usage = { input_tokens: 1, output_tokens: 1 };
      const message = { id, type: "message", role: "assistant", model: "scripted", content: [], usage };
      return events([
        { type: "message_start", message },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ]);
    },
  },

  codex: {
    args: ["exec", "-s", "workspace-write", "--trust", "--dangerously-bypass-hook-trust"],
    start: ["go"],
    resume: ["resume", "--last", "go"],
    env: () => ({ SCRIPTED_KEY: KEY }),
    files: (url) => ({
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
mcp_servers.mfc = { command = "git-mfc", args = ["mcp"], default_tools_approval_mode = "approve", required = true }
`,
    }),
    tools: {
      create: (file, line) => patch(`*** Add File: ${file}\n+${line}`),
      replace: (file, old, line) => patch(`*** Update File: ${file}\n@@\n-${old}\n+${line}`),
      shell: (cmd) => `text(await tools.exec_command(${JSON.stringify({ cmd })}))`,
      mfc: (name, input) => `text(await tools.mcp__mfc__${name}(${JSON.stringify(input)}))`,
    },
    isTurn: () => true,
    reply({ say, call }, id) {
      const item = call
        ? { type: "custom_tool_call", name: "exec", call_id: id, input: call }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: say }] };
      return events([
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id } },
      ]);
    },
  },

  gemini: {
    args: ["-p", "go", "-m", "gemini-2.5-pro", "--approval-mode", "yolo"],
    resume: ["--resume", "latest"],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        mcpServers: { mfc: { command: "git-mfc", args: ["mcp"] } },
      }),
    }),
    tools: {
      create: (file, line) => ({ name: "write_file", args: { file_path: file, content: `${line}\n` } }),
      replace: (file, old, line) => ({
        name: "replace",
        args: { file_path: file, instruction: "Correct it.", old_string: old, new_string: line },
      }),
      shell: (command) => ({ name: "run_shell_command", args: { command } }),
      mfc: (name, args) => ({ name: `mcp_mfc_${name}`, args }),
    },
    isTurn: (request) => request.tools?.length > 0,
    reply({ say, call }) {
      const content = { role: "model", parts: [call ? { functionCall: call } : { text: say }] };
      return `data: ${JSON.stringify({ candidates: [{ content, finishReason: "STOP" }] })}\n\n`;
    },
  },
};

function patch(body) {
  return `text(await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n${body}\n*** End Patch`)}))`;
}
