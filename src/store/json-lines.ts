import fs from "node:fs";
import path from "node:path";
import { membersOf } from "../base/json-object.js";
import { bestEffort, readText } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";

/**
 * Adds one line for each record. It is one write to a file in append mode, so processes never interleave, and it starts
 * on a new line even if the last writer was cut short.
 */
export function appendJsonLines(file: string, records: object[], { flush = false } = {}): void {
  const lines = records.map((record) => `${JSON.stringify(record)}\n`);
  makeSharedFolder(path.dirname(file));
  const fd = fs.openSync(file, "a+");
  try {
    share(file);
    const { size } = fs.fstatSync(fd);
    const last = Buffer.from("\n");
    if (size > 0) fs.readSync(fd, last, 0, 1, size - 1);
    fs.appendFileSync(fd, (last.toString() === "\n" ? "" : "\n") + lines.join(""));
    if (flush) fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** The JSON lines of one format. A line that was cut short, or is of a newer format, is passed over. */
export function readJsonLines<Stored>(file: string, format: number): Stored[] {
  return (readText(file) ?? "")
    .split("\n")
    .map((line) => line && bestEffort((): unknown => JSON.parse(line)))
    .filter((entry): entry is Stored => membersOf(entry)["format"] === format);
}
