import { addDescription, invalid, newDraft, type TaskDraft, type Span } from "./draft.js";
import { actionNamed, fieldNamed, setField, type Field } from "./fields.js";
import { plain, type MarkdownDocument, type Table } from "./markdown.js";

interface Row {
  draft: TaskDraft;
  /** Tables with the same columns are parts of one list. A table with other columns adds details to the same tasks. */
  columns: string;
}

const ID = /^(?=.*\d)[\w.-]{1,60}$/;

function columnsOf(header: Span[], body: Span[][]): (Field | undefined)[] {
  const fields = header.map(({ text }) => fieldNamed(text));
  const cells = (at: number): string[] => body.map((row) => plain(row[at]?.text ?? "")).filter(Boolean);
  const isNumbering = /^(?:#|no\.?|task(?: #)?|step)$/i.test(plain(header[0]?.text ?? ""));
  if (!fields.includes("id") && isNumbering && cells(0).every((cell) => ID.test(cell))) fields[0] = "id";
  const action = fields.indexOf("action");
  if (action !== -1 && !fields.includes("file") && !cells(action).some(actionNamed)) fields[action] = "description";
  if (!fields.includes("title") && fields.includes("description")) fields[fields.indexOf("description")] = "title";
  return fields;
}

function rowsOf({ rows: [header = [], ...body] }: Table): Row[] {
  const fields = columnsOf(header, body);
  const taskFields: Field[] = ["action", "file", "dependsOn", "title", "status"];
  if (!fields.includes("id") || !taskFields.some((field) => fields.includes(field))) return [];
  if (header.length === 2 && fieldNamed(body[0]?.[0]?.text ?? "")) return [];
  const columns = fields.join();
  return body.flatMap((row) => {
    const filled = row.filter(({ text }) => text !== "");
    const [first] = filled;
    // A row with one cell of words is a caption.
    if (!first || (filled.length === 1 && !ID.test(plain(first.text)))) return [];
    const id = plain(row[fields.indexOf("id")]?.text ?? "").replace(/^\[([^\]]+)\]\(.*/, "$1");
    if (/^totals?$/i.test(id)) return [];
    const draft = newDraft(id || "a row", "", first.line);
    if (id === "") draft.problems.push(invalid("a row", first.line, "has no id", "Give the task an id."));
    if (row.slice(header.length).some(({ text }) => text !== "")) {
      const hint = "Write a | inside a cell as \\|, even between backticks.";
      draft.problems.push(invalid(draft.task.id, first.line, "has more cells than the table has columns", hint));
    }
    for (const [at, cell] of row.entries()) {
      const field = fields[at];
      if (field && field !== "id") setField(draft, field, cell);
      const isProse =
        field === "file" ? /\s/.test(cell.text) : !field || field === "description" || field === "template";
      if (isProse && cell.text !== "") addDescription(draft, `${plain(header[at]?.text ?? "")}: ${cell.text}`);
    }
    return [{ draft, columns }];
  });
}

/** The rows that may be tasks: those of tables with an id column. */
export function readTableTasks({ tables }: MarkdownDocument): Row[] {
  return [...tables.values()].flatMap(rowsOf);
}
