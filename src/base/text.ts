import { isUtf8 } from "node:buffer";

/** `bytes` is any other encoding, or none: each character of the text stands for one byte. */
type Encoding = "utf8" | "utf16le" | "utf16be" | "bytes";

export interface DecodedText {
  /** Without the byte order mark. */
  text: string;
  encoding: Encoding;
  bom: Buffer;
}

const BOMS: [Encoding, Buffer][] = [
  ["bytes", Buffer.from([0xff, 0xfe, 0, 0])],
  ["utf8", Buffer.from([0xef, 0xbb, 0xbf])],
  ["utf16le", Buffer.from([0xff, 0xfe])],
  ["utf16be", Buffer.from([0xfe, 0xff])],
];

export const NO_BREAK_SPACE = "\u00a0";

/** `encodeText` gives back the very same bytes, whatever they were. */
export function decodeText(bytes: Buffer): DecodedText {
  const [marked, bom] = BOMS.find(([, mark]) => mark.equals(bytes.subarray(0, mark.length))) ?? ["utf8", Buffer.of()];
  const body = bytes.subarray(bom.length);
  if (marked === "utf8" && isUtf8(body)) return { text: body.toString(), encoding: marked, bom };
  if ((marked === "utf16le" || marked === "utf16be") && body.length % 2 === 0) {
    const littleEndian = marked === "utf16le" ? body : Buffer.from(body).swap16();
    return { text: littleEndian.toString("utf16le"), encoding: marked, bom };
  }
  if (marked === "utf8") return { text: body.toString("latin1"), encoding: "bytes", bom };
  return { text: bytes.toString("latin1"), encoding: "bytes", bom: Buffer.of() };
}

export function encodeText({ text, encoding, bom }: DecodedText): Buffer {
  const body = Buffer.from(text, encoding === "utf8" ? "utf8" : encoding === "bytes" ? "latin1" : "utf16le");
  return Buffer.concat([bom, encoding === "utf16be" ? body.swap16() : body]);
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
