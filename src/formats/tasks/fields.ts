import { taskActionSchema, type TaskAction } from "../../model/task.js";
import { nearestWord } from "../../model/errors/validate.js";
import { addDescription, invalid, warn, type TaskDraft, type Span } from "./draft.js";
import { plain } from "./markdown.js";
import { markAt } from "./status.js";

const NAMES = {
  id: ["id", "taskid"],
  title: ["title", "name", "task", "taskname", "summary"],
  description: ["description", "details"],
  phase: ["phase"],
  action: ["action", "operation"],
  file: ["file", "files", "path", "filepath", "targetfile"],
  impacts: ["fileimpacts"],
  status: ["status", "done", "state"],
  dependsOn: ["dependson", "depends", "dependencies", "dependency", "deps", "blockedby"],
  requirements: ["requirements", "acceptancecriteria", "passcriteria"],
  gotchas: ["gotchas"],
  validation: ["validation", "validations", "validate", "validationcommand", "command", "testcommand", "testscript"],
  expected: ["expected", "expectedresult", "expectedoutput"],
  template: ["codetemplate", "template"],
  optional: ["optional"],
};
export type Field = keyof typeof NAMES;

const FIELDS = new Map(Object.entries(NAMES).flatMap(([field, names]) => names.map((name) => [name, field as Field])));

/** The field that a key, a label or a column's header names, however it is spelled. */
export function fieldNamed(label: string): Field | undefined {
  return FIELDS.get(label.toLowerCase().replace(/\(s\)|[\s_*`:-]/g, ""));
}

export function isNothing(text: string): boolean {
  return /^[_(]?(?:|[-–—~]+|none|nothing|null|n\/a|\[\]|no dependencies)[_).]?(?: \(.*\))?$/i.test(plain(text));
}

export function actionNamed(text: string): TaskAction | undefined {
  const word = /\p{L}+/u.exec(text)?.[0].toUpperCase();
  return word === "MODIFY" ? "UPDATE" : taskActionSchema.options.find((action) => action === word);
}

export function setAction(draft: TaskDraft, text: string, index: number): void {
  // A sentence such as "Delete the old helper" says what to do inside the file. It is a requirement, not the action
  // DELETE.
  const isSentence = /^\W*(?!\p{Lu}+\b)\p{L}+ +(?!(?:new )?file\b|new\W*$)\p{L}+\b(?![./]\w)/u.test(plain(text));
  if (isSentence && !isNothing(text)) return void draft.task.requirements.push(text);
  draft.task.action = actionNamed(text);
  if (draft.task.action !== undefined || isNothing(text)) return;
  const near = nearestWord(plain(text).toUpperCase(), taskActionSchema.options);
  const message = `unknown action "${plain(text).slice(0, 60)}"${near === undefined ? "" : `; did you mean ${near}?`}`;
  const hint = `Use one of ${taskActionSchema.options.join(", ")}, or leave it out for the generator to decide.`;
  draft.problems.push(invalid(draft.task.id, index, message, hint));
}

export function normalPath(path: string): string {
  const parts = path.trim().split(/[\\/]/);
  return parts.filter((part, at) => part !== "." && (part !== "" || at === 0 || at === parts.length - 1)).join("/");
}

/**
 * The first path becomes the task's `file`, and the rest become its `otherFiles`. A folder is only added to the
 * description.
 */
export function addFiles(draft: TaskDraft, paths: string[]): void {
  const { task } = draft;
  for (const path of paths.map(normalPath)) {
    if (path.endsWith("/")) addDescription(draft, `Folder: ${path}`);
    else if (path !== "" && task.file === undefined) task.file = path;
    else if (path !== "" && path !== task.file && !task.otherFiles.includes(path)) task.otherFiles.push(path);
  }
}

const HAS_EXTENSION = /\.[A-Za-z]\w{0,11}$/;
const PROGRAM =
  /^(?:\.\/|\[ |! |test [-!"$]|(?:npm|npx|node|pnpm|yarn|bun|tsc|grep|sh|bash|python3?|pytest|cargo|go|git|cat|ls|echo|exit|sqlite3) |(?:true|false|tsc|make|pytest)$)/;

function codeSpans(text: string): string[] {
  return [...text.matchAll(/(?<!`)(`{1,2})(?!`)(.{1,4000}?)\1(?!`)/g)].map((match) => match[2]?.trim() ?? "");
}

function pathsIn(written: string): string[] {
  // In a list of files, a path may have a label such as "Create:" before it, and a range of lines after it.
  const text = written
    .replace(/^[*_]*[A-Za-z ]{2,20}[*_]*:[*_]* +/, "")
    .replace(/(?<=\.\w+):\d+(?:[-,]\d+)*(?=`|\s|$)/g, "");
  if (text.startsWith("`")) return codeSpans(text).filter((span, at) => at === 0 || /^[^\s(]*[./]\w+$/.test(span));
  const bare = /^\[([^\]]+)\]\(/.exec(text)?.[1] ?? text.replace(/^["']|["']$/g, "");
  const parts = plain(bare.replace(/ (?:\(|[-–—] ).*/, "")).split(/[,;] |<br ?\/?>/);
  return parts.filter((part) => !/\s/.test(part) || (HAS_EXTENSION.test(part) && /^\S*[\\/]/.test(part)));
}

/** Finds a command in a validation's text. Text that is not clearly a command is never run. */
function commandIn(text: string): { command: string; expected?: string } | undefined {
  const [, , command, rest = ""] = /^(?:run:? )?(`{1,2})(.+?)\1(?!`)(.*)$/i.exec(text) ?? [];
  if (command === undefined) return PROGRAM.test(text) ? { command: text } : undefined;
  const expected = /^[ ,(–—-]{0,4}(?:expect(?:ed|s)?:?|→|->|=>) (.*?)\)?$/i.exec(rest)?.[1];
  if (expected !== undefined) return { command: command.trim(), expected: plain(expected) };
  return /^\.?$/.test(rest) || PROGRAM.test(command) ? { command: command.trim() } : undefined;
}

function addValidation(draft: TaskDraft, text: string, index: number): void {
  const validation = commandIn(text);
  if (validation) return void draft.task.validations.push(validation);
  draft.task.requirements.push(text);
  warn(draft, index, `the validation is not a command, so it is not checked: ${text}`);
}

/** Reads a value that is written in Markdown: a table's cell, or what follows a label. */
export function setField(draft: TaskDraft, field: Field, span: Span): void {
  const { task } = draft;
  const text = span.text.replaceAll("\\|", "|");
  if (field === "status") draft.marks.push(markAt(span));
  if (isNothing(text)) return;
  const validation = task.validations.at(-1);
  if (field === "id") task.id = plain(text);
  else if (field === "title") task.title ||= text;
  else if (field === "phase") task.phase = plain(text);
  else if (field === "optional") task.isOptional = /^(?:yes|true)$/i.test(plain(text));
  else if (field === "action" && task.action === undefined) setAction(draft, text, span.line);
  else if (field === "dependsOn") draft.declared.push({ text: plain(text), line: span.line });
  else if (field === "requirements" || field === "gotchas") task[field].push(text);
  else if (field === "validation") addValidation(draft, text, span.line);
  else if (field === "expected" && validation) validation.expected = plain(text);
  else if (field === "file" && /^run `/i.test(text)) addValidation(draft, text, span.line);
  else if (field === "file") addFiles(draft, pathsIn(text));
}
