import type { Problem } from "../../model/errors/errors.js";
import { invalid } from "./draft.js";
import { indentOf, type Fence, type MarkdownDocument } from "./markdown.js";

const TASK_START = /^(?: {0,8}(?:- )?id:|#{1,6} [A-Z][\w-]{0,40}\d| {0,8}[-*] \[.\]\*? [A-Z-]{0,20}\d)/m;

function problemOf(fence: Fence, lines: string[]): Problem | undefined {
  const { line, end, marker, content } = fence;
  const hint = `Close it with ${marker}. A fence that holds other fences needs a longer marker than theirs.`;
  // Models sometimes leave a lone marker at the very end, where it hides nothing.
  if (fence.language === "" && content.trim() === "") return undefined;
  if (!fence.isClosed) return invalid("the fence", line, "is never closed", hint);
  if (!TASK_START.test(content)) return undefined;
  const next = content.split("\n").findIndex((inner) => inner.startsWith(marker));
  if (next !== -1) return invalid("the fence", line, `is still open at the next one, on line ${line + next + 2}`, hint);
  const isCutShort =
    indentOf(lines[end - 1] ?? "") > indentOf(lines[line] ?? "") + 1 && /: [|>][-+\d]*$/m.test(content);
  if (!isCutShort || lines[line]?.trimStart().startsWith(marker) !== true) return undefined;
  const longer = `Open and close the task's block with ${marker}${marker[0]}.`;
  return invalid("the fence", line, `is ended early by a fence inside it, on line ${end}`, longer);
}

/** Fences that end in the wrong place, and so would hide a task or cut a template short. */
export function fenceProblems({ fences, lines }: MarkdownDocument): Problem[] {
  return [...fences.values()].flatMap((fence) => problemOf(fence, lines) ?? []);
}
