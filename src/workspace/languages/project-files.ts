import fs from "node:fs";
import path from "node:path";
import { parse } from "smol-toml";
import { membersOf } from "../../base/json-object.js";
import { decodeText } from "../../base/text.js";
import { listIfReadable } from "../../system/copy-tree.js";
import { bestEffort } from "../../system/plain-files.js";
import { bytesIfReadable } from "../../system/project-files.js";

export function has(...steps: string[]): boolean {
  return fs.existsSync(path.join(...steps));
}

/** Gives an empty string if the file cannot be read. */
export function textOf(...steps: string[]): string {
  const bytes = bytesIfReadable(path.join(...steps));
  return bytes ? decodeText(bytes).text : "";
}

export function pathsIn(folder: string): string[] {
  return listIfReadable(folder).map((name) => path.join(folder, name));
}

export function parseJson<T>(text: string): T | undefined {
  return bestEffort(() => JSON.parse(text) as T);
}

/** The value at `keys` in a TOML document, if that parses and has one. */
export function tomlValue(text: string, ...keys: string[]): unknown {
  return keys.reduce<unknown>(
    (table, key) => membersOf(table)[key],
    bestEffort(() => parse(text)),
  );
}
