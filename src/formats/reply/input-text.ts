import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { decodeText, withoutBom } from "../../base/text.js";

export interface InputText {
  text: string;
  /** The input is not UTF-8 (a diff of a Latin-1 file, say), so each character stands for one byte. */
  isBytes: boolean;
  /** Decodes a name or a message from the input as UTF-8, if it was read byte by byte. */
  decode: (part: string) => string;
}

/** The text of an input. A diff quotes its files byte for byte, so it need not be Unicode. */
export function readInputText(source: string | Uint8Array): InputText {
  const decoded = typeof source === "string" ? undefined : decodeText(Buffer.from(source));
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
