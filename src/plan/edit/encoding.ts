import { decodeText, encodeText, withoutBom, type DecodedText } from "../../base/text.js";
import { lineEndingsOf, withLineEnding } from "./line-endings.js";
import type { EditReport } from "./edit-report.js";

function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** Whether `texts` can go into the file as they are. With `areBytes`, they are in some encoding other than UTF-8. */
export function isEncodable(file: DecodedText, texts: string[], areBytes = false): boolean {
  if ((file.encoding === "bytes") === areBytes || texts.every(isAscii)) return true;
  return areBytes && file.encoding === "utf-8" && file.bom.length === 0 && isAscii(file.text);
}

export function refuseEncoding(report: EditReport): void {
  report.refuse("the file and the change are not both UTF-8, so mfc cannot tell how to write non-ASCII text in it", {
    code: "ENCODING_MISMATCH",
    hint: 'Keep to ASCII, save the change in the encoding of the file, or give the exact bytes as "contentBase64".',
  });
}

/** A file keeps its own byte order mark, so new text for it must not add a second. */
export function withoutSecondBom(file: DecodedText, text: string): string {
  return file.bom.length > 0 ? withoutBom(text) : text;
}

/** Replaces a file's text, and keeps its encoding, its byte order mark, and CRLF if every line has it. */
export function withContent(bytes: Buffer, content: string, report: EditReport, isBytes = false): Buffer {
  if (isBytes) return Buffer.from(content, "latin1");
  const file = decodeText(bytes);
  if (!isEncodable(file, [content])) refuseEncoding(report);
  const { usual, mixed } = lineEndingsOf(file.text);
  const text = withoutSecondBom(file, content);
  return encodeText({ ...file, text: withLineEnding(text, usual === "\r\n" && !mixed ? usual : undefined) });
}
