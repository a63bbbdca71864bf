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
  /** `start` is where the block says that its old lines begin, from 0. */
  | { kind: "block"; search: string; replace: string; start?: number }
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

export function mapHunks(hunks: Hunk[], convert: (text: string) => string): Hunk[] {
  return hunks.map((hunk) => ({
    ...hunk,
    anchors: hunk.anchors.map(convert),
    lines: hunk.lines.map(({ kind, text }) => ({ kind, text: convert(text) })),
  }));
}

/** All of a file's text that a step holds, old and new. */
export function textsOf(patch: PatchBody): string[] {
  if (patch.kind === "block") return [patch.search, patch.replace];
  return patch.kind === "content" ? [patch.text] : patch.hunks.flatMap((hunk) => hunk.lines.map((line) => line.text));
}
