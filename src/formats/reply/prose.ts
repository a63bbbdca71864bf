import type { InputFormat } from "../../model/options.js";
import { plainPathOn } from "./path-line.js";
import { PLAN_LINE } from "./plan-span.js";
import { FENCE, type Fence, type Scanner } from "./scanner.js";

/** Unless its word is quoted or a usual one, `<<` is more likely a shift. */
const HEREDOC = /<<-?\s*(?:["']|(?=\w*(?:EO[A-Z]|END|PATCH|DIFF)))([A-Z_]{2,})["']?(?:\s*$|\s+[|>&])/;
const FENCE_AFTER_TEXT = /^[^`]*[.:] ?(```)(\w+)\s*$/;
const HUNK_LINE = /^(?:\+(?! \S|$)|-(?![-\s]|$)|-\s\s+\S|--- [ab]\/)/;

const PARTIAL_MARKER = /^(?:<{3,9}(?: ?S\w*)?|-{5,9} S\w*|\*\*\* [A-Z][\w ]*|diff -.*|--- \S+)$/;
const STRAY: [InputFormat, RegExp][] = [
  ["plan", PLAN_LINE],
  ["search-replace", /^(?:<{3,} ?SEARCH|[>+]{3,} ?REPLACE|>{5,} ?UPDATED)>?$/i],
  ["begin-patch", /^\*\*\* (?:Move to|\w+ File):/i],
  ["diff", /^(?:diff --git |\+\+\+ \S|@@ -\d|\*\*\* \d+(?:,\d+)? \*{4}$)/],
];

function isHunk(lines: string[]): boolean {
  const has = (mark: string): boolean => lines.some((line) => line.startsWith(mark));
  return has("-") && has("+") && lines.every((line) => /^(?:[-+\s]|$)/.test(line) && !line.startsWith("+--"));
}

/** Skips the text between changes. Anything in it that looks like a change causes an error or a warning. */
export class Prose {
  /** Errors to throw only if the input turns out to hold a change. */
  readonly deferredErrors: Error[] = [];
  /** Hunk lines here would belong to a diff or a patch above. */
  isAfterDiff = false;

  constructor(
    private readonly scanner: Scanner,
    /** The user has named the format, so the lines of any other are prose. */
    private readonly format: InputFormat | undefined,
  ) {}

  skipLine(): void {
    const { scanner } = this;
    const { fence, at } = scanner;
    const line = scanner.line().slice(0, 2000);
    const [, marker, info = ""] = FENCE.exec(line.trimEnd()) ?? (fence ? null : FENCE_AFTER_TEXT.exec(line)) ?? [];
    if (line.trim() === scanner.heredoc) {
      scanner.heredoc = undefined;
    } else if (fence && marker?.startsWith(fence.marker) && info === "") {
      this.close(fence.outer && marker.startsWith(fence.outer.marker) ? fence.outer : fence);
    } else if (marker !== undefined && (!fence || (marker.length < fence.marker.length && !fence.outer))) {
      scanner.fence = { marker, info: info.trim(), at, outer: fence };
    } else if (this.isStray(line)) {
      this.deferError(
        "this looks like part of a change, but is not inside one",
        "Fix the markers or the header above it.",
        at,
      );
    } else if (scanner.endsAt(at + 1) && PARTIAL_MARKER.test(line)) {
      this.deferredErrors.push(scanner.cutOff("a marker"));
    } else {
      scanner.heredoc ??= HEREDOC.exec(line)?.[1];
    }
    scanner.at += 1;
  }

  /** A reply that ends inside a fence was cut off. */
  end(): void {
    const { scanner } = this;
    if (scanner.fence) this.deferredErrors.push(scanner.cutOff(`the code block of line ${scanner.fence.at + 1}`));
  }

  private isStray(line: string): boolean {
    if (this.isAfterDiff && !this.scanner.fence && HUNK_LINE.test(line)) return true;
    return STRAY.some(([format, pattern]) => (this.format ?? format) === format && pattern.test(line.trim()));
  }

  private deferError(message: string, hint: string, at: number): void {
    if (this.deferredErrors.length === 0) this.deferredErrors.push(this.scanner.error(message, hint, at));
  }

  private close({ at, info, outer }: Fence): void {
    const { scanner } = this;
    scanner.fence = outer;
    scanner.heredoc = undefined;
    if (scanner.afterChange > at) return;
    const above = [at - 1, at - 2].find((index) => index >= scanner.afterChange && scanner.line(index).trim() !== "");
    const path = above === undefined ? undefined : plainPathOn(scanner.line(above));
    if (/^(?:diff|patch)$/i.test(info) || isHunk(scanner.lines.slice(at + 1, scanner.at))) {
      this.deferError("this diff has no header", "Begin it with --- a/PATH, +++ b/PATH and @@.", at);
    } else if (path !== undefined) {
      const hint = "Send it as a diff, or as a SEARCH/REPLACE block with an empty SEARCH if the file is new.";
      this.deferError(`this code block seems meant for ${path}, but does not say what it replaces`, hint, at);
    } else {
      scanner.warnings.push(`The code block at line ${at + 1} is not a change, and was left out.`);
    }
  }
}
