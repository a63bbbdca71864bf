import { getOrCreate } from "../../base/collections.js";
import { addDescription, newDraft, seriesOf, warn, type TaskDraft, type Group, type Span } from "./draft.js";
import { headingAbove, indentOf, plain, type Heading, type MarkdownDocument } from "./markdown.js";
import { namedFiles } from "./named-files.js";

const CHECKBOX = /^([\s>]*(?:[-*+]|\d{1,9}[.)])\s*)(\[[\sxX~/-]?\])(\\?\*(?!\*))?\s*(?!\()(\S.*)$/;
const LETTERED = /^[[*`]{0,3}(T\d[\w.-]{0,20}?|[A-Z][A-Z\d_-]{0,30}?(?:-\d|\d\d)[\w.]{0,10}?)[\]*`:.]{0,4}(?:\s|$)/;
const NUMERIC = /^\*{0,2}(?:Task )?(\d{1,4}(?:\.\d{1,4}){0,5}[a-z]?)[*.:)]{0,3}(?:\s|$)/;
const TAGS = /^(?:\[[\w ,+-]{1,20}\](?!\()\s*){0,6}/;
const CHECKLIST = /checklist|criteria|definition of done|^notes$/i;
const DEPENDS =
  /(?:\bdepends? on:?|\b(?:depends|dependencies|blocked by):|\((?:after|requires|blocked by)) ([^()\n]{1,500})/gi;

interface Item {
  mark: Span;
  indent: number;
  text: string;
  isOptional: boolean;
  heading: Heading | undefined;
}

interface Checkboxes {
  /** `unnumbered` is a list in which no item has an id. */
  dialect: "spec-kit" | "kiro" | "unnumbered";
  drafts: TaskDraft[];
  groups: Group[];
}

function itemsOf({ lines, hidden, headings }: MarkdownDocument): Item[] {
  return lines.flatMap((source, line) => {
    const [, lead, box, star, text] = (!hidden.has(line) && CHECKBOX.exec(source)) || [];
    if (lead === undefined || box === undefined || text === undefined) return [];
    const mark = { line, column: lead.length, text: box };
    const heading = headingAbove(headings, line);
    return [
      {
        mark,
        indent: indentOf(source),
        text: text.trim().replace(/\s/g, " "),
        isOptional: star !== undefined,
        heading,
      },
    ];
  });
}

const isInChecklist = ({ heading }: Item): boolean => (heading?.level ?? 0) > 1 && CHECKLIST.test(heading?.text ?? "");

/** The items that are tasks, with their ids. An item with no id is a task only if it is listed among other tasks. */
function chooseTasks(items: Item[], form: RegExp | undefined): Map<Item, string | undefined> {
  const idOf = (item: Item): string | undefined => form?.exec(item.text)?.[1];
  const outside = items.filter((item) => !isInChecklist(item)).flatMap((item) => idOf(item) ?? []);
  const [ids, series] = [new Set(outside), new Set(outside.map(seriesOf))];
  const isNumbered = (item: Item): boolean => {
    const id = idOf(item);
    if (id === undefined) return false;
    return !isInChecklist(item) || ids.size === 0 || (!ids.has(id) && series.has(seriesOf(id)));
  };
  const sections = new Set(items.filter(isNumbered).map(({ heading }) => heading));
  const isMostlyPlain = 2 * ids.size < items.filter((item) => item.indent === 0 && !isInChecklist(item)).length;
  const chosen = new Map<Item, string | undefined>();
  let last: Item | undefined;
  for (const item of items) {
    const isDetail = last !== undefined && last.heading === item.heading && item.indent > last.indent;
    const isBeside =
      isMostlyPlain ||
      sections.size === 0 ||
      sections.has(item.heading) ||
      /^\W*phase\b/i.test(item.heading?.text ?? "");
    if (!isNumbered(item) && (isDetail || !isBeside || isInChecklist(item))) continue;
    chosen.set((last = item), idOf(item));
  }
  return chosen;
}

/** The lines that belong to an item: those indented below it, and those that follow it with no blank line between. */
function detailsOf(item: Item, next: number, { lines, hidden, headings }: MarkdownDocument): string[] {
  const details: string[] = [];
  for (let line = item.mark.line + 1; line < next && headingAbove(headings, line) === item.heading; line += 1) {
    const source = lines[line] ?? "";
    const isBelow = source.trim() === "" || indentOf(source) > item.indent;
    if (!isBelow && (details.at(-1)?.trim() === "" || hidden.has(line) || source.startsWith("---"))) break;
    details.push(source);
  }
  const margin = details.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return details.map((line) => line.slice(margin));
}

/**
 * The paths after a label such as `Files:`, on its line or nested below it. Each gets `file:` before it, so that
 * `namedFiles` accepts it.
 */
function labelledFiles(details: string[]): string[] {
  let indent = Infinity;
  return details.flatMap((detail) => {
    const text = plain(detail).replace(/^[-*+] /, "");
    const isLabel = /^(?:file|path)s?:/i.test(text);
    if (!isLabel && indentOf(detail) <= indent) indent = Infinity;
    else if (isLabel) indent = indentOf(detail);
    return indent < Infinity ? text.replace(/^(?:[A-Za-z ]{2,20}:)?/, "").replace(/[^\s,]+/g, "file: $&") : [];
  });
}

function draftOf(item: Item, id: string, text: string, details: string[]): TaskDraft {
  const tags = TAGS.exec(text)?.[0] ?? "";
  const title = text.slice(tags.length);
  const { line } = item.mark;
  const draft = newDraft(id, title, line);
  const { task } = draft;
  draft.marks.push(item.mark);
  draft.isParallel = /\[P\]/i.test(tags) || title.endsWith("[P]");
  task.isOptional = item.isOptional;
  addDescription(draft, details.join("\n"));
  task.requirements = details.flatMap((detail) => /^[-*+] (?:\[.\] )?(\S.*)/.exec(detail)?.[1]?.trim() ?? []);
  const wrapped = details.findIndex((detail) => /^\s*(?:[-*+] |```|$)/.test(detail));
  const sentence = [title, ...details.slice(0, wrapped === -1 ? undefined : wrapped)].join(" ");
  const files = namedFiles([sentence, ...labelledFiles(details)].join(" "));
  if (files.length === 1) task.file = files[0];
  else task.otherFiles = files;
  for (const part of [sentence, ...task.requirements]) {
    for (const match of plain(part).matchAll(DEPENDS)) {
      draft.declared.push({ text: match[1]?.split(/[.;] /)[0] ?? "", line, isSentence: true });
    }
  }
  return draft;
}

/** Removes the parent items, and adds their text to their children's descriptions. */
function withoutParents(drafts: TaskDraft[]): Pick<Checkboxes, "drafts" | "groups"> {
  const ancestorsOf = (id: string): string[] => [...id.matchAll(/\./g)].map(({ index }) => id.slice(0, index));
  const descendants = new Map<string, TaskDraft[]>();
  for (const draft of drafts) {
    for (const id of ancestorsOf(draft.task.id)) getOrCreate(descendants, id, () => []).push(draft);
  }
  const parents = new Map<string, TaskDraft>();
  const tasks = drafts.filter((draft) => {
    const { id, requirements, isOptional } = draft.task;
    const children = descendants.get(id);
    // A parent that has its own details, and only optional children such as tests, is itself a task.
    const isWork = requirements.length > 0 && !isOptional && children?.every(({ task }) => task.isOptional);
    if (!children || isWork || parents.has(id)) return true;
    parents.set(id, draft);
    return false;
  });
  const kept = new Set(tasks);
  const groups = [...parents].flatMap(([id, parent]) => {
    const members = (descendants.get(id) ?? []).filter((member) => kept.has(member));
    for (const member of members) {
      member.task.phase = parent.task.title;
      member.task.isOptional ||= parent.task.isOptional;
      addDescription(member, `Part of ${id}: ${parent.task.title}\n${parent.task.description}`);
    }
    members[0]?.declared.push(...parent.declared);
    return parent.marks.map((mark) => ({ id, mark, members }));
  });
  return { drafts: tasks, groups };
}

export function readCheckboxTasks(markdown: MarkdownDocument): Checkboxes {
  const items = itemsOf(markdown);
  const listed = items.some((item) => !isInChecklist(item)) ? items.filter((item) => !isInChecklist(item)) : items;
  const outermost = listed.reduce((least, { indent }) => Math.min(least, indent), Infinity);
  const count = (form: RegExp): number =>
    listed.filter(({ text, indent }) => indent <= outermost + 1 && form.test(text)).length;
  const form = count(NUMERIC) > count(LETTERED) ? NUMERIC : LETTERED;
  // Ids that appear only below plain items name their details, such as test cases.
  const hasIds = count(form) > 0 || listed.some(({ text }) => /^\W{0,3}T\d/.test(text));
  const chosen = [...chooseTasks(items, hasIds ? form : undefined)];
  const isNumbered = chosen.some(([, id]) => id !== undefined);
  const named = markdown.headings.filter(({ text }) => /^\W*phase\b/i.test(text));
  const phases = named.length > 0 ? named : markdown.headings.filter(({ level }) => level === 2);

  const drafts = chosen.map(([item, id], at) => {
    const { line } = item.mark;
    const details = detailsOf(item, chosen[at + 1]?.[0].mark.line ?? markdown.lines.length, markdown);
    const text =
      id === undefined
        ? item.text
        : item.text
            .replace(form, "")
            .trim()
            .replace(/^[-–—] /, "");
    const draft = draftOf(item, id ?? `line-${line + 1}`, text, details);
    draft.task.phase = headingAbove(phases, line)?.text;
    if (id === undefined && isNumbered) warn(draft, line, "this task has no id, so it is named after its line");
    return draft;
  });
  if (form === NUMERIC) return { dialect: "kiro", ...withoutParents(drafts) };
  return { dialect: isNumbered ? "spec-kit" : "unnumbered", drafts, groups: [] };
}
