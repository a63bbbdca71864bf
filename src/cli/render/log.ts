import { required } from "../../base/collections.js";
import type { PlanLog, ShownPlan } from "../../index.js";
import { requestName } from "../../model/team/pull-requests.js";
import { titleOfPlan } from "../../model/views/plan-title.js";
import { checkedWith } from "../../model/worktrees.js";
import { renderError, renderWarnings } from "./error.js";
import { movedName } from "./plan.js";
import { renderCheck, renderDiff, renderKept } from "./result.js";
import { describeUsage, indent, inline, paragraphs, plural, printable, shortCommit, type Style } from "./text.js";

const STATUS_COLOURS = {
  planned: "dim",
  executing: "yellow",
  passed: "green",
  completed: "green",
  failed: "red",
  rolled_back: "red",
} as const;

/** A dry run's record stays `planned`, since it can still be applied. Show whether it passed instead. */
function paintStatus({ status, dryRun, error }: PlanLog, { paint }: Style, width = 0): string {
  const isVerdict = status === "planned" && dryRun;
  const shown = isVerdict ? (error ? "failed" : "passed") : status;
  return paint(STATUS_COLOURS[shown], shown.padEnd(width));
}

/** In the user's time zone. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return inline(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

export function renderLog(records: PlanLog[], style: Style): string {
  if (records.length === 0) return "Nothing is logged.";
  const row = (record: PlanLog): string => {
    const { planId, createdAt, files, commit, undoneBy } = record;
    const facts = [
      plural(files.length, "file"),
      commit && shortCommit(commit),
      record.dryRun && "dry run",
      record.pullRequest && `proposed in ${inline(requestName(record.pullRequest))}`,
      checkedWith(record) && `checked with ${checkedWith(record)}`,
      undoneBy && "undone",
    ];
    const summary = `${inline(titleOfPlan(record))} ${style.paint("dim", `(${facts.filter(Boolean).join(", ")})`)}`;
    return [planId, localTime(createdAt), paintStatus(record, style, "rolled_back".length), summary].join("  ");
  };
  return records.map(row).join("\n");
}

export function renderRecord(record: ShownPlan, style: Style): string {
  const { paint } = style;
  const facts: [string, string | undefined][] = [
    ["Status", paintStatus(record, style) + (record.dryRun ? " (dry run)" : "")],
    ["Created", localTime(record.createdAt)],
    ["Ended", record.executionCompletedAt && localTime(record.executionCompletedAt)],
    ["Branch", record.branch && inline(record.branch)],
    ["Commit", record.commit],
    ["Request", record.pullRequest && inline(record.pullRequest.url ?? requestName(record.pullRequest))],
    ["Checked", checkedWith(record) && `not by itself, but in the commit of ${checkedWith(record)}`],
    ["Undoes", record.undoes],
    ["Model", record.usage && describeUsage(record.usage)],
  ];
  const files = record.files.map((row) => {
    const notes = [
      row.rolledBack && "rolled back",
      row.reason,
      row.dependencies.length > 0 && `after ${row.dependencies.join(", ")}`,
      row.imports && `imports ${row.imports.join(", ")}`,
    ];
    const said = inline(notes.filter(Boolean).join("; "));
    return `  ${paint("dim", `phase ${row.phase}`)}  ${row.operation}  ${movedName(row)}${said && paint("dim", `  ${said}`)}`;
  });
  const checks = (record.checks ?? []).flatMap((check) => [
    renderCheck(check, style),
    ...(check.output.trim() === "" ? [] : indent(printable(check.output).trimEnd(), `    ${paint("dim", "│")} `)),
  ]);
  const stale = (record.staleFiles ?? []).map(
    (file) =>
      `${paint("red", "stale:")} ${inline(file.file_path)}: expected ${file.expected_hash}, found ${file.actual_hash}`,
  );
  return paragraphs(
    [
      `${paint("bold", `${record.worktree ? "Landing" : "Plan"} ${record.planId}`)}: ${inline(record.featureId)}`,
      ...facts.flatMap(([name, value]) => (value ? `${name.padEnd(8)} ${value}` : [])),
    ],
    files,
    checks,
    renderWarnings(record.warnings, style),
    stale.length > 0 || !record.error ? stale : renderError(withoutRepeatedOutput(record), style),
    renderKept(record.kept),
    record.diff === null
      ? ["There is no diff to show: `git mfc apply --dry-run` makes one."]
      : renderDiff(record.diff, style),
  );
}

/** Drops the error's problems when they would repeat a failed check's output, which is printed just above. */
function withoutRepeatedOutput({ error, checks }: PlanLog): NonNullable<PlanLog["error"]> {
  const report = required(error);
  return checks?.some((check) => check.status !== "passed" && check.status !== "skipped")
    ? { ...report, problems: [] }
    : report;
}
