// Reads the conflict markers that git writes, and writes markers for the conflicts that remain.

import fs from "node:fs";
import path from "node:path";
import { splitLines } from "../base/text.js";
import type { Sides } from "../git/objects/merge.js";
import type { GitSession } from "../git/session.js";
import type { Segment, Side } from "./text/versions.js";

const PART_AFTER = { "<": "ours", "|": "base", "=": "theirs" } as const;

/** Runs git's merge on three texts that end with a newline. Gives `undefined` if git takes one of them for binary. */
export async function mergeLines(session: GitSession, texts: Sides<string>): Promise<Segment[] | undefined> {
  const folder = session.scratch();
  // Make the markers longer than any line that looks like one, so that they cannot be confused.
  let size = 7;
  const files = (["ours", "base", "theirs"] as const).map((side) => {
    for (const [run] of texts[side].matchAll(/^[<|=>]{7,}/gm)) size = Math.max(size, run.length + 1);
    fs.writeFileSync(path.join(folder, side), texts[side]);
    return path.join(folder, side);
  });
  const labels = ["-L", "ours", "-L", "base", "-L", "theirs"];
  const args = ["merge-file", "--stdout", "--diff3", `--marker-size=${size}`, ...labels, ...files];
  const { status, stdout } = await session.repository.git.attempt(args);
  if (status === null || status > 127) return undefined;

  const marker = new RegExp(`^([<|=>])\\1{${size - 1}}`);
  let part: string[] = [];
  let conflict: Sides<string[]> = { base: [], ours: [], theirs: [] };
  const segments: Segment[] = [part];
  for (const line of splitLines(stdout.toString())) {
    const sign = marker.exec(line)?.[1] as keyof typeof PART_AFTER | ">" | undefined;
    if (sign === "<") segments.push((conflict = { base: [], ours: [], theirs: [] }));
    if (sign === undefined) part.push(line);
    else if (sign === ">") segments.push((part = []));
    else part = conflict[PART_AFTER[sign]];
  }
  return segments;
}

/** The lines of a segment. A conflict has markers in git's diff3 style, which shows what both sides started from. */
export function withMarkers(segment: Segment, names: Record<Side, string>, newline: string): string[] {
  if (Array.isArray(segment)) return segment;
  return [
    `<<<<<<< ${names.ours}${newline}`,
    ...segment.ours,
    `||||||| base${newline}`,
    ...segment.base,
    `=======${newline}`,
    ...segment.theirs,
    `>>>>>>> ${names.theirs}${newline}`,
  ];
}
