// A file as git's merge left it. Its three versions are the same, except in the regions that conflict.

import type { Member, Outline } from "../../formats/outlines/outline.js";
import type { Sides } from "../../git/objects/merge.js";

export type Side = "ours" | "theirs";

/** Lines that git merged, or the three versions of lines that it did not. Each line has its ending. */
export type Segment = string[] | Sides<string[]>;

/** Lines count from 0, and `to` is the line after the last. */
export interface Span {
  from: number;
  to: number;
}

export type Region = Sides<Span>;

export interface Version {
  lines: string[];
  /** Absent for a file of no known language. */
  outline?: Outline;
}

/** A line of the result. If one side wrote it, `origin` is its position in that side's version. */
export interface Line {
  text: string;
  origin?: { side: Side; line: number };
  /** The member that begins here, if both sides added to its set at this place. */
  member?: Member;
}

/** The lines that replace a span of the base. */
export interface Replacement extends Span {
  lines: Line[];
}

export function versionsOf(segments: Segment[]): { lines: Sides<string[]>; regions: Region[] } {
  const lines: Sides<string[]> = { base: [], ours: [], theirs: [] };
  const regions: Region[] = [];
  for (const segment of segments) {
    const add = (side: keyof Region): Span => {
      const from = lines[side].length;
      for (const line of Array.isArray(segment) ? segment : segment[side]) lines[side].push(line);
      return { from, to: lines[side].length };
    };
    const region = { base: add("base"), ours: add("ours"), theirs: add("theirs") };
    if (!Array.isArray(segment)) regions.push(region);
  }
  return { lines, regions };
}

export function linesOf({ lines }: Version, side: Side, from: number, to: number): Line[] {
  return lines.slice(from, to).map((text, offset) => ({ text, origin: { side, line: from + offset } }));
}

export function isBlank(text: string): boolean {
  return text.trim() === "";
}

/** A line without its indentation and its final comma or semicolon, since those change with its neighbours. */
export function bare(text: string): string {
  return text.trim().replace(/[,;]$/, "");
}
