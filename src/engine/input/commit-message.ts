import { PLAN_TRAILER } from "../../git/refs/history.js";
import { listSome } from "../../base/collections.js";
import { describeRefactor, filesOf, type ChangePlan, type FileChange, type PlanInput } from "../../model/plan.js";
import { toLf } from "../../base/text.js";

const MOST_FILES_LISTED = 100;
const LONGEST_TITLE = 200;

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

function describeChange({ operation, from, path, reason }: FileChange): string {
  return oneLine(`- ${operation} ${from === undefined ? "" : `${from} → `}${path}${reason ? `: ${reason}` : ""}`);
}

/** A name for a plan that has none: its message's subject, or else what its refactors do. */
export function titleOf(plan: PlanInput, message = plan.message): string | undefined {
  const [subject = ""] = (message ?? "").trim().split(/[\r\n]/, 1);
  const refactors = plan.files?.length || plan.phases?.length ? [] : (plan.refactors ?? []);
  return (
    oneLine(subject).slice(0, LONGEST_TITLE).toWellFormed() || listSome(refactors.map(describeRefactor), 2) || undefined
  );
}

export function defaultMessage(plan: ChangePlan): string {
  const files = filesOf(plan);
  const lines = files.slice(0, MOST_FILES_LISTED).map(describeChange);
  if (files.length > lines.length) lines.push(`- and ${files.length - lines.length} more`);
  return `feat: ${oneLine(plan.featureId)}\n\n${lines.join("\n")}`;
}

/** Tidies blank space as `git commit -m` does. */
export function tidyMessage(message: string): string {
  const lines = toLf(message).split("\n");
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** Ends the message with `trailers` and then the plan's own. */
export function withTrailers(message: string, planId: string, trailers: string[] = []): string {
  return appendTrailers(message, [...trailers, `${PLAN_TRAILER}: ${planId}`]);
}

/** Adds each trailer once, to the message's trailer block if it has one. */
export function appendTrailers(message: string, own: string[]): string {
  const lines = tidyMessage(message).split("\n");
  const body = tidyMessage(lines.filter((line) => !own.includes(line)).join("\n"));
  const paragraphs = body.split("\n\n");
  const endsInTrailers =
    paragraphs.length > 1 &&
    paragraphs
      .at(-1)
      ?.split("\n")
      .every((line) => /^[\w-]+: \S/.test(line));
  return `${body}${endsInTrailers ? "\n" : "\n\n"}${own.join("\n")}\n`;
}
