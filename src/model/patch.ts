import type { Mode } from "./entry.js";

export interface HunkLine {
  kind: " " | "-" | "+";
  /** With its line ending, unless the diff says that the file ends without one. */
  text: string;
}

export interface Hunk {
  lines: HunkLine[];
  /** Where the header says that the old lines begin, from 0. */
  start?: number;
  /** The header's counts are right, so its line number deserves some trust. */
  isCounted?: boolean;
  /** The text after `@@`: lines that come above the hunk in the file, outermost first. */
  anchors: string[];
  atEnd?: boolean;
}

export interface BinaryData {
  /** The bytes are git's instructions for building the new file from the old, not the file itself. */
  isDelta: boolean;
  bytes: Buffer;
}

export interface Diff {
  kind: "diff";
  hunks: Hunk[];
  binary?: BinaryData;
  /** The blob ids of git's `index` line, often abbreviated. */
  ids?: { before: string; after: string };
  mode?: Mode;
  /** Nothing may be left of the file. */
  deletes: boolean;
}

export type PatchBody =
  | Diff
  /** Begin Patch's hunks, each of which comes after the last. */
  | { kind: "forward"; hunks: Hunk[] }
  | { kind: "block"; search: string; replace: string }
  | { kind: "content"; text: string };

/** One step of a file's change, whatever format it came in. With `isBytes`, each character stands for a byte. */
export type Patch = PatchBody & { isBytes: boolean };

export function sideOf(hunk: Hunk, side: "old" | "new"): string[] {
  const other = side === "old" ? "+" : "-";
  return hunk.lines.filter((line) => line.kind !== other).map((line) => line.text);
}

export function hasChanges(hunk: Hunk): boolean {
  return hunk.lines.some((line) => line.kind !== " ");
}
