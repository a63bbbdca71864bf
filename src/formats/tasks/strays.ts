import type { Problem } from "../../model/errors/errors.js";
import { invalid, seriesOf, type TaskDraft } from "./draft.js";
import type { MarkdownDocument } from "./markdown.js";

const STRAY = /^(\||[-*+] ) ?[*`]{0,2}([A-Z][A-Z_-]{0,30}\d{1,9}[a-z]?)[*`:]{0,3}[ |]/;

/**
 * Finds lines that begin like a task but were not read as one, such as a row cut off from its table or an item with no
 * checkbox.
 */
export function findStrays(
  markdown: MarkdownDocument,
  drafts: TaskDraft[],
): { problems: Problem[]; warnings: string[] } {
  const ids = new Set(drafts.map(({ task }) => task.id));
  const series = new Set([...ids].map(seriesOf));
  const rows = new Set([...markdown.tables.values()].flatMap((table) => table.rows.map((row) => row[0]?.line)));
  const problems: Problem[] = [];
  const warnings: string[] = [];
  for (const [line, source] of markdown.lines.entries()) {
    const [, lead, id] = STRAY.exec(source) ?? [];
    if (id === undefined || ids.has(id) || !series.has(seriesOf(id))) continue;
    if (markdown.hidden.has(line) || rows.has(line)) continue;
    const hint = "Put the row directly below the others, under a header and a line such as |---|---|.";
    if (lead === "|") problems.push(invalid(id, line, "this row is not part of a table", hint));
    else warnings.push(`${id} (line ${line + 1}): not read as a task, as it is a plain list item`);
  }
  return { problems, warnings };
}
