import { refusal, type MfcError } from "../../model/errors/errors.js";
import { splitLines, withoutEnding } from "../../base/text.js";

export const FENCE = /^\s*(`{3,}|~{3,})(?![`~])([^`]*)$/;

export interface Fence {
  marker: string;
  /** What follows the opening marker, usually a language. */
  info: string;
  at: number;
  /** A whole reply may be quoted in a longer fence. */
  outer?: Fence;
}

/** A position in the lines of an input, and the fence or heredoc that is open there. */
export class Scanner {
  /** With their endings. */
  readonly lines: string[];
  readonly warnings: string[] = [];
  at = 0;
  /** The line after the last change that was read. */
  afterChange = 0;
  fence: Fence | undefined;
  /** The word that ends the open heredoc. */
  heredoc: string | undefined;
  private readonly lastFilled: number;

  constructor(
    text: string,
    /** The text is one value of a plan: it has no prose, and its end is known to be its real end. */
    readonly isEmbedded = false,
  ) {
    this.lines = splitLines(text);
    this.lastFilled = this.lines.findLastIndex((line) => line.trim() !== "");
  }

  get isDone(): boolean {
    return this.at >= this.lines.length;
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

  /** Whether only blank lines are left from `at` on. */
  endsAt(at = this.at): boolean {
    return at > this.lastFilled;
  }

  closesWrapper(at: number): boolean {
    const line = this.line(at).trimEnd();
    if (this.fence && line.startsWith(this.fence.marker) && /^(`+|~+)$/.test(line)) return true;
    return line === this.heredoc;
  }

  error(message: string, hint: string, at = this.at): MfcError {
    const line = Math.max(Math.min(at, this.lastFilled), 0) + 1;
    return refusal([{ code: "INVALID_PLAN", at: "the input", line, message, hint }]);
  }

  cutOff(what: string, hint = ""): MfcError {
    return this.error(`it stops in the middle of ${what}`, `It may have been cut off. Send all of it.${hint}`);
  }
}
