import { isUtf8 } from "node:buffer";
import { decodeText, splitLines, type DecodedText } from "../base/text.js";
import type { ErrorCode } from "../model/errors/codes.js";
import { refusal, type MfcError } from "../model/errors/errors.js";

interface Document {
  code: ErrorCode;
  name: string;
}

/**
 * Decodes a document that mfc must understand. Anything but Unicode is refused, because a wrong guess could change what
 * it says.
 */
export function readUnicode(bytes: Buffer, document: Document): DecodedText {
  const decoded = decodeText(bytes);
  const isUnreadable = (line: string): boolean =>
    line.includes("\0") || (decoded.encoding === "bytes" && !isUtf8(Buffer.from(line, "latin1")));
  if (decoded.encoding !== "bytes" && !isUnreadable(decoded.text)) return decoded;
  throw notUnicode(document, Math.max(splitLines(decoded.text).findIndex(isUnreadable), 0) + 1);
}

export function notUnicode({ code, name }: Document, line: number): MfcError {
  const message = "this line is neither UTF-8, nor UTF-16 with a byte order mark";
  return refusal([{ code, at: name, line, message, hint: "Save it as UTF-8." }]);
}
