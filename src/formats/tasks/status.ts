import type { Span } from "./draft.js";

const BOX = /^\[[\sxX~/-]?\]/;
const DONE_SIGN = /^(?:\[x\]|[✅✓✔☑☒]|:(?:white|heavy)_check_mark:|x$)/iu;
const DONE_WORD = /^(?:done|completed?|finished|implemented|passed|closed|yes|true)$/i;
const OPEN_WORD =
  /^(?:|pending|to.?do|open|new|ready|draft|planned|not.*|in.?progress|review|wip|partial|blocked|failed|no|false|null)$/i;

/** The words of a status, without symbols and without any remark after them. */
function wordsOf(status: string): string {
  return /\p{L}+(?:[ _-]\p{L}+){0,5}/u.exec(status.replace(BOX, ""))?.[0] ?? "";
}

export function saysDone(status: string): boolean {
  const words = wordsOf(status).replace(/ (?:on|in|at|by)\b.*/i, "");
  return BOX.test(status) ? DONE_SIGN.test(status) : DONE_SIGN.test(status) || DONE_WORD.test(words);
}

export function isKnownStatus(status: string): boolean {
  return saysDone(status) || OPEN_WORD.test(wordsOf(status));
}

/** The status itself, inside any quotes, bold or backticks. */
export function markAt({ line, column, text }: Span): Span {
  const wrapper = /^(?:\*\*|["'`_*])/.exec(text)?.[0] ?? "";
  const isWrapped = wrapper !== "" && text.length >= 2 * wrapper.length && text.endsWith(wrapper);
  if (!isWrapped) return { line, column, text };
  return { line, column: column + wrapper.length, text: text.slice(wrapper.length, -wrapper.length) };
}

/** Returns a function that turns a status into "done", in the style of the list's own statuses. */
export function doneMarker(statuses: string[]): (status: string) => string {
  const box = statuses.find((status) => /^\[x\]/i.test(status))?.slice(0, 3) ?? "[x]";
  const usual = statuses.map(wordsOf).find((words) => DONE_WORD.test(words)) ?? "done";
  const finishWords = (words: string): string => {
    const word = { no: "yes", false: "true" }[words.toLowerCase()] ?? usual.toLowerCase();
    if (words === words.toUpperCase()) return word.toUpperCase();
    return /^\p{Lu}/u.test(words) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
  };
  return (status) => {
    const words = wordsOf(status);
    const worded = words === "" ? status : status.replace(words, finishWords(words));
    if (BOX.test(status)) return (OPEN_WORD.test(words) ? worded : status).replace(BOX, box);
    const signed = worded.replace(/^☐/, "☑").replace(/^(?!☑)\p{Extended_Pictographic}\uFE0F?/u, "✅");
    return saysDone(signed) ? signed : usual;
  };
}
