import { distance } from "fastest-levenshtein";
import { listSome, unique } from "../../base/collections.js";
import { addDescription, invalid, newDraft, seriesOf, warn, type TaskDraft } from "./draft.js";
import { actionNamed, addFiles, fieldNamed, isNothing, normalPath, setAction, type Field } from "./fields.js";
import { splitHeading } from "./heading-tasks.js";
import { headingAbove, type Fence, type MarkdownDocument } from "./markdown.js";
import { markAt } from "./status.js";
import { readYamlBlock, type Value } from "./yaml-block.js";

const TASK_FIELDS: Field[] = ["file", "template", "dependsOn", "requirements", "validation", "impacts", "gotchas"];
const KEYS = ["action", "depends_on", "code_template", "validation", "requirements", "gotchas", "file_impacts"];
const ID_LINE = /^[ \t-]{0,12}id: *["']?([^\s"']*)/im;
const TASK_LINE = /^[ \t-]{0,12}(?:action|file|depends_on|code_template|requirements|validation):/im;

const get = (value: Value, field: Field): Value | undefined =>
  value.entries?.find(([key]) => fieldNamed(key) === field)?.[1];
const listOf = (value: Value): Value[] => (value.items ?? [value]).filter(({ text }) => text !== "");
const textsOf = (value: Value): string[] => listOf(value).map(({ text }) => text.trim());

function isTask(value: Value): boolean {
  const hasAction = actionNamed(get(value, "action")?.text ?? "") !== undefined;
  if (get(value, "id")) return hasAction || TASK_FIELDS.some((field) => get(value, field));
  return hasAction && value.entries?.some(([key]) => key === "file" || key === "code_template") === true;
}

/** The maps that may be tasks: the value itself, its items, or those under `tasks`. */
function candidatesIn(value: Value): Value[] {
  if (value.items) return value.items.flatMap(candidatesIn);
  const lists = (value.entries ?? []).filter(
    ([key, inner]) => /^(?:tasks?|phases)$/i.test(key) && (inner.items ?? inner.entries),
  );
  const inner = lists.flatMap(([, list]) => candidatesIn(list));
  return inner.length > 0 || !(get(value, "id") || isTask(value)) ? inner : [value];
}

function addValidations(draft: TaskDraft, value: Value): void {
  for (const item of /^\[ .* \]$/.test(value.text) && !/[,"']/.test(value.text) ? [value] : listOf(value)) {
    const command = item.entries ? item.entries.find(([key]) => /^(?:command|run)$/i.test(key))?.[1] : item;
    const expected = get(item, "expected")?.text.trim();
    if (!command?.text.trim()) {
      addDescription(draft, `validation: ${item.text}`);
      warn(draft, item.span.line, "the validation has no command, so it is not checked");
      continue;
    }
    const commands = /^\[ [-!"$]/.test(command.text) ? [command.text] : textsOf(command);
    for (const text of commands) draft.task.validations.push({ command: text, ...(expected && { expected }) });
  }
}

function addImpacts({ task }: TaskDraft, value: Value): void {
  const changed = listOf(value).filter((impact) => actionNamed(get(impact, "action")?.text ?? "") !== "READ");
  const paths = changed.map((impact) => normalPath((impact.entries ? get(impact, "file") : impact)?.text ?? ""));
  task.otherFiles = unique([...task.otherFiles, ...paths]).filter((path) => path !== "" && path !== task.file);
}

function setEntry(draft: TaskDraft, key: string, value: Value): void {
  const { task } = draft;
  const { text, span } = value;
  const field = fieldNamed(key);
  if (field === "status") draft.marks.push(markAt(span));
  else if (field === "template" && (text !== "" || /^["'|>]/.test(span.text))) task.codeTemplate = text;
  else if (field === "id" || isNothing(text)) return;
  else if (field === "title" || field === "phase") task[field] = text.trim();
  else if (field === "optional") task.isOptional = /^(?:yes|true)$/i.test(text);
  else if (field === "action") setAction(draft, text, span.line);
  else if (field === "file") addFiles(draft, textsOf(value));
  else if (field === "requirements" || field === "gotchas") task[field] = task[field].concat(textsOf(value));
  else if (field === "validation") addValidations(draft, value);
  else if (field === "description") addDescription(draft, text);
  else if (field === "dependsOn") {
    for (const item of listOf(value)) draft.declared.push({ text: item.text, line: item.span.line });
  } else {
    addDescription(draft, `${key}: ${value.items ? textsOf(value).join("; ") : text}`);
    const meant = field ?? KEYS.find((known) => distance(known, key) <= (known.length > 8 ? 2 : 1));
    if (!field && meant) warn(draft, span.line, `"${key}" is not a key that mfc reads; did you mean "${meant}"?`);
  }
}

function draftOf(value: Value, fence: Fence, markdown: MarkdownDocument, isAlone: boolean): TaskDraft {
  const heading = splitHeading(headingAbove(markdown.headings, fence.line)?.text ?? "");
  const id = get(value, "id")?.text.trim() || (isAlone && heading.isNumbered ? heading.id : undefined);
  const draft = newDraft(id ?? "a task", heading.id === id ? heading.title : "", value.span.line);
  if (isAlone && heading.isNumbered) draft.task.title = heading.title;
  if (!id) draft.problems.push(invalid("a task", value.span.line, "has no id", "Give it one, such as `id: T-001`."));
  for (const [key, entry] of value.entries ?? []) setEntry(draft, key, entry);
  const [impacts, expected] = [get(value, "impacts"), get(value, "expected")];
  if (impacts) addImpacts(draft, impacts);
  if (expected) for (const validation of draft.task.validations) validation.expected ??= expected.text;
  return draft;
}

function brokenDraft(fence: Fence, syntaxError: { line: number; message: string }): TaskDraft[] {
  const ids = [...fence.content.matchAll(new RegExp(ID_LINE, "gim"))];
  const before = fence.content.split("\n", syntaxError.line - fence.line).join("\n").length;
  const culprit = ids.findLast(({ index }) => index <= before) ?? ids[0];
  const hint = "Fix the YAML at that line. Text with a colon or a # needs quotes, or a block that begins with |.";
  // Every id in the block stays known, so that the tasks which depend on one are not reported as well.
  return ids.map((match) => {
    const draft = newDraft(match[1] || "a task", "", fence.line + 1);
    if (match === culprit)
      draft.problems.push(invalid(draft.task.id, syntaxError.line, `not valid YAML: ${syntaxError.message}`, hint));
    return draft;
  });
}

/**
 * Reads the tasks in YAML blocks. A block that has an id but no other task field counts only if its id is in the same
 * series as a task's.
 */
export function readYamlTasks(markdown: MarkdownDocument): TaskDraft[] {
  const found: { draft: TaskDraft; isSure: boolean }[] = [];
  for (const fence of markdown.fences.values()) {
    const isLabelled = /^ya?ml$/.test(fence.language);
    if (!fence.isClosed || !(isLabelled || (fence.language === "" && /^(?:- )?id:/.test(fence.content)))) continue;
    const { values, repaired, syntaxError } = readYamlBlock(fence, markdown.lines);
    if (syntaxError) {
      for (const draft of brokenDraft(fence, syntaxError)) found.push({ draft, isSure: TASK_LINE.test(fence.content) });
      continue;
    }
    const candidates = values.flatMap(candidatesIn);
    const hasTask = candidates.some(isTask);
    for (const [at, value] of candidates.entries()) {
      const draft = draftOf(value, fence, markdown, candidates.length === 1);
      const end = candidates[at + 1]?.span.line ?? Infinity;
      const own = repaired.filter((line) => (at === 0 || line >= value.span.line) && line < end);
      const places = `${own.length === 1 ? "line" : "lines"} ${listSome(own.map((line) => String(line + 1)))}`;
      if (own[0] !== undefined) warn(draft, own[0], `not valid YAML; repaired by reading ${places} as plain text`);
      found.push({ draft, isSure: hasTask });
    }
  }
  const series = new Set(found.filter(({ isSure }) => isSure).map(({ draft }) => seriesOf(draft.task.id)));
  return found.filter(({ draft, isSure }) => isSure || series.has(seriesOf(draft.task.id))).map(({ draft }) => draft);
}
