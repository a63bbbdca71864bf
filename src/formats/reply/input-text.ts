import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { decodeText, withoutBom } from "../../base/text.js";

export interface InputText {
  text: string;
  /**
   * The input is not UTF-8, so each character stands for one byte. That happens with a diff of a Latin-1 file, for
   * example.
   */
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

/** Removes the indentation or the `>` that a list or a quotation has put before every line of the changes. */
export function withoutMargin(text: string): string {
  const margin = FIRST_MARKER.exec(text)?.[1];
  // Leave the text alone if part of a change begins a line. Then only a marker is indented, or the change is a value
  // inside a plan.
  if (!margin || /^(?:\+|@@|-[^-\s]|\*\*\* \w|<{5}|(?:files|phases):)/m.test(text)) return text;
  return text.replace(new RegExp(`^(?:${margin}|${margin.trim()}(?=\\r?$))`, "gm"), "");
}
