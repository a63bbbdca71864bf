import type { TaskDraft, Span } from "./draft.js";
import { fieldNamed, setField, type Field } from "./fields.js";
import { indentOf, type MarkdownDocument, type Table } from "./markdown.js";

const BULLET = /^[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+(?:\[.\] )?)?/;
const LABEL = /^(?:(\*\*|__|\*|_)([A-Za-z][\w ()-]{0,30}?)(?::\1|\1 ?:)|([A-Za-z][\w ()-]{0,30}):(?=\s|$))/;
const TASK_BOX = /^\s*[-*+] \[.?\] [[*`]{0,3}T-?\d/;
const NEXT_LABEL = /(?<= )(?=\*\*[A-Za-z ]{1,30}(?::\*\*|\*\*:))/;
/** The fields that may continue in a list or a fence below their label. */
const MULTILINE_FIELDS: Field[] = ["requirements", "gotchas", "validation", "template", "dependsOn", "file"];

interface Labelled {
  field: Field | undefined;
  value: Span;
}

/** The labels on a line, with their values. */
function labelsOn(source: string, line: number): Labelled[] {
  let column = BULLET.exec(source)?.[0].length ?? 0;
  if (!LABEL.test(source.slice(column))) return [];
  const parts = source.slice(column).split(NEXT_LABEL);
  return parts.map((part, at) => {
    const [label = "", , bold, bare] = LABEL.exec(part) ?? [];
    const rest = part.slice(label.length);
    const text = (at < parts.length - 1 ? rest.replace(/[|·•,;] $/, "") : rest).trim();
    const value = { line, column: column + label.length + (text === "" ? rest.length : rest.indexOf(text)), text };
    column += part.length;
    return { field: fieldNamed(bold ?? bare ?? ""), value };
  });
}

function readTable(draft: TaskDraft, { rows }: Table): void {
  const header = rows[0]?.map(({ text }) => fieldNamed(text)) ?? [];
  const isOfTests = header.includes("validation") && header.includes("expected");
  for (const row of isOfTests ? rows.slice(1) : rows) {
    if (isOfTests) {
      const [command, expected] = [row[header.indexOf("validation")], row[header.indexOf("expected")]];
      const count = draft.task.validations.length;
      if (command) setField(draft, "validation", command);
      if (expected && draft.task.validations.length > count) setField(draft, "expected", expected);
    } else if (header.length === 2 && (row !== rows[0] || header[1] === undefined)) {
      const field = fieldNamed(row[0]?.text ?? "");
      const isHeader = row === rows[0] && !row[0]?.text.startsWith("**") && field !== "action";
      if (field && row[1] && !isHeader) setField(draft, field, row[1]);
    }
  }
}

/** Reads the labelled lines, the two-column tables and the subsections from `start` up to `end`. */
export function readSectionFields(draft: TaskDraft, markdown: MarkdownDocument, start: number, end: number): void {
  let open: { field: Field; indent: number } | undefined;
  const opened = (field: Field | undefined, indent: number): typeof open =>
    field && MULTILINE_FIELDS.includes(field) ? { field, indent } : undefined;
  let boxIndent = Infinity;
  for (let line = start; line < end; line += 1) {
    const source = markdown.lines[line] ?? "";
    // Lines that are nested under a checkbox with an id belong to that checkbox's task.
    if (indentOf(source) > boxIndent || (source.trim() === "" && boxIndent < Infinity)) continue;
    boxIndent = TASK_BOX.test(source) && !markdown.hidden.has(line) ? indentOf(source) : Infinity;
    const [fence, table] = [markdown.fences.get(line), markdown.tables.get(line)];
    if (fence && open?.field === "template") draft.task.codeTemplate ??= fence.content;
    if (fence && open?.field === "validation" && /^(?:|sh|bash|shell|zsh)$/.test(fence.language)) {
      if (fence.content.trim() !== "") draft.task.validations.push({ command: fence.content.trim() });
    }
    if (fence) open = undefined;
    if (table) {
      readTable(draft, table);
      line = table.end - 1;
    }
    if (table || markdown.hidden.has(line) || source.trim() === "") continue;

    const bullet = BULLET.exec(source)?.[0] ?? "";
    const isItem = /[^\s>]/.test(bullet);
    const labels = labelsOn(source, line);
    const isInside = open !== undefined && isItem && indentOf(source) > open.indent;
    const isText = open?.field === "requirements" || open?.field === "gotchas";
    const isOwnField =
      labels[0]?.field !== undefined && (!isText || (open?.indent === -1 && /^[*_]/.test(source.slice(bullet.length))));
    if (source.startsWith("#")) {
      const field = fieldNamed(source.replace(/^#+/, ""));
      open = field === "file" || field === "dependsOn" ? undefined : opened(field, -1);
    } else if (open && isInside && !isOwnField) {
      setField(draft, open.field, { line, column: bullet.length, text: source.slice(bullet.length).trimEnd() });
    } else {
      if (!isInside && (labels.length > 0 || open?.field !== "template")) open = undefined;
      for (const { field, value } of labels) {
        if (value.text === "" && field !== "status") open = opened(field, isItem ? indentOf(source) : -1);
        else if (field) setField(draft, field, value);
      }
    }
  }
}
