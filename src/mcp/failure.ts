import { stripVTControlCharacters } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { unique } from "../base/collections.js";
import { clip, clipStart } from "../base/text.js";
import { StaleWriteError, type ErrorCode, type ErrorReport, type MfcError } from "../index.js";
import { describeProblem } from "../model/errors/errors.js";
import { firstFew } from "./bounds.js";
import { reply } from "./tool.js";

const MOST_PROBLEMS = 10;
const DETAIL_BUDGET = 8000;

const FIX_HINT = "Correct the cause. show_plan has more of the output.";
const LIST_HINT = "list_plans gives the ids.";

/** These replace the library's hints, which mention commands and flags that an MCP client cannot use. */
const HINTS: Partial<Record<ErrorCode, string>> = {
  CHECK_FAILED: FIX_HINT,
  HOOK_FAILED: FIX_HINT,
  TYPE_ERROR: "Correct those errors, in whichever files they are.",
  CHECK_TIMED_OUT: "See whether the change makes it hang. If it only needs longer, tell the user.",
  PLACEHOLDER: "Write out the code that it stands for. If the comment is meant, set allowPlaceholders.",
  MISSING_CONTENT: 'Give the file "content" or "edits".',
  UNCOMMITTED_CHANGES:
    'mfc does not overwrite uncommitted work. If it is yours, set "dirty" or commit it; otherwise ask the user.',
  FILE_IN_THE_WAY: "That may be the user's work. Choose another path, or ask the user to move it.",
  PROTECTED_PATH: "Leave that file out, and ask the user to make that change.",
  HELD_FOR_REVIEW:
    "A person must look at this before it lands. Stop and tell the user, and do not land it in another way.",
  UNKNOWN_PLAN: LIST_HINT,
  AMBIGUOUS_PLAN_ID: LIST_HINT,
  NOTHING_TO_UNDO: "list_plans shows which plans made a commit.",
};

const FIX_COMMAND = / ?To send only the correction.* --fix (\S+)`\./;

function hintFor({ code, hint }: { code: ErrorCode; hint?: string }): string | undefined {
  return (
    HINTS[code] ??
    hint
      ?.replace(FIX_COMMAND, "")
      .replace("`git mfc schema` prints its format", "This tool's input schema gives its format")
      .replace(/`git mfc show (\w+)`/, "show_plan for $1")
      .replace(/`git mfc apply (\w+)`/, "apply_changes and the planId $1")
      .replace("use --ignore-code-blocks", "set ignoreCodeBlocks")
      .replace("with --format", 'in "format"')
  );
}

export function describeError(error: ErrorReport): object {
  const problems = error.problems ?? [];
  const shown = problems.slice(0, MOST_PROBLEMS);
  const room = Math.floor(DETAIL_BUDGET / Math.max(shown.filter(({ detail }) => detail).length, 2));
  const hints = unique([error, ...shown].flatMap((one) => hintFor(one) ?? []));
  // Such a hint names a cause that no correction can help, such as a missing program.
  if (error.code === "CHECK_FAILED" && error.hint && !error.hasGeneralHint)
    hints.push(error.hint.replace(FIX_COMMAND, ""));
  const fixable = FIX_COMMAND.exec(error.hint ?? "")?.[1];
  if (fixable)
    hints.unshift(
      `Send only the correction, with "fix": "${fixable}"; read_files with that planId shows the files that it applies to.`,
    );
  const addsNothing = problems.length === 1 && !problems[0]?.detail;
  return {
    code: error.code,
    message: clip(error.message, 1000),
    problems: firstFew(addsNothing ? [] : problems, MOST_PROBLEMS, (problem) => ({
      message: clip(describeProblem(problem), 500),
      detail: problem.detail ? clipStart(stripVTControlCharacters(problem.detail), room) : undefined,
    })),
    hint: clip(hints.join(" "), 1000) || undefined,
  };
}

export function failure(error: MfcError): CallToolResult {
  return reply(
    error instanceof StaleWriteError ? error : { status: "failed", error: describeError(error.report()) },
    true,
  );
}
