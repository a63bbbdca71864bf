// Adds and removes mfc's hooks in the text of a client's settings file.

import { stripComments, type JSONPath } from "jsonc-parser";
import { membersOf } from "../../base/json-object.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import { parseJson } from "../documents/json.js";
import { addMember, appendToList, nodeAt, removeAt } from "./json-splice.js";

/** Hooks that are added and removed together. */
export interface HookSet {
  /** The settings file, relative to the checkout's root. */
  file: string;
  /** Text in each hook's command that tells it from the user's own hooks. Installed hooks are found by it. */
  mark: string;
  entries: { event: string; matcher?: string; command: string; timeout?: number; asyncRewake?: boolean }[];
  /** The settings list each hook directly under its event, and not in a group with a matcher. */
  isFlat?: boolean;
  allowsComments?: boolean;
}

/** Adds the hooks. An entry that an earlier release wrote, or that was installed with other options, is replaced. */
export function withHooks(settings: string, set: HookSet): string {
  let text = settings;
  for (const { event, matcher, command, timeout, asyncRewake } of set.entries) {
    const wanted = set.isFlat
      ? { command, matcher, timeout }
      : { matcher, hooks: [{ type: "command", command, timeout, asyncRewake }] };
    const found = findOurs(text, set, event);
    if (found?.command === command) continue;
    if (set.isFlat && !nodeAt(text, ["version"])) text = addMember(text, ["version"], 1);
    text = appendToList(found ? withoutEntry(text, set, found.keys) : text, ["hooks", event], wanted);
  }
  return text;
}

/** The commands of all hooks for an event, mfc's and the user's. */
export function hookCommands(text: string, set: HookSet, event: string): string[] {
  return hooksOf(text, set, event).map(({ command }) => command);
}

export function withoutHooks(settings: string, set: HookSet): string {
  let text = settings;
  for (const { event } of set.entries) {
    for (let found; (found = findOurs(text, set, event));) text = withoutEntry(text, set, found.keys);
  }
  const isOnlyVersion =
    set.isFlat && text !== settings && Object.keys(membersOf(JSON.parse(text))).join() === "version";
  return isOnlyVersion ? removeAt(text, ["version"]) : text;
}

/** Also removes a group, an event or `hooks` itself if nothing else is left in it. */
function withoutEntry(text: string, { isFlat }: HookSet, keys: JSONPath): string {
  const hasSiblings = (one: JSONPath): boolean => nodeAt(text, one.slice(0, -1))?.children?.length !== 1;
  return removeAt(text, [keys, ...(isFlat ? [] : [keys.slice(0, 3)]), keys.slice(0, 2)].find(hasSiblings) ?? ["hooks"]);
}

interface FoundHook {
  keys: JSONPath;
  /** Empty for a hook that is not a command. */
  command: string;
}

function findOurs(text: string, set: HookSet, event: string): FoundHook | undefined {
  return hooksOf(text, set, event).find(({ command }) => command.includes(set.mark));
}

function hooksOf(text: string, set: HookSet, event: string): FoundHook[] {
  return entriesOf(text, set, event).flatMap((entry, at) => {
    const hooks = set.isFlat ? [entry] : membersOf(entry)["hooks"];
    return (Array.isArray(hooks) ? hooks : []).map((hook, index) => {
      const { command } = membersOf(hook);
      const keys = ["hooks", event, at, ...(set.isFlat ? [] : ["hooks", index])];
      return { keys, command: typeof command === "string" ? command : "" };
    });
  });
}

function entriesOf(text: string, { file, allowsComments }: HookSet, event: string): unknown[] {
  const invalid = (cause: string): MfcError =>
    new MfcError("INVALID_CONFIG", `Cannot change ${file}: ${cause}`, {
      hint: "It was left as it is. Fix it, then try again.",
    });
  let settings: unknown;
  try {
    settings = JSON.parse(allowsComments ? stripComments(text, " ") : text);
  } catch (error) {
    throw invalid(`it is not valid JSON: ${messageOf(error)}`);
  }
  // This refuses a repeated key. JSON.parse would read its last value, but an edit would change the first.
  parseJson(text, { code: "INVALID_CONFIG", name: file });
  if (nodeAt(text, [])?.type !== "object") throw invalid("it must hold an object.");
  if ((nodeAt(text, ["hooks"])?.type ?? "object") !== "object") throw invalid("hooks must be an object.");
  const { [event]: entries = [] } = membersOf(membersOf(settings)["hooks"]);
  if (!Array.isArray(entries)) throw invalid(`hooks.${event} must be a list.`);
  return entries;
}
