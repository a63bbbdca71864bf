import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { decodeText, withoutBom, type DecodedText } from "../../base/text.js";

export interface InputText {
  text: string;
  /** The input is not UTF-8 (a diff of a Latin-1 file, say), so each character stands for one byte. */
  isBytes: boolean;
  /** Decodes a name or a message from the input as UTF-8, if it was read byte by byte. */
  decode: (part: string) => string;
}

/** Like `decodeText`, but also detects UTF-16 with no byte order mark, by the zero bytes in its first characters. */
export function decodeInput(bytes: Buffer): DecodedText {
  const order = [0, 1].find((side) => [0, 2].every((at) => bytes[at + side] && bytes[at + 1 - side] === 0));
  if (order === undefined || bytes.length % 2 === 1) return decodeText(bytes);
  const mark = order === 0 ? Buffer.of(0xff, 0xfe) : Buffer.of(0xfe, 0xff);
  return { ...decodeText(Buffer.concat([mark, bytes])), bom: Buffer.of() };
}

/** The text of an input, however it was saved. */
export function readInputText(source: string | Uint8Array): InputText {
  const decoded = typeof source === "string" ? undefined : decodeInput(Buffer.from(source));
  const isBytes = decoded?.encoding === "bytes";
  let text = withoutBom(decoded?.text ?? String(source));
  if (!text.includes("\n")) text = text.replaceAll("\r", "\n");
  if (text.startsWith("\x1b[")) text = stripVTControlCharacters(text);
  const decode = (part: string): string => {
    const bytes = Buffer.from(part, "latin1");
    return isBytes && bytes.toString("latin1") === part && isUtf8(bytes) ? bytes.toString() : part;
  };
  return { text, isBytes, decode };
}

const FIRST_MARKER = /^([ \t]*|> ?)(?:diff --git |--- \S|\*\*\* Begin Patch|<{5,9} SEARCH|files:)/m;

/** The text without the indentation or the quoting that a list or a reply has put before all its changes. */
export function withoutMargin(text: string): string {
  const margin = FIRST_MARKER.exec(text)?.[1];
  // A marker may be padded while the lines below it are not, and a plan's own text may be a change.
  if (!margin || /^(?:\+|@@|-[^-\s]|\*\*\* \w|<{5}|(?:files|phases):)/m.test(text)) return text;
  return text.replace(new RegExp(`^(?:${margin}|${margin.trim()}(?=\\r?$))`, "gm"), "");
}
