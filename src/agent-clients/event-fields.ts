// Reads the JSON that a client gives to a hook.

import path from "node:path";
import { membersOf } from "../base/json-object.js";
import { withoutBom } from "../base/text.js";
import { messageOf, MfcError } from "../model/errors/errors.js";

export type HookEvent = Record<string, unknown>;

export function parseHookEvent(input: string): HookEvent {
  if (input.trim() === "") throw badEvent("There is no event on standard input.");
  try {
    return membersOf(JSON.parse(withoutBom(input)));
  } catch (error) {
    throw badEvent(`The event is not valid JSON: ${messageOf(error)}`);
  }
}

export function textOf(members: HookEvent, key: string): string {
  const value = members[key];
  if (typeof value !== "string" || value === "" || value.includes("\0"))
    throw badEvent(`The event has no valid ${key}.`);
  return value;
}

export function optionalTextOf(members: HookEvent, key: string): string | undefined {
  return (members[key] ?? "") === "" ? undefined : textOf(members, key);
}

/** A prompt or a reply, which may be empty or missing. */
export function proseOf(members: HookEvent, key: string): string | undefined {
  const value = members[key] ?? undefined;
  if (value !== undefined && typeof value !== "string") throw badEvent(`The event has no valid ${key}.`);
  return value;
}

/** The files that a tool's input names, either under a key that one of the clients uses or in the text of a patch. */
export function filesOfTool(input: unknown): string[] {
  const members = typeof input === "string" ? { command: input } : membersOf(input);
  const key = ["notebook_path", "file_path", "path"].find((name) => name in members);
  const { command } = members;
  if (key !== undefined || command === undefined) return [textOf(members, key ?? "file_path")];
  return filesOfPatch(
    [command]
      .flat()
      .filter((word) => typeof word === "string")
      .join("\n"),
  );
}

export function filesOfPatch(text: string): string[] {
  return Array.from(
    text.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm),
    (match) => match[1]?.trim() ?? "",
  );
}

export function absolutePath(cwd: string, file: string): string {
  const home = process.env["HOME"];
  return path.resolve(cwd, home && file.startsWith("~/") ? home + file.slice(1) : file);
}

function badEvent(message: string): MfcError {
  const hint = "This command is a coding agent's hook. `git mfc hooks install` sets it up, with --claude or --agent.";
  return new MfcError("INPUT_UNREADABLE", message, { hint });
}
