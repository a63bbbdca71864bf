import { stripVTControlCharacters } from "node:util";
import MarkdownIt from "markdown-it";
import { withoutBom } from "../base/text.js";

/** A `Land:` line in one of these blocks is only an example or a quotation. */
const QUOTING_BLOCKS = ["fence", "code_block", "blockquote_open"];
/** Markdown's emphasis may surround the whole line, the word `Land`, or the word with its colon. */
const LAND_LINE = /^ {0,3}([*_]{0,3})Land(?:\1:|:\1|(:))[ \t]+(\S.*)$/s;

/** The subject in a reply's last `Land:` line, if it has one. */
export function landSubjectOf(reply: string): string | undefined {
  const lines = stripVTControlCharacters(withoutBom(reply)).split(/\r\n?|\n/);
  for (const { type, map } of new MarkdownIt().parse(lines.join("\n"), {})) {
    if (map && QUOTING_BLOCKS.includes(type)) lines.fill("", ...map);
  }
  return lines.map(subjectIn).findLast((subject) => subject !== undefined);
}

function subjectIn(line: string): string | undefined {
  const [, emphasis = "", isStillOpen, rest] = LAND_LINE.exec(line.replaceAll("\u00a0", " ").trimEnd()) ?? [];
  if (rest === undefined) return undefined;
  const closing = Array.from(emphasis).toReversed().join("");
  const end = isStillOpen ? rest.lastIndexOf(closing) : -1;
  const subject = (end === -1 ? rest : rest.slice(0, end) + rest.slice(end + closing.length))
    .replace(/^(\*{1,3})([^*]+)\1$/, "$2")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  // An agent may repeat the placeholder `<commit subject>` from its instructions. That is not a subject.
  return /^<[^>]*>$/.test(subject) || !/[\p{L}\p{N}]/u.test(subject) ? undefined : subject.toWellFormed();
}
