import { countOf } from "../../base/text.js";

type LineEnding = "\n" | "\r\n";

export interface LineEndings {
  /** The ending that most lines have; `undefined` if there is no line break. */
  usual: LineEnding | undefined;
  mixed: boolean;
}

export function lineEndingsOf(text: string): LineEndings {
  const all = countOf(text, "\n");
  const crlf = countOf(text, "\r\n");
  return { usual: all === 0 ? undefined : crlf * 2 > all ? "\r\n" : "\n", mixed: crlf > 0 && crlf < all };
}

export function withLineEnding(text: string, ending: LineEnding | undefined): string {
  return ending === undefined ? text : text.replace(/\r?\n/g, ending);
}
