import type { Scanner } from "./scanner.js";

const REASONING = "(?:think|thinking|thought|reasoning|scratchpad)>";
const REASONING_START = new RegExp(`^\\s*<${REASONING}`);
const REASONING_END = new RegExp(`</${REASONING}`);
/** A reasoning tag that a sentence only mentions. */
const MENTION = new RegExp(`[ \`]</${REASONING}.*\\S|<${REASONING} +\\p{Ll}`, "u");
const DRAFT = /^(?:```|\+\+\+ |\*\*\* Begin Patch|[<-]{5,9} ?SEARCH|<write_to_file>)/m;

/** The text up to a marker that follows a tag, or up to a tag that begins a change. */
const BEFORE_MARKER = /^.*?(?:<[^<>]+>|<!\[CDATA\[)\s*(?=<{5}|-{3}|\*{3} |diff -|@@|```)|^.+?(?=<write_to_file>)(?<!`)/;
const TAG = /<(\/?)([\w:-]+)(?:\s[^<>]*)?\/?>|<!\[(CDATA)\[|(\]\]>)/g;
const PATH_KEY = "(?:(?:file|target)?[_-]?(?:path|file|filename))";
const NAMING = new RegExp(
  `<(?:${PATH_KEY}|parameter[ =](?:name=)?"?${PATH_KEY}"?)>([^<>]+)<|<(?:[\\w:-]+ (?:[^<>]* )?${PATH_KEY}|file name)=["']([^"']+)|<\\w*artifact [^<>]*title="([^"\\s]+\\.\\w+)"`,
  "i",
);
const READING_TOOL = /<(?:\w+[ =](?:name=)?"?)?(?:read|list|view|search_files)(?:_\w+)?"?[\s>]/i;

/** The closing tags that may follow a change's last marker on its line, and a stray `>`. */
export const AFTER_MARKER = String.raw`(?:[\s>]|</[\w:-]+>|\]\]>)*$`;

/** Follows the tags that models and their tools put around reasoning and changes. */
export class Tags {
  private readonly open = new Set<string>();
  /** For each open tag that is closed on a diff's last line, that line. */
  private readonly endsOfDiffs = new Map<string, number>();
  /** No reasoning ends between the scanner and this line. */
  private searchedTo = 0;
  /** A file that a tag has named since the last change. */
  private named: { path: string; at: number } | undefined;

  constructor(private readonly scanner: Scanner) {}

  /** Skips reasoning, or the tags before a marker. Returns whether the scanner has moved. */
  skip(): boolean {
    const { scanner } = this;
    const line = scanner.line().slice(0, 2000);
    if (!line.includes("<")) return false;
    if (REASONING_START.test(line) && this.skipReasoning()) return true;
    const before = BEFORE_MARKER.exec(line)?.[0];
    if (before === undefined) return false;
    this.follow(before, true);
    scanner.dropPrefix(before.length);
    return true;
  }

  /** Follows the tags in text between changes. `wraps` is true if a tag that opens here may enclose a change. */
  follow(text: string, wraps = /^\s*<.*>\s*$/.test(text)): void {
    const { scanner } = this;
    if (!text.includes(">") && !text.includes("<")) return;
    if (!scanner.fence && scanner.afterChange > 0 && REASONING_END.test(text) && !MENTION.test(text)) {
      const message = "reasoning ends here, so the changes above may be drafts";
      scanner.noteProblem({ message, hint: "Leave out the reasoning, or put its opening tag before it." });
    }
    for (const [, slash, name, data, dataEnd] of text.matchAll(TAG)) {
      const closing = (data ?? dataEnd) ? "]]>" : `</${name}>`;
      if (slash || dataEnd) this.open.delete(closing);
      else if (wraps) this.open.add(closing);
    }
    const path = NAMING.exec(text)?.slice(1).join("").trim();
    // Example code has paths too, as in <Route path="/users">.
    if (!path || (scanner.fence && (!/\.\w+$/.test(path) || text.includes("/>")))) return;
    if (READING_TOOL.test(scanner.text(Math.max(scanner.at - 3, scanner.afterChange)) + text)) return;
    this.noteNamedFile(false);
    this.named = { path, at: scanner.at };
  }

  /** Call this when a change has just been read. */
  onChange(isDiff: boolean): void {
    this.noteNamedFile(true);
    const at = this.scanner.at - 1;
    const last = isDiff ? this.scanner.line(at) : "";
    for (const tag of last.includes(">") ? this.open : []) if (last.includes(tag)) this.endsOfDiffs.set(tag, at);
  }

  end(): void {
    this.noteNamedFile(false);
    for (const [tag, at] of this.endsOfDiffs) {
      const message = `${tag} could be the file's text here, or the end of the diff`;
      if (this.open.has(tag))
        this.scanner.noteProblem({ message, hint: "Put the closing tag on a line of its own.", at });
    }
  }

  private noteNamedFile(isAboveChange: boolean): void {
    if (!this.named) return;
    const { path, at } = this.named;
    this.named = undefined;
    this.scanner.noteProblem({
      at,
      message: `${path} is named here, but what follows is not a change that mfc can read`,
      hint: "Send it as a diff, as SEARCH/REPLACE blocks or in a plan.",
      applies: (known) => !isAboveChange || !known.isChanged(path),
    });
  }

  private skipReasoning(): boolean {
    const { scanner } = this;
    const { at, fence } = scanner;
    if (fence && fence.at !== at - 1) return false;
    let end = Math.max(at, this.searchedTo);
    while (end < scanner.lines.length && !REASONING_END.test(scanner.line(end))) end += 1;
    this.searchedTo = end;
    const closing = REASONING_END.exec(scanner.line(end));
    if (!closing && fence) return false;
    if (!closing) throw scanner.cutOff(`the reasoning of line ${at + 1}`);
    if (DRAFT.test(scanner.text(at, end))) {
      if ([at, end].some((index) => MENTION.test(scanner.line(index).slice(0, 2000)))) {
        const hint = "Leave out the reasoning, or put backticks around a tag that is only mentioned.";
        throw scanner.error(`the changes from here to line ${end + 1} may or may not be drafts`, hint);
      }
      scanner.warnings.push(`Lines ${at + 1} to ${end + 1} are reasoning, so the drafts in them were left out.`);
    }
    scanner.afterReasoning = scanner.at = end;
    scanner.drop(closing.index + closing[0].length);
    return true;
  }
}
