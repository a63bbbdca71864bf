import type { ErrorReport, Problem } from "../../index.js";
import { unique } from "../../base/collections.js";
import { describeProblem } from "../../model/errors/errors.js";
import { atMost, escapeControls, indent, inline, printable, type Style } from "./text.js";

const MOST_PROBLEMS = 100;

/** The error or each of its problems, then the lines in `outcome`, then the hints. */
export function renderError(error: ErrorReport, style: Style, outcome: string[] = []): string[] {
  const { paint } = style;
  const problems = error.problems ?? [];
  const label = paint("red", "error:");
  const detail = (problem: Problem): string[] =>
    problem.detail ? indent(printable(problem.detail), `  ${paint("dim", "│")} `) : [];
  const causes =
    problems.length === 0
      ? [`${label} ${escapeControls(error.message)}`]
      : atMost(MOST_PROBLEMS, problems, (problem) => [
          `${label} ${inline(describeProblem(problem))}`,
          ...detail(problem),
        ]);
  const hints = unique([error.hint, ...problems.map((problem) => problem.hint)]).filter((hint) => hint !== undefined);
  return [...causes, ...outcome, ...hints.slice(0, 5).map((hint) => `${paint("cyan", "hint:")} ${inline(hint)}`)];
}

export function renderWarnings(warnings: string[] | undefined, { paint }: Style): string[] {
  return atMost(20, warnings ?? [], (warning) => `${paint("yellow", "warning:")} ${printable(warning)}`);
}
