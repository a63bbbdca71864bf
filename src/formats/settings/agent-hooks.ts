import { stripComments, type JSONPath } from "jsonc-parser";
import { membersOf } from "../../base/json-object.js";
import { AGENT_CLIENTS, WORKTREE_EVENT, type AgentName } from "../../model/agent-clients.js";
import { GUARDED_MCP_TOOLS, GUARDED_TOOLS } from "../../model/claude-tools.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import { parseJson } from "../documents/json.js";
import { addMember, appendToList, nodeAt, removeAt } from "./json-splice.js";

// mfc's entries in the text of a coding agent's settings.

export const GUARD_SETTINGS = ".claude/settings.json";

/** Hooks that are added and removed together. */
export interface HookSet {
  /** The settings file, from a checkout's top. */
  file: string;
  /** In the command of each, to tell them from the user's own. It is in committed settings, so it must never change. */
  mark: string;
  entries: { event: string; matcher?: string; command: string; timeout?: number }[];
  /** Its hooks stand directly under their event, in no group. */
  isFlat?: boolean;
}

/** Has no machine-specific path. */
const PROGRAM = 'PATH="$PATH:${CLAUDE_PROJECT_DIR:-.}/node_modules/.bin" git-mfc';

export function guardHooks(): HookSet {
  const mark = "git mfc guard could not run";
  const advice = `${mark}. Install git-mfc and put it and node on PATH, or remove its hooks from ${GUARD_SETTINGS}.`;
  // Any failure, such as a missing mfc or Node, exits with 2, which blocks the tool.
  const command = `MFC_GUARD_ANSWER=json ${PROGRAM} guard || { [ $? = 2 ] || echo '${advice}' >&2; exit 2; }`;
  const entries = (["PreToolUse", "PostToolUse"] as const).map((event) => {
    return { event, matcher: [...GUARDED_TOOLS[event], ...GUARDED_MCP_TOOLS[event]].join("|"), command };
  });
  return { file: GUARD_SETTINGS, mark, entries };
}

export function turnHooks(agent: AgentName, land: boolean): HookSet {
  const { settings, afterEdit, endOfTurn, anHour } = AGENT_CLIENTS[agent];
  const command = `${agent === "claude" ? PROGRAM : 'PATH="$PATH:./node_modules/.bin" git-mfc'} turn --agent ${agent}`;
  const entries = [
    { event: afterEdit.event, matcher: afterEdit.tools?.join("|"), command },
    ...endOfTurn.map((event) => ({ event, command: land ? `${command} --land` : command, timeout: anHour })),
    ...(agent === "claude" ? [{ event: WORKTREE_EVENT, command, timeout: anHour }] : []),
  ];
  return { file: settings, mark: "git-mfc turn --agent", entries, isFlat: agent === "cursor" };
}

/** Replaces an entry that an earlier release, or other options, wrote. */
export function withHooks(settings: string, set: HookSet): string {
  let text = settings;
  for (const { event, matcher, command, timeout } of set.entries) {
    const wanted = set.isFlat ? { command, timeout } : { matcher, hooks: [{ type: "command", command, timeout }] };
    const found = findOurs(text, set, event);
    if (found?.command === command) continue;
    // Claude Code takes only one answer to this event, and the user's hook was there first.
    if (!found && event === WORKTREE_EVENT && entriesOf(text, set, event).length > 0) continue;
    if (set.isFlat && !nodeAt(text, ["version"])) text = addMember(text, ["version"], 1);
    text = appendToList(found ? withoutEntry(text, set, found.place) : text, ["hooks", event], wanted);
  }
  return text;
}

export function withoutHooks(settings: string, set: HookSet): string {
  let text = settings;
  for (const { event } of set.entries) {
    for (let found; (found = findOurs(text, set, event));) text = withoutEntry(text, set, found.place);
  }
  const isOnlyVersion =
    set.isFlat && text !== settings && Object.keys(membersOf(JSON.parse(text))).join() === "version";
  return isOnlyVersion ? removeAt(text, ["version"]) : text;
}

/** Also removes a group, an event or `hooks` itself if nothing else is left in it. */
function withoutEntry(text: string, { isFlat }: HookSet, place: JSONPath): string {
  const hasSiblings = (one: JSONPath): boolean => nodeAt(text, one.slice(0, -1))?.children?.length !== 1;
  return removeAt(
    text,
    [place, ...(isFlat ? [] : [place.slice(0, 3)]), place.slice(0, 2)].find(hasSiblings) ?? ["hooks"],
  );
}

function findOurs(text: string, set: HookSet, event: string): { place: JSONPath; command: string } | undefined {
  for (const [at, entry] of entriesOf(text, set, event).entries()) {
    const hooks = set.isFlat ? [entry] : membersOf(entry)["hooks"];
    for (const [index, hook] of Array.isArray(hooks) ? hooks.entries() : []) {
      const { command } = membersOf(hook);
      if (typeof command !== "string" || !command.includes(set.mark)) continue;
      return { place: ["hooks", event, at, ...(set.isFlat ? [] : ["hooks", index])], command };
    }
  }
  return undefined;
}

function entriesOf(text: string, { file }: HookSet, event: string): unknown[] {
  const invalid = (cause: string): MfcError =>
    new MfcError("INVALID_CONFIG", `Cannot change ${file}: ${cause}`, {
      hint: "It was left as it is. Fix it, then try again.",
    });
  let settings: unknown;
  try {
    settings = JSON.parse(file === AGENT_CLIENTS.gemini.settings ? stripComments(text, " ") : text);
  } catch (error) {
    throw invalid(`it is not valid JSON: ${messageOf(error)}`);
  }
  // Refuses a repeated key, of which JSON.parse sees the last and an edit would reach the first.
  parseJson(text, { code: "INVALID_CONFIG", name: file });
  if (nodeAt(text, [])?.type !== "object") throw invalid("it must hold an object.");
  if ((nodeAt(text, ["hooks"])?.type ?? "object") !== "object") throw invalid("hooks must be an object.");
  const { [event]: entries = [] } = membersOf(membersOf(settings)["hooks"]);
  if (!Array.isArray(entries)) throw invalid(`hooks.${event} must be a list.`);
  return entries;
}
