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

/** What is known once all of an input's changes are read. */
export interface Known extends Pick<Lookup, "exists" | "isTracked" | "isIgnored"> {
  changed: string[];
  isChanged(path: string): boolean;
  /** The file's text before and after the input's changes. */
  textsOf(path: string): Promise<string[]>;
}

/** A reason to refuse the input although changes were found in it. */
export interface PossibleProblem {
  at: number;
  message: string;
  hint: string;
  /** Absent if the problem is certain. */
  holds?: (known: Known) => boolean | Promise<boolean>;
}

/** A position in the lines of an input, and the fence or heredoc that is open there. */
export class Scanner {
  /** With their endings. */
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
  /** What stood before a marker, by line. */
  private readonly peeled = new Map<number, string>();
  /** Where in the text a line that `rest` has seen begins. */
  private readonly start = { line: 0, offset: 0 };

  constructor(
    private readonly source: string,
    /** The text is one value of a plan: it has no prose, and its end is known to be its real end. */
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

  /** Whether something other than prose marks where a change ends. */
  get isWrapped(): boolean {
    return this.isEmbedded || this.fence !== undefined || this.heredoc !== undefined;
  }

  /** A line without its ending; empty past either end. */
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
    this.peeled.delete(this.at);
  }

  /** As `drop`, for text that may name the file of the change after it. */
  peel(length: number): void {
    const before = this.before() + this.line().slice(0, length);
    this.drop(length);
    this.peeled.set(this.at, before);
  }

  /** What was peeled off a line. */
  before(at = this.at): string {
    return this.peeled.get(at) ?? "";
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
    const problem = this.possibleProblems.find(({ holds }) => !holds);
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
