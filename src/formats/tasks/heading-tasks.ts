import { addDescription, newDraft, seriesOf, type TaskDraft, type Span } from "./draft.js";
import { plain, type Heading, type MarkdownDocument } from "./markdown.js";
import { readSectionFields } from "./section-fields.js";
import { saysDone } from "./status.js";

const SIGN = String.raw`\[[ xX~-]\]|[✅✓✔☐☑⬜]\uFE0F?|:(?:white|heavy)_check_mark:`;
const DONE = "done|completed?|finished";
/**
 * The status mark in a heading comes first, after the id, or last. A mark at the end may be a word in brackets, or have
 * a remark after it.
 */
const MARK = new RegExp(
  String.raw`(?<=^[*_]*|^(?:\w+ )?[\w.-]*\d[:.)]? )(?:${SIGN})|(?:(?<![\w\]])|(?![[(]))(?:(?:${SIGN})(?: ?[*_(]*(?:${DONE})\b.*| \([^()]*\))?|[(\[](?:${DONE})[)\]])(?=[\s*_]*$)`,
  "iu",
);
const NUMBERED =
  /^(?:(?:task|step) #?)?\[?([A-Za-z][\w.-]{0,60}?\d[a-z]?|\d[\d.]{0,20}?[a-z]?)\]?(?:[:.)]? [-–—] |[:.)]? |[:.]?$)/i;
const STEP = /^(\s*[-*+] )(\[[ xX~-]\]) [*_]{0,2}Step \d/;
const NAMED = /^(?:task )?([\w.-]{1,60}): /i;

export function splitHeading(text: string): { id: string | undefined; title: string; isNumbered: boolean } {
  const bare = plain(text.replace(MARK, ""))
    .replace(/\s+/g, " ")
    .replace(/ [-–—]$/, "")
    .replace(/^task: /i, "");
  const numbered = NUMBERED.exec(bare);
  const [prefix = "", id] = numbered ?? NAMED.exec(bare) ?? [];
  return { id, title: bare.slice(prefix.length).trim(), isNumbered: numbered !== null };
}

/** Whether the draft has a field that only a task would have. */
export function hasTaskFields({ task, declared }: TaskDraft): boolean {
  return task.action !== undefined || task.file !== undefined || declared.length > 0;
}

function draftOf(markdown: MarkdownDocument, { text, line }: Heading, end: number): TaskDraft {
  const { id, title } = splitHeading(text);
  const draft = newDraft(id ?? title, title, line);
  const { 0: mark, index = 0 } = MARK.exec(text) ?? { 0: undefined };
  const start = Math.max(markdown.lines[line]?.indexOf(text) ?? 0, 0);
  if (mark) draft.marks.push({ line, column: start + index, text: mark });
  readSectionFields(draft, markdown, line + 1, end);
  if (draft.marks.length === 0) draft.marks = stepMarks(markdown, line + 1, end);
  return draft;
}

/**
 * The checkboxes of a task's numbered steps. An unticked one comes first, so that the task is done only when all of
 * them are.
 */
function stepMarks({ lines, hidden }: MarkdownDocument, start: number, end: number): Span[] {
  const marks = lines.slice(start, end).flatMap((source, at) => {
    const [, lead, text] = (!hidden.has(start + at) && STEP.exec(source)) || [];
    return lead === undefined || text === undefined ? [] : { line: start + at, column: lead.length, text };
  });
  return marks.toSorted((a, b) => Number(saysDone(a.text)) - Number(saysDone(b.text)));
}

interface Section {
  draft: TaskDraft;
  /** The line after its last. */
  end: number;
}

/** The sections that may be tasks: those with an id in their heading, or with an action. */
export function readHeadingTasks(markdown: MarkdownDocument): Section[] {
  const { headings, lines } = markdown;
  const sections: Section[] = [];
  let open: { heading: Heading; id: string; isSure: boolean } | undefined;
  const close = (end: number): void => {
    if (!open) return;
    const draft = draftOf(markdown, open.heading, end);
    addDescription(
      draft,
      lines
        .slice(open.heading.line + 1, end)
        .join("\n")
        .trimEnd()
        .replace(/\n---$/, ""),
    );
    sections.push({ draft, end });
    open = undefined;
  };
  for (const [at, heading] of headings.entries()) {
    if (open && heading.level <= open.heading.level) close(heading.line);
    const { id, isNumbered } = splitHeading(heading.text);
    const own = draftOf(markdown, heading, headings[at + 1]?.line ?? lines.length);
    const isSure = id === undefined ? own.task.action !== undefined : hasTaskFields(own);
    const isLettered = isNumbered && (/^[A-Z]/.test(id ?? "") || /^\W*task\b/i.test(heading.text));
    if (!isSure && !isLettered && !(isNumbered && !open)) continue;
    if (open && id === undefined && /\d/.test(open.id) && seriesOf(open.id) !== "") continue;
    if (open?.isSure && !isSure && seriesOf(open.id) !== seriesOf(own.task.id)) continue;
    // A heading that has tasks below it, and no fields of its own, only groups them.
    if (open?.isSure) close(heading.line);
    open = { heading, id: own.task.id, isSure };
  }
  close(lines.length);
  return sections;
}
