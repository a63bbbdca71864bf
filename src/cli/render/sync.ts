import { listSome } from "../../base/collections.js";
import type { ErrorReport } from "../../model/errors/error-report.js";
import type { SyncedWorktree, SyncResult } from "../../model/worktrees.js";
import { renderError, renderWarnings } from "./error.js";
import { inline, paragraphs, plural, type Style } from "./text.js";

/** One line for each worktree, then the warnings, and `errors` in full. */
export function renderSync({ worktrees }: SyncResult, errors: ErrorReport[], style: Style): string {
  if (worktrees.length === 0) return "There is no other worktree.";
  const shown = worktrees.filter(({ status, error }) => status !== "left" || !error || !errors.includes(error));
  return paragraphs(
    shown.map((one) => `${style.paint("bold", inline(one.name))} ${inline(describe(one))}`),
    renderWarnings(
      worktrees.flatMap(({ warnings }) => warnings),
      style,
    ),
    ...errors.map((error) => renderError(error, style)),
  );
}

function describe({ status, target, from, reason, files = [], resolved = [] }: SyncedWorktree): string {
  if (status === "current") return `is up to date with ${target}.`;
  if (status === "left") return `was left as it is. ${reason}`;
  const merged =
    resolved.length > 0 ? ` Conflicts were resolved in ${listSome(resolved.map(({ file }) => file))}.` : "";
  const marked = status === "conflict" ? " It has conflicts, which are marked in its files." : "";
  const brought = from === undefined ? target : status === "conflict" ? from : `${from} and ${target}`;
  return `now has ${brought}, which changed ${plural(files.length, "file")}.${merged}${marked}`;
}
