import { stripVTControlCharacters } from "node:util";
import MarkdownIt from "markdown-it";
import { withoutBom } from "../base/text.js";

/** Blocks whose lines are shown or quoted, and not said. */
const UNSAID = ["fence", "code_block", "blockquote_open"];
/** The line, the word, or the word and its colon may have emphasis. */
const LAND_LINE = /^ {0,3}([*_]{0,3})Land(?:\1:|:\1|(:))[ \t]+(\S.*)$/s;

/** The subject in a reply's last `Land:` line, if it has one. */
export function landSubjectOf(reply: string): string | undefined {
  const lines = stripVTControlCharacters(withoutBom(reply)).split(/\r\n?|\n/);
  for (const { type, map } of new MarkdownIt().parse(lines.join("\n"), {})) {
    if (map && UNSAID.includes(type)) lines.fill("", ...map);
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
  // The rule's own `<commit subject>` is no subject.
  return /^<[^>]*>$/.test(subject) || !/[\p{L}\p{N}]/u.test(subject) ? undefined : subject.toWellFormed();
}
