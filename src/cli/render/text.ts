import { stripVTControlCharacters, styleText } from "node:util";
import type { Usage } from "../../index.js";
import { grouped } from "../../base/collections.js";

type Colour = "red" | "green" | "yellow" | "cyan" | "dim" | "bold";

export interface Style {
  paint: (colour: Colour, text: string) => string;
  isTerminal: boolean;
}

export function styleFor(stream: NodeJS.WriteStream): Style {
  const isTerminal = stream.isTTY === true;
  const coloured = isTerminal && stream.hasColors();
  return {
    isTerminal,
    paint: (colour, text) => (coloured ? styleText(colour, text, { validateStream: false }) : text),
  };
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Escapes the characters that could move the cursor or reorder the line. Tabs, newlines and CRLF stay. */
export function escapeControls(text: string): string {
  return text.replace(/(?!\t|\r?\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escape);
}

/** A user's text on one line. */
export function inline(text: string): string {
  return escapeControls(text).replace(/\r?\n/g, "\\n").replaceAll("\t", " ");
}

/** A program's output, without its colours. */
export function printable(output: string): string {
  return escapeControls(stripVTControlCharacters(output).replace(/\r\n?/g, "\n"));
}

export function indent(text: string, prefix: string): string[] {
  return text.split("\n").map((line) => (prefix + line).trimEnd());
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000
    ? `${(ms / 1000).toFixed(1)} s`
    : `${Math.floor(ms / 60_000)} min ${Math.floor((ms / 1000) % 60)} s`;
}

/** The lines for the first `most` items, and one for the rest. */
export function atMost<Item>(most: number, items: Item[], render: (item: Item) => string | string[]): string[] {
  const rest = items.length - most;
  return [...items.slice(0, most).flatMap(render), ...(rest > 0 ? [`  … and ${grouped(rest)} more`] : [])];
}

/** Joins groups of lines, with a blank line between those that have any. */
export function paragraphs(...groups: string[][]): string {
  return groups
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}

export function describeUsage({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage): string {
  const [all, cached] = [inputTokens + cacheReadTokens + cacheWriteTokens, cacheReadTokens].map(grouped);
  return `${all} tokens in (${cached} from the cache), ${grouped(outputTokens)} out`;
}
