// Reads Task Master's tasks.json. That has `{tasks}`, or one such list for each tag.
import { findNodeAtLocation, parseTree, type Node, type ParseError } from "jsonc-parser";
import { lineAt } from "../../base/text.js";
import { refusal } from "../../model/errors/errors.js";
import { addDescription, invalid, newDraft, warn, type TaskDraft, type Span } from "./draft.js";
import { saysDone } from "./status.js";

const MAIN_TAG = "master";
const SET_ASIDE = /^(cancell?ed|deferred)$/;

/** Returns `undefined` if the text is not a JSON object. */
export function readJsonTasks(text: string): { drafts: TaskDraft[]; warnings: string[] } | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (!root || errors[0]) {
    const index = lineAt(text, errors[0]?.offset ?? 0) - 1;
    throw refusal([
      invalid("the task list", index, "is not valid JSON", "Fix that line, or write the list in Markdown."),
    ]);
  }
  const tags = (root.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    value && findNodeAtLocation(value, ["tasks"]) ? String(key?.value) : [],
  );
  const tag = tags.includes(MAIN_TAG) ? MAIN_TAG : tags[0];
  const list = findNodeAtLocation(root, tag === undefined ? ["tasks"] : [tag, "tasks"]);
  const drafts = (list?.type === "array" ? (list.children ?? []) : []).map((node) => draftOf(text, node));
  return { drafts, warnings: tags.length > 1 ? [`Of the list's ${tags.length} tags, only ${tag} is read.`] : [] };
}

function textAt(node: Node, key: string): string {
  return String((findNodeAtLocation(node, [key])?.value as string | number | null | undefined) ?? "");
}

function draftOf(text: string, node: Node): TaskDraft {
  const index = lineAt(text, node.offset) - 1;
  const draft = newDraft(textAt(node, "id") || "a task", textAt(node, "title"), index);
  const items = (key: string): Node[] => findNodeAtLocation(node, [key])?.children ?? [];
  const marksOf = (owner: Node): Span[] => {
    const status = findNodeAtLocation(owner, ["status"]);
    if (status?.type !== "string" || SET_ASIDE.test(String(status.value))) return [];
    const start = status.offset + 1;
    return [
      { line: lineAt(text, start) - 1, column: start - text.lastIndexOf("\n", start) - 1, text: String(status.value) },
    ];
  };
  if (textAt(node, "id") === "") draft.problems.push(invalid("a task", index, "has no id", "Give the task an id."));
  for (const key of ["description", "details"]) addDescription(draft, textAt(node, key));
  const open = items("subtasks").filter(
    (one) => !saysDone(textAt(one, "status")) && !SET_ASIDE.test(textAt(one, "status")),
  );
  const steps = open.map((one) =>
    ["title", "description", "details"]
      .map((key) => textAt(one, key))
      .filter(Boolean)
      .join(". "),
  );
  draft.task.requirements = [...steps, textAt(node, "testStrategy")].filter(Boolean);
  draft.declared = items("dependencies").map(({ value }) => ({ text: String(value), line: index }));
  const own = marksOf(node);
  draft.marks = own.length > 0 ? [...own, ...open.flatMap(marksOf)] : [];
  draft.task.isDone = SET_ASIDE.test(textAt(node, "status"));
  if (draft.task.isDone) warn(draft, index, `it is ${textAt(node, "status")}, so it is skipped`);
  return draft;
}
