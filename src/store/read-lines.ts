import { membersOf } from "../base/json-object.js";
import { bestEffort, readText } from "../system/plain-files.js";

/** The JSON lines of one format. A line that was cut short, or is of a newer format, is passed over. */
export function readJsonLines<Stored>(file: string, format: number): Stored[] {
  return (readText(file) ?? "")
    .split("\n")
    .map((line) => line && bestEffort((): unknown => JSON.parse(line)))
    .filter((entry): entry is Stored => membersOf(entry)["format"] === format);
}
