import type { InputFormat } from "../../model/options.js";
import { doubtCodeBlock, doubtSentence } from "./named-code.js";
import { PLAN_LINE } from "./plan-span.js";
import { cutOff, FENCE, type Fence, type Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";
import { Shell, SHELL_LANGUAGE } from "./shell.js";
import { Tags } from "./tags.js";

/** Unless its word is quoted or a usual one, `<<` is more likely a shift. */
const HEREDOC = /<<-?\s*(?:["']|(?=\w*(?:EO[A-Z]|END|PATCH|DIFF)))([A-Z_]{2,})["']?(?:\s*$|\s+[|>&])/;
const FENCE_AFTER_TEXT = /^[^`]*[.:] ?(```)(\w+)\s*$/;
const HUNK_LINE = /^(?:\+(?! \S|$)|-(?![-\s]|$)|-\s\s+\S|--- [ab]\/)/;

const PARTIAL_MARKER = /^(?:<{3,9}(?: ?S\w*)?|-{5,9} S\w*|\*\*\* [A-Z][\w ]*|diff -.*|--- \S+)$/;
const STRAY: [InputFormat, RegExp][] = [
  ["plan", PLAN_LINE],
  ["search-replace", /^(?:<{3,} ?SEARCH|[>+]{3,} ?REPLACE|>{5,} ?UPDATED)>?$/i],
  ["search-replace", /(?:^|\\n)[>+]{5,9} ?REPLACE|[^`][<-]{5} ?SEARCH>?(?:$|\\n)/],
  ["begin-patch", /(?:^|\\n)\*\*\* (?:Move to|\w+ File):/i],
  ["diff", /^(?:diff --git |\+\+\+ \S|@@ -\d|\*\*\* \d+(?:,\d+)? \*{4}$)|\\n(?:\+\+\+ \S|@@ -\d)/],
];
/** The lines that diff, hg, svn, bzr and Perforce put above a file's part of a diff, even if they leave that part out. */
const ANNOUNCEMENTS = [/^diff -\S+ \S+ \S/, /^Index: .*\n={20}/, /^=== \w+ (?:file|symlink) '/, /^==== \/\//];

function isHunk(lines: string[]): boolean {
  const has = (mark: string): boolean => lines.some((line) => line.startsWith(mark));
  return has("-") && has("+") && lines.every((line) => /^(?:[-+\s]|$)/.test(line) && !line.startsWith("+--"));
}

/** Skips the text between changes. Anything in it that looks like a change causes an error or a warning. */
export class Prose {
  readonly tags: Tags;
  readonly shell: Shell;
  /** Hunk lines here would belong to a diff or a patch above. */
  private isAfterDiff = false;
  /** The lines that have announced a diff since the last one. */
  private readonly announced = new Map<RegExp, number>();
  /** The last fence whose commands were read as files. */
  private script: Fence | undefined;

  constructor(
    private readonly scanner: Scanner,
    /** The user has named the format, so the lines of any other are prose. */
    private readonly format: InputFormat | undefined,
    tidy: Lookup["tidy"],
  ) {
    this.tags = new Tags(scanner);
    this.shell = new Shell(scanner, tidy);
  }

  /** A change in this format has just been read. */
  changed(format: string): void {
    const { scanner } = this;
    if (format === "heredoc" && scanner.fence && this.script !== scanner.fence) {
      // The block may be a script to keep, and not one to run.
      doubtCodeBlock(scanner, (this.script = scanner.fence), true);
    }
    this.isAfterDiff = format === "diff" || format === "begin-patch";
    if (format === "diff") this.announced.clear();
    this.shell.changed();
    this.tags.changed(format === "diff");
    scanner.afterChange = scanner.at;
  }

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
      this.shell.reset();
    } else if (this.isStray(line)) {
      const hint = "Fix the markers or the header above it.";
      scanner.doubt({ message: "this looks like part of a change, but is not inside one", hint });
    } else if (scanner.endsAt(at + 1) && PARTIAL_MARKER.test(line)) {
      scanner.doubt(cutOff("a marker"));
    } else if (line !== "") {
      this.followAnnouncement(`${line}\n${scanner.line(at + 1).slice(0, 20)}`);
      this.tags.follow(line);
      this.shell.follow();
      if (!fence) doubtSentence(scanner);
      scanner.heredoc ??= HEREDOC.exec(line)?.[1];
    }
    scanner.at += 1;
  }

  /** A reply that ends inside a fence was cut off. */
  end(): void {
    const { scanner } = this;
    if (scanner.fence) scanner.doubt(cutOff(`the code block of line ${scanner.fence.at + 1}`));
    for (const at of this.announced.values()) this.doubtAnnouncement(at);
    this.tags.end();
    this.shell.reset();
  }

  private isStray(line: string): boolean {
    if (this.isAfterDiff && !this.scanner.fence && HUNK_LINE.test(line)) return true;
    return STRAY.some(([format, pattern]) => (this.format ?? format) === format && pattern.test(line.trim()));
  }

  private followAnnouncement(lines: string): void {
    const isDiff = (this.format ?? "diff") === "diff" && !SHELL_LANGUAGE.test(this.scanner.fence?.info ?? "");
    const kind = isDiff && ANNOUNCEMENTS.find((pattern) => pattern.test(lines));
    if (!kind) return;
    const earlier = this.announced.get(kind);
    if (earlier !== undefined) this.doubtAnnouncement(earlier);
    this.announced.set(kind, this.scanner.at);
  }

  private doubtAnnouncement(at: number): void {
    const hint = "Make the diff in git's format, with binary files, or leave this file out of it.";
    this.scanner.doubt({ message: "the diff names this file, but leaves out its change", hint, at });
  }

  private close(fence: Fence): void {
    const { scanner } = this;
    const { at, info } = fence;
    scanner.fence = fence.outer;
    scanner.heredoc = undefined;
    this.shell.reset();
    if (scanner.afterChange > at) return;
    if (/^(?:diff|patch)$/i.test(info) || isHunk(scanner.lines.slice(at + 1, scanner.at))) {
      scanner.doubt({ message: "this diff has no header", hint: "Begin it with --- a/PATH, +++ b/PATH and @@.", at });
    }
    doubtCodeBlock(scanner, fence);
    scanner.warnings.push(`The code block at line ${at + 1} is not a change, and was left out.`);
  }
}
