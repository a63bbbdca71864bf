// The commands that mfc puts in the settings of coding agents. Settings are shared, so no command has an absolute path.

import { GUARDED_MCP_TOOLS, GUARDED_TOOLS, SHARED_SETTINGS } from "../../agent-clients/claude.js";
import type { AgentClient, ClientHook } from "../../agent-clients/client.js";
import { AGENT_CLIENTS } from "../../agent-clients/clients.js";
import type { HookSet } from "../../formats/settings/agent-hooks.js";
import type { AgentName } from "../../model/agent-clients.js";

/** What a shell exits with if it cannot find mfc, and `env` if it cannot find Node. */
const NOT_FOUND = 127;

function projectFolder({ projectVariable }: AgentClient): string {
  return projectVariable === undefined ? "." : `\${${projectVariable}:-.}`;
}

function program(client: AgentClient): string {
  return `PATH="$PATH:${projectFolder(client)}/node_modules/.bin" git-mfc`;
}

/**
 * Status 2 blocks the tool, so a guard that crashes exits with 2. If mfc is not installed the status is 1, which only
 * tells the user. Claude Code shows the model this command with each denial, so it must have no words that could
 * mislead.
 */
export function guardHooks(): HookSet {
  const command = `${program(AGENT_CLIENTS.claude)} guard || { [ $? = ${NOT_FOUND} ] && exit 1; exit 2; }`;
  const entries = (["PreToolUse", "PostToolUse"] as const).map((event) => {
    return { event, matcher: [...GUARDED_TOOLS[event], ...GUARDED_MCP_TOOLS[event]].join("|"), command };
  });
  return { file: SHARED_SETTINGS, mark: "git-mfc guard || {", entries };
}

/** With `waits`, the client waits for the checks even if it could run the hook in the background. */
export function turnHooks(agent: AgentName, land: boolean, waits = false): HookSet {
  const client = AGENT_CLIENTS[agent];
  const { settings: file, isFlat, allowsComments } = client;
  const entries = client.hooks.map(({ event, tools, role }) => {
    const isAsync = event === client.wakesAfter && !waits;
    const ending = isAsync ? "--async || { [ $? = 2 ] && exit 2; exit 1; }" : onFailureOf(role, client);
    return {
      event,
      matcher: tools?.join("|"),
      command: `${program(client)} turn --agent ${agent}${land ? " --land" : ""} ${ending}`,
      timeout: role && client.anHour,
      asyncRewake: isAsync || undefined,
    };
  });
  return { file, mark: "git-mfc turn --agent", entries, isFlat, allowsComments };
}

/**
 * The end of a hook's command, for when mfc fails or is not installed. The user is told once in each turn, and the
 * agent is never blocked. Gemini CLI treats any status above 1 as a denial. Claude Code cannot start in a worktree
 * unless the hook makes one, so plain git does that.
 */
function onFailureOf(role: ClientHook["role"], client: AgentClient): string {
  if (role === undefined) return "2>/dev/null || true";
  if (role === "end") return "|| exit 1";
  const place = `"$(cd "${projectFolder(client)}" && pwd)/.claude/worktrees/agent-$$"`;
  return `|| { [ $? = ${NOT_FOUND} ] && w=${place} && git worktree add -q "$w" >&2 && echo "$w"; }`;
}
