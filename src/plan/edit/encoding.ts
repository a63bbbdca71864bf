import { decodeText, encodeText, withoutBom, type DecodedText } from "../../base/text.js";
import { lineEndingsOf, withLineEnding } from "./line-endings.js";
import type { Verdicts } from "./edit-report.js";

function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** Whether `texts` can go into the file as they are. With `areBytes`, they are in some encoding other than UTF-8. */
export function isEncodable(file: DecodedText, texts: string[], areBytes = false): boolean {
  if ((file.encoding === "bytes") === areBytes || texts.every(isAscii)) return true;
  return areBytes && file.encoding === "utf8" && file.bom.length === 0 && isAscii(file.text);
}

export function refuseEncoding(verdicts: Verdicts): void {
  verdicts.refuse("the file and the change are not both UTF-8, so mfc cannot tell how to write non-ASCII text in it", {
    code: "ENCODING_MISMATCH",
    hint: 'Keep to ASCII, save the change in the encoding of the file, or give the exact bytes as "contentBase64".',
  });
}

/** A file keeps its own mark, so new text for it must not bring another. */
export function withoutSecondBom(file: DecodedText, text: string): string {
  return file.bom.length > 0 ? withoutBom(text) : text;
}

/** Whole new text for a file, which keeps its encoding, its mark and uniform CRLF. */
export function withContent(bytes: Buffer, content: string, verdicts: Verdicts, isBytes = false): Buffer {
  if (isBytes) return Buffer.from(content, "latin1");
  const file = decodeText(bytes);
  if (!isEncodable(file, [content])) refuseEncoding(verdicts);
  const { usual, mixed } = lineEndingsOf(file.text);
  const text = withoutSecondBom(file, content);
  return encodeText({ ...file, text: withLineEnding(text, usual === "\r\n" && !mixed ? usual : undefined) });
}
