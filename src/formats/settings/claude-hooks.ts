// The guard's two entries in the text of Claude Code's settings.
import type { JSONPath } from "jsonc-parser";
import { GUARDED_TOOLS } from "../../model/claude-tools.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import { membersOf } from "../../base/json-object.js";
import { appendToList, nodeAt, removeAt } from "./json-splice.js";
import { parseJson } from "../documents/json.js";

export const SETTINGS_FILE = ".claude/settings.json";

/** Identifies mfc's hooks among the user's own. It is in committed settings, so it must never change. */
const MARK = "git mfc guard could not run";

/** Has no machine-specific path. Any failure, such as a missing mfc or Node, exits with 2, which blocks the tool. */
const COMMAND =
  'PATH="$PATH:${CLAUDE_PROJECT_DIR:-.}/node_modules/.bin" git-mfc guard || { [ $? = 2 ] || ' +
  `echo '${MARK}. Install git-mfc and put it and node on PATH, or remove its hooks from ${SETTINGS_FILE}.' >&2; exit 2; }`;

export function withGuardHooks(settings: string): string {
  let text = settings;
  for (const [event, tools] of Object.entries(GUARDED_TOOLS)) {
    if (findOurs(text, event)) continue;
    const group = { matcher: tools.join("|"), hooks: [{ type: "command", command: COMMAND }] };
    text = appendToList(text, ["hooks", event], group);
  }
  return text;
}

/** Also removes a group, an event or `hooks` itself if nothing else is left in it. */
export function withoutGuardHooks(settings: string): string {
  let text = settings;
  for (const event of Object.keys(GUARDED_TOOLS)) {
    for (let place = findOurs(text, event); place; place = findOurs(text, event)) {
      const [hook, group] = [place, place.slice(0, -2)];
      const hasSiblings = (one: JSONPath): boolean => nodeAt(text, one.slice(0, -1))?.children?.length !== 1;
      text = removeAt(text, [hook, group, ["hooks", event]].find(hasSiblings) ?? ["hooks"]);
    }
  }
  return text;
}

function findOurs(text: string, event: string): JSONPath | undefined {
  for (const [groupIndex, group] of groupsOf(text, event).entries()) {
    const { hooks } = membersOf(group);
    const index = Array.isArray(hooks) ? hooks.findIndex(isOurs) : -1;
    if (index !== -1) return ["hooks", event, groupIndex, "hooks", index];
  }
  return undefined;
}

function isOurs(hook: unknown): boolean {
  const { command } = membersOf(hook);
  return typeof command === "string" && command.includes(MARK);
}

function groupsOf(text: string, event: string): unknown[] {
  let settings: unknown;
  try {
    settings = JSON.parse(text);
  } catch (error) {
    throw invalid(`it is not valid JSON: ${messageOf(error)}`);
  }
  // Refuses a repeated key, of which JSON.parse sees the last and an edit would reach the first.
  parseJson(text, { code: "INVALID_CONFIG", name: SETTINGS_FILE });
  if (nodeAt(text, [])?.type !== "object") throw invalid("it must hold an object.");
  if ((nodeAt(text, ["hooks"])?.type ?? "object") !== "object") throw invalid("hooks must be an object.");
  const { [event]: groups = [] } = membersOf(membersOf(settings)["hooks"]);
  if (!Array.isArray(groups)) throw invalid(`hooks.${event} must be a list.`);
  return groups;
}

function invalid(cause: string): MfcError {
  const hint = "It was left as it is. Fix it, then try again.";
  return new MfcError("INVALID_CONFIG", `Cannot change ${SETTINGS_FILE}: ${cause}`, { hint });
}
