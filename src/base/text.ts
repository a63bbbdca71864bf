import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

export interface DecodedText {
  /** Without the byte order mark. */
  text: string;
  /** With `bytes`, the content is not Unicode, and each character of the text stands for one byte. */
  encoding: "utf-8" | "utf-16le" | "utf-16be" | "bytes";
  bom: Buffer;
}

export const NO_BREAK_SPACE = "\u00a0";

/** For files that mfc edits or compares, which may hold anything: `encodeText` gives back the very same bytes. */
export function decodeText(bytes: Buffer): DecodedText {
  const marked = getBOMEncoding(bytes);
  const encoding = marked ?? "utf-8";
  const bom = Buffer.from(bytes.subarray(0, marked === null ? 0 : marked === "utf-8" ? 3 : 2));
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), encoding, bom };
  } catch {
    return { text: bytes.toString("latin1", bom.length), encoding: "bytes", bom };
  }
}

export function encodeText({ text, encoding, bom }: DecodedText): Buffer {
  const body = Buffer.from(text, encoding === "bytes" ? "latin1" : encoding === "utf-8" ? encoding : "utf16le");
  return Buffer.concat([bom, encoding === "utf-16be" ? body.swap16() : body]);
}

export function withoutBom(text: string): string {
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

export function withoutEnding(line: string): string {
  return line.endsWith("\n") ? line.slice(0, line.endsWith("\r\n") ? -2 : -1) : line;
}

/** Quotes words as one would type them in a shell. For display only. */
export function shellWords(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** Lines with their endings. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let at = 0; at < text.length;) lines.push(text.slice(at, (at = text.indexOf("\n", at) + 1 || text.length)));
  return lines;
}

export function countOf(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + part.length)) count += 1;
  return count;
}

/** The number, from 1, of the line that holds `offset`. */
export function lineAt(text: string, offset: number): number {
  return countOf(text.slice(0, offset), "\n") + 1;
}

export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most).toWellFormed()}… [${text.length - most} more characters]`;
}

/** Keeps the end of the text, which is the useful part of a program's output. */
export function clipStart(text: string, most: number): string {
  if (text.length <= most) return text;
  return `[${text.length - most} earlier characters] …${text.slice(-most).toWellFormed()}`;
}
