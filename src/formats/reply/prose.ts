import type { InputFormat } from "../../model/options.js";
import { sentencesAbove, type CodeBlock } from "./code-blocks.js";
import { plainPathOn } from "./path-line.js";
import { PLAN_LINE } from "./plan-span.js";
import { cutOff, FENCE, type Fence, type Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";
import { noteRequestInWords } from "./sentences.js";
import { Shell, SHELL_LANGUAGE } from "./shell.js";
import { Tags } from "./tags.js";

/**
 * `<<` starts a heredoc only if the word after it is quoted, or is a usual one such as EOF. Otherwise it is probably a
 * shift.
 */
const HEREDOC = /<<-?\s*(?:["']|(?=\w*(?:EO[A-Z]|END|PATCH|DIFF)))([A-Z_]{2,})["']?(?:\s*$|\s+[|>&])/;
const FENCE_AFTER_TEXT = /^[^`]*[.:] ?(```)(\w+)\s*$/;
const HUNK_LINE = /^(?:\+(?! \S|$)|-(?![-\s]|$)|-\s\s+\S|--- [ab]\/)/;
const MAY_HOLD_PROSE = /^(?:|diff|patch|md|markdown|te?xt|plaintext|xml)$/i;
const NO_CODE = /^\s*(?:#|\/[/*]|<|\.\.\.|[\w.-]*\s*$)/;

const PARTIAL_MARKER = /^(?:<{3,9}(?: ?S\w*)?|-{5,9} S\w*|\*\*\* [A-Z][\w ]*|diff -.*|--- \S+)$/;
const STRAY_MARKERS: [InputFormat, RegExp][] = [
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

/**
 * Skips the text between changes. Anything in it that looks like a change is recorded as a possible problem or a code
 * block.
 */
export class Prose {
  readonly tags: Tags;
  readonly shell: Shell;
  readonly blocks: CodeBlock[] = [];
  /** The lines in the open fence that are not part of any change. */
  private unread: number[] = [];
  /** The last change was a diff or a patch, so a line that looks like part of a hunk may belong to it. */
  private isAfterDiff = false;
  /** The line of each announcement since the last diff, by its kind. */
  private readonly announced = new Map<RegExp, number>();
  /** The last fence whose commands were read as files. */
  private script: Fence | undefined;

  constructor(
    private readonly scanner: Scanner,
    /** If the user has named the format, the lines of every other format are prose. */
    private readonly format: InputFormat | undefined,
    tidy: Lookup["tidy"],
  ) {
    this.tags = new Tags(scanner);
    this.shell = new Shell(scanner, tidy);
  }

  /** Call this when a change in this format has just been read. */
  onChange(format: string): void {
    const { scanner } = this;
    if (format === "heredoc" && scanner.fence && this.script !== scanner.fence) {
      // The block may be a script to keep, and not one to run.
      this.script = scanner.fence;
      this.addBlock(this.script, scanner.lines.slice(this.script.at + 1, scanner.at), true);
    }
    this.isAfterDiff = format === "diff" || format === "begin-patch";
    if (format === "diff") this.announced.clear();
    this.shell.onChange();
    this.tags.onChange(format === "diff");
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
      this.unread = [];
      this.shell.reset();
    } else if (this.isStray(line)) {
      const hint = "Fix the markers or the header above it.";
      scanner.noteProblem({ message: "this looks like part of a change, but is not inside one", hint });
    } else if (scanner.endsAt(at + 1) && PARTIAL_MARKER.test(line)) {
      scanner.noteProblem(cutOff("a marker"));
    } else if (line !== "") {
      this.followAnnouncement(`${line}\n${scanner.line(at + 1).slice(0, 20)}`);
      this.tags.follow(line);
      this.shell.follow();
      if (fence) this.unread.push(at);
      else this.followSentence(line);
      scanner.heredoc ??= HEREDOC.exec(line)?.[1];
    }
    scanner.at += 1;
  }

  /** A reply that ends inside a fence was cut off. */
  end(): void {
    const { scanner } = this;
    if (scanner.fence) scanner.noteProblem(cutOff(`the code block of line ${scanner.fence.at + 1}`));
    for (const at of this.announced.values()) this.noteMissingDiff(at);
    this.tags.end();
    this.shell.reset();
  }

  private addBlock({ at, info }: Pick<Fence, "at" | "info">, lines: string[], writesFiles = false): void {
    this.blocks.push({ at, info, lines, writesFiles, above: sentencesAbove(this.scanner, at) });
  }

  /** Indented lines after a colon are a code block too, unless they continue a list item. */
  private followSentence(line: string): void {
    const { scanner } = this;
    noteRequestInWords(scanner);
    const at = scanner.at + 2;
    const margin = /^\s*(?:[-*] |\d+[.)] )?/.exec(line)?.[0].length ?? 0;
    const isIndented = (index: number): boolean => /^(?: {4}|\t)/.test(scanner.line(index).slice(margin));
    if (!/[:：]\W*$/.test(line) || scanner.line(at - 1) !== "" || !isIndented(at)) return;
    if (/^\s*(?:[`~<]|[-*] |\d+[.)] )/.test(scanner.line(at))) return;
    let end = at;
    while (end < scanner.lines.length && (isIndented(end) || scanner.line(end) === "")) end += 1;
    this.blocks.push({ at, info: "", lines: scanner.lines.slice(at, end), above: sentencesAbove(scanner, at - 1) });
  }

  private isStray(line: string): boolean {
    if (this.isAfterDiff && !this.scanner.fence && HUNK_LINE.test(line)) return true;
    return STRAY_MARKERS.some(([format, pattern]) => (this.format ?? format) === format && pattern.test(line.trim()));
  }

  private followAnnouncement(lines: string): void {
    const isDiff = (this.format ?? "diff") === "diff" && !SHELL_LANGUAGE.test(this.scanner.fence?.info ?? "");
    const kind = isDiff && ANNOUNCEMENTS.find((pattern) => pattern.test(lines));
    if (!kind) return;
    const earlier = this.announced.get(kind);
    if (earlier !== undefined) this.noteMissingDiff(earlier);
    this.announced.set(kind, this.scanner.at);
  }

  private noteMissingDiff(at: number): void {
    const hint = "Make the diff in git's format, with binary files, or leave this file out of it.";
    this.scanner.noteProblem({ message: "the diff names this file, but leaves out its change", hint, at });
  }

  private close(fence: Fence): void {
    const { scanner } = this;
    const { at, info } = fence;
    scanner.fence = fence.outer;
    scanner.heredoc = undefined;
    this.shell.reset();
    const unread = this.unread.splice(0);
    if (scanner.afterChange > at) {
      // If a block of source code holds a change, every other line in it is more code, unless it is a comment, a tag or
      // a path.
      const isCode = (line: string): boolean => !NO_CODE.test(line) && plainPathOn(line) === undefined;
      const code =
        MAY_HOLD_PROSE.test(info) || SHELL_LANGUAGE.test(info) ? [] : unread.filter((one) => isCode(scanner.line(one)));
      if (code[0] !== undefined)
        this.blocks.push({ at: code[0], info: "code", above: [], lines: code.map((one) => scanner.line(one)) });
      return;
    }
    if (/^(?:diff|patch)$/i.test(info) || isHunk(scanner.lines.slice(at + 1, scanner.at))) {
      scanner.noteProblem({
        message: "this diff has no header",
        hint: "Begin it with --- a/PATH, +++ b/PATH and @@.",
        at,
      });
    }
    const lines = scanner.lines.slice(at + 1, scanner.at);
    const others = this.format === undefined ? [] : STRAY_MARKERS.filter(([format]) => format !== this.format);
    if (others.some(([, pattern]) => lines.some((line) => pattern.test(line.slice(0, 2000).trim()))))
      scanner.warnings.push(`The code block at line ${at + 1} is in another format, and was left out.`);
    else this.addBlock(fence, lines);
  }
}
