import MarkdownIt, { type StateBlock, type Token } from "markdown-it";
import type { Span } from "./draft.js";

export interface Heading {
  line: number;
  level: number;
  text: string;
}

export interface Fence {
  /** The opening line, and the line after the last. */
  line: number;
  end: number;
  language: string;
  marker: string;
  content: string;
  isClosed: boolean;
}

export interface Table {
  line: number;
  end: number;
  /** The first row is the header. */
  rows: Span[][];
}

/** The blocks of a document. Lines count from 0. */
export interface MarkdownDocument {
  lines: string[];
  frontMatter: string;
  headings: Heading[];
  fences: Map<number, Fence>;
  tables: Map<number, Table>;
  /** The lines of fences, comments and the front matter, where nothing is Markdown. */
  hidden: Set<number>;
}

/** Parses an HTML comment. No other HTML hides anything, so a task inside `<details>` is still a task. */
function comment(state: StateBlock, start: number, end: number, isProbe: boolean): boolean {
  const from = (state.bMarks[start] ?? 0) + (state.tShift[start] ?? 0);
  const close = state.src.startsWith("<!--", from) ? state.src.indexOf("-->", from) : -1;
  if (close === -1 || isProbe) return close !== -1;
  let last = start;
  while (last < end - 1 && (state.eMarks[last] ?? Infinity) < close) last += 1;
  state.line = last + 1;
  state.push("comment", "", 0).map = [start, state.line];
  return true;
}

const parser = new MarkdownIt();
parser.core.ruler.enableOnly(["normalize", "block"]);
parser.block.ruler.before("fence", "comment", comment, { alt: ["paragraph", "blockquote"] });

function cellsOf(source: string, line: number): Span[] {
  const cells: Span[] = [];
  let start = 0;
  for (const part of source.split(/(?<!\\)\|/)) {
    const text = part.trim();
    cells.push({ line, column: start + (text === "" ? Math.min(1, part.length) : part.indexOf(text)), text });
    start += part.length + 1;
  }
  return cells.slice(/^>*$/.test(cells[0]?.text ?? "") ? 1 : 0, cells.at(-1)?.text === "" ? -1 : undefined);
}

function fenceOf({ info, markup, content }: Token, line: number, end: number): Fence {
  const inner = content === "" ? 0 : content.replace(/\n$/, "").split("\n").length;
  const language = /^\w*/.exec(info.trim().toLowerCase())?.[0] ?? "";
  return { line, end, language, marker: markup, content, isClosed: end - line === inner + 2 };
}

function frontMatterEnd(lines: string[]): number {
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trim() !== "---" || !/^[\w-]+:/.test(lines[start + 1] ?? "")) return 0;
  const end = lines.findIndex((line, index) => index > start && /^(?:---|\.\.\.)$/.test(line.trimEnd())) + 1;
  return lines.slice(0, end).some((line) => /^(?:```|~~~|#{2,} |- \[.\]|\|)/.test(line)) ? 0 : end;
}

export function parseMarkdown(lines: string[]): MarkdownDocument {
  const bodyStart = frontMatterEnd(lines);
  const frontMatter = lines.slice(0, Math.max(bodyStart - 1, 0)).join("\n");
  const hidden = new Set(Array.from({ length: bodyStart }, (_, index) => index));
  const markdown: MarkdownDocument = { lines, frontMatter, headings: [], fences: new Map(), tables: new Map(), hidden };
  const tokens = parser.parse(lines.map((line, index) => (index < bodyStart ? "" : line)).join("\n"), {});
  let table: Table | undefined;
  for (const [index, token] of tokens.entries()) {
    if (!token.map) continue;
    const [line, end] = token.map;
    if (token.type === "fence" || token.type === "comment") for (let at = line; at < end; at += 1) hidden.add(at);
    if (token.type === "fence") markdown.fences.set(line, fenceOf(token, line, end));
    if (token.type === "table_open") markdown.tables.set(line, (table = { line, end, rows: [] }));
    if (token.type === "tr_open") table?.rows.push(cellsOf(lines[line] ?? "", line));
    // Markdown would read a task's fields with `---` right below them as a heading.
    if (token.type === "heading_open" && !(token.markup === "-" && /^\*\*|\n/.test(tokens[index + 1]?.content ?? ""))) {
      markdown.headings.push({ line, level: Number(token.tag.slice(1)), text: tokens[index + 1]?.content ?? "" });
    }
  }
  return markdown;
}

/** The last heading at or above a line. */
export function headingAbove(headings: Heading[], line: number): Heading | undefined {
  let [low, high] = [0, headings.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((headings[middle]?.line ?? Infinity) <= line) low = middle + 1;
    else high = middle;
  }
  return headings[low - 1];
}

export function indentOf(line: string): number {
  return line.slice(0, line.length - line.trimStart().length).replaceAll("\t", "    ").length;
}

/** The text without bold, backticks and escapes. */
export function plain(text: string): string {
  return text.replace(/\*\*|`|\\(?=[_*[\]|])/g, "").trim();
}
