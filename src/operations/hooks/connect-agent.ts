// Adds the hooks for `turn` to a coding agent's settings, and reports which agents have them.

import path from "node:path";
import { SHARED_SETTINGS } from "../../agent-clients/claude.js";
import { AGENT_CLIENTS } from "../../agent-clients/clients.js";
import type { Context } from "../../engine/repo/context.js";
import { hookCommands, type HookSet } from "../../formats/settings/agent-hooks.js";
import { AGENT_NAMES, type AgentName } from "../../model/agent-clients.js";
import { bestEffort, lstat } from "../../system/files.js";
import { homeFolder } from "../../system/user-cache.js";
import { addHooks, removeHooks, settingsText } from "./agent-settings.js";
import { turnHooks } from "./hook-sets.js";

export interface ConnectedAgent {
  agent: AgentName;
  land: boolean;
  /** The command that updates its hooks, if they differ from those that this release writes. */
  update?: string;
}

export async function connectAgent(
  context: Context,
  agent: AgentName,
  land: boolean,
  waits: boolean,
): Promise<{ path: string; changed: boolean; warnings: string[] }> {
  const { wanted, taken } = hooksFor(context, agent, land, waits);
  const added = addHooks(context, wanted);
  const removed = removeHooks(context, { ...wanted, entries: taken.map(({ entry }) => entry) });
  const warnings = taken.map(
    ({ entry, file }) =>
      `${file} has a ${entry.event} hook, so mfc added none. Have yours call \`git mfc start\`, if its worktrees should get your dependencies.`,
  );
  warnings.push(...(await warnIfUncommitted(context, wanted.file)));
  return { path: added.path, changed: added.changed || removed.changed, warnings };
}

/**
 * A client accepts only one answer when it asks for a worktree. If the user has a hook for that event, mfc's entry is
 * returned in `taken` and not in `wanted`.
 */
function hooksFor(
  { root, env }: Context,
  agent: AgentName,
  land: boolean,
  waits: boolean,
): { wanted: HookSet; taken: { entry: HookSet["entries"][number]; file: string }[] } {
  const set = turnHooks(agent, land, waits);
  const userFolder = env["CLAUDE_CONFIG_DIR"] || path.join(homeFolder() ?? root, ".claude");
  const files = [path.join(root, set.file), path.join(root, SHARED_SETTINGS), path.join(userFolder, "settings.json")];
  const taken = set.entries.flatMap((entry) => {
    if (AGENT_CLIENTS[agent].hooks.find(({ event }) => event === entry.event)?.role !== "worktree") return [];
    const file = files.find((one) => commandsIn(one, set, entry.event).some((command) => !command.includes(set.mark)));
    return file === undefined ? [] : { entry, file };
  });
  return { wanted: { ...set, entries: set.entries.filter((one) => !taken.some(({ entry }) => entry === one)) }, taken };
}

/** A file that cannot be parsed counts as having no hooks, since the client cannot read it either. */
function commandsIn(file: string, set: HookSet, event: string): string[] {
  return bestEffort(() => hookCommands(settingsText(file), set, event)) ?? [];
}

/** `start` copies an untracked settings file into a new worktree, but takes a tracked one from the commit. */
async function warnIfUncommitted({ repository }: Context, file: string): Promise<string[]> {
  const git = repository.checkout?.git ?? repository.git;
  const changed = await git.text(["status", "--porcelain", "--untracked-files=no", "--", file]);
  return changed === "" ? [] : [`Git tracks ${file}, so commit it. Until then, new worktrees do not get these hooks.`];
}

/** The clients whose settings in this checkout have mfc's hooks. */
export function connectedAgents(context: Context): ConnectedAgent[] {
  return AGENT_NAMES.flatMap((agent) => {
    const set = turnHooks(agent, false);
    const ours = set.entries
      .flatMap(({ event }) => commandsIn(path.join(context.root, set.file), set, event))
      .filter((command) => command.includes(set.mark));
    if (ours.length === 0) return [];
    const land = ours.some((command) => command.includes(" --land"));
    const waits = !ours.some((command) => command.includes(" --async"));
    const wanted = hooksFor(context, agent, land, waits).wanted.entries.map(({ command }) => command);
    return { agent, land, update: wanted.join("\n") === ours.join("\n") ? undefined : installCommand(agent, land) };
  });
}

export function installCommand(agent: AgentName, land: boolean): string {
  return `git mfc hooks install --agent ${agent}${land ? " --land" : ""}`;
}

/** The client that this project shows signs of, or else one that the user has installed. */
export function likelyAgent({ root, env }: Context): AgentName {
  const isInProject = (agent: AgentName): boolean =>
    AGENT_CLIENTS[agent].signs.some((name) => lstat(path.join(root, name)));
  const isInstalled = (agent: AgentName): boolean =>
    (env["PATH"] ?? "").split(path.delimiter).some((folder) => bestEffort(() => lstat(path.join(folder, agent))));
  const tests = [(agent: AgentName): boolean => isInProject(agent) && isInstalled(agent), isInProject, isInstalled];
  return tests.flatMap((test) => AGENT_NAMES.filter(test))[0] ?? AGENT_NAMES[0];
}
