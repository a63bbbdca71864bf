import { refusal, type MfcError } from "../../model/errors/errors.js";
import { splitLines, withoutEnding } from "../../base/text.js";
import type { Lookup } from "./section.js";

export const FENCE = /^\s*(`{3,}|~{3,})(?![`~])([^`]*)$/;

export interface Fence {
  marker: string;
  /** What follows the opening marker, usually a language. */
  info: string;
  at: number;
  /** A whole reply may be quoted in a longer fence. */
  outer?: Fence;
}

/** What is known about files once all of an input's changes have been read. */
export interface KnownFiles extends Pick<Lookup, "exists" | "isTracked" | "isIgnored"> {
  changed: string[];
  isChanged(path: string): boolean;
  /** The file's text before and after the input's changes. */
  textsOf(path: string): Promise<string[]>;
}

/** A reason to refuse the input although changes were found in it. */
interface PossibleProblem {
  at: number;
  message: string;
  hint: string;
  /** Decides whether the problem is real. It is absent if the problem is certain. */
  applies?: (known: KnownFiles) => boolean | Promise<boolean>;
}

/** A position in the lines of an input, and the fence or heredoc that is open there. */
export class Scanner {
  /** The input's lines, with their line endings. */
  readonly lines: string[];
  readonly warnings: string[] = [];
  readonly possibleProblems: PossibleProblem[] = [];
  at = 0;
  /** The line after the last change that was read. */
  afterChange = 0;
  /** The line on which the last reasoning ended. */
  afterReasoning = 0;
  fence: Fence | undefined;
  /** The word that ends the open heredoc. */
  heredoc: string | undefined;
  private readonly lastFilled: number;
  /** The text that `dropPrefix` has removed from each line. */
  private readonly prefixes = new Map<number, string>();
  /** A line and its offset in the source, so that `rest` need not count from the top each time. */
  private readonly start = { line: 0, offset: 0 };

  constructor(
    private readonly source: string,
    /** The text is a value inside a plan. It therefore has no prose, and cannot have been cut off. */
    readonly isEmbedded = false,
  ) {
    this.lines = splitLines(source);
    this.lastFilled = this.lines.findLastIndex((line) => line.trim() !== "");
  }

  get isDone(): boolean {
    return this.at >= this.lines.length;
  }

  /** The first line that can name the next change's file. */
  get afterSkipped(): number {
    return Math.max(this.afterChange, this.afterReasoning);
  }

  /** Whether a fence, a heredoc or the end of a plan's value marks where a change ends. */
  get isWrapped(): boolean {
    return this.isEmbedded || this.fence !== undefined || this.heredoc !== undefined;
  }

  /** A line without its ending. Outside the input it is empty. */
  line(at = this.at): string {
    return withoutEnding(this.lines[at] ?? "");
  }

  take(): string {
    return this.line(this.at++);
  }

  text(from: number, to = this.at): string {
    return this.lines.slice(from, to).join("");
  }

  /** All the text from the position on. */
  rest(): string {
    const { start, source } = this;
    for (; start.line <= this.at; start.line += 1)
      start.offset = source.indexOf("\n", start.offset) + 1 || source.length;
    return source.slice(start.offset - (this.lines[this.at]?.length ?? 0));
  }

  /** Moves past the first characters of the line, so that the rest of it is read as a line of its own. */
  drop(length: number): void {
    this.lines[this.at] = (this.lines[this.at] ?? "").slice(length);
    this.prefixes.delete(this.at);
  }

  /** Like `drop`, but remembers the text, because it may name the file of the change after it. */
  dropPrefix(length: number): void {
    const prefix = this.prefixOf() + this.line().slice(0, length);
    this.drop(length);
    this.prefixes.set(this.at, prefix);
  }

  prefixOf(at = this.at): string {
    return this.prefixes.get(at) ?? "";
  }

  /** Whether only blank lines are left from `at` on. */
  endsAt(at = this.at): boolean {
    return at > this.lastFilled;
  }

  closesWrapper(at: number): boolean {
    const line = this.line(at).trimEnd();
    if (this.fence && line.startsWith(this.fence.marker) && /^(`+|~+)$/.test(line)) return true;
    return line === this.heredoc;
  }

  noteProblem({ at = this.at, ...problem }: Omit<PossibleProblem, "at"> & { at?: number }): void {
    this.possibleProblems.push({ ...problem, at });
  }

  /** Throws the first problem that is certain. */
  refuseIfCertain(): void {
    const problem = this.possibleProblems.find(({ applies }) => !applies);
    if (problem) throw this.error(problem.message, problem.hint, problem.at);
  }

  error(message: string, hint: string, at = this.at): MfcError {
    const line = Math.max(Math.min(at, this.lastFilled), 0) + 1;
    return refusal([{ code: "INVALID_PLAN", at: "the input", line, message, hint }]);
  }

  cutOff(what: string, more = ""): MfcError {
    const { message, hint } = cutOff(what);
    return this.error(message, hint + more);
  }
}

export function cutOff(what: string): Pick<PossibleProblem, "message" | "hint"> {
  return { message: `it stops in the middle of ${what}`, hint: "It may have been cut off. Send all of it." };
}
