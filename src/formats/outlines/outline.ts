// What a merge needs to know about a file in any language: which parts form sets, and what encloses each line.

import { required } from "../../base/collections.js";
import { splitLines } from "../../base/text.js";

/** What a language says about one member of a set, such as an import, a declaration or a key. */
export interface Traits {
  /** The names that the member defines. No two members of a set may share a name. */
  names: string[];
  /**
   * `sequential` members must keep their order among themselves, for example because each runs code. A `fixed` member
   * must keep its position relative to every other member.
   */
  order?: "sequential" | "fixed";
  /** Set for members that are written with no blank lines between them. Tools often sort those. */
  sortKey?: string;
  /** The member's names belong to other members inside it. */
  isGroup?: boolean;
}

/** Lines count from 0, and `to` is the line after the last. */
export interface Member extends Traits {
  /** Identifies the member's set within the file. */
  set: number;
  from: number;
  to: number;
  /** No other code shares its first line or its last. */
  ownsLines: boolean;
  /** In a set that commas separate, the column of its last line where its comma belongs. */
  commaColumn?: number;
}

export interface Outline {
  /** Outer members come before those inside them. */
  members: Member[];
  /** For each line, the parts that began on an earlier line and enclose it, outermost first. */
  enclosing: string[][];
  /** Whether each line has nothing but comments and white space. */
  isEmpty: boolean[];
  /** The lines that begin inside a comment. */
  inComment: Set<number>;
  /** The text has something that only lenient parsers accept, such as a trailing comma in JSON. */
  isLenient?: boolean;
}

/** Returns `undefined` for text that does not parse. */
export type ReadOutline = (text: string) => Outline | undefined;

/** Collects an outline from offsets into the text. Outer parts must be given before inner ones. */
export class OutlineBuilder {
  readonly lines: string[];
  private readonly starts = [0];
  private readonly code: string[];
  private readonly enclosing: string[][];
  private readonly inComment = new Set<number>();
  private readonly found: { traits: Traits; set: number; start: number; end: number; hasCommas: boolean }[] = [];

  constructor(private readonly text: string) {
    this.lines = splitLines(text);
    for (const line of this.lines) this.starts.push(required(this.starts.at(-1)) + line.length);
    this.code = [...this.lines];
    this.enclosing = this.lines.map(() => []);
  }

  startOf(line: number): number {
    return this.starts[line] ?? this.text.length;
  }

  lineOf(offset: number): number {
    let [low, high] = [0, this.lines.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.startOf(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  enclose(start: number, end: number, label: string): void {
    const last = this.lineOf(this.trimmed(start, end) - 1);
    for (let line = this.lineOf(start) + 1; line <= last; line += 1) this.enclosing[line]?.push(label);
  }

  comment(start: number, end: number): void {
    const [first, last] = [this.lineOf(start), this.lineOf(this.trimmed(start, end) - 1)];
    for (let line = first; line <= last; line += 1) {
      const text = required(this.code[line]);
      const [from, to] = [Math.max(start - this.startOf(line), 0), Math.min(end - this.startOf(line), text.length)];
      this.code[line] = text.slice(0, from) + " ".repeat(to - from) + text.slice(to);
      if (line > first) this.inComment.add(line);
    }
  }

  /** For formats where a comment is a line that starts with `marker`. */
  commentLines(marker: RegExp): void {
    for (const [line, text] of this.lines.entries())
      if (marker.test(text)) this.comment(this.startOf(line), this.startOf(line + 1));
  }

  member(set: number, start: number, end: number, traits: Traits, hasCommas = false): void {
    this.found.push({ traits, set, start, end: this.trimmed(start, end), hasCommas });
  }

  finish(): Outline {
    const members = this.found.map(({ traits, set, start, end, hasCommas }): Member => {
      const [from, last] = [this.lineOf(start), this.lineOf(end - 1)];
      const column = end - this.startOf(last);
      const before = required(this.code[from]).slice(0, start - this.startOf(from));
      const ownsLines = before.trim() === "" && /^[,;]?\s*$/.test(required(this.code[last]).slice(column));
      return { ...traits, set, from, to: last + 1, ownsLines, ...(hasCommas && { commaColumn: column }) };
    });
    const isEmpty = this.code.map((line) => line.trim() === "");
    return { members, enclosing: this.enclosing, isEmpty, inComment: this.inComment };
  }

  private trimmed(start: number, end: number): number {
    let at = end;
    while (at > start + 1 && /\s/.test(this.text.charAt(at - 1))) at -= 1;
    return at;
  }
}
