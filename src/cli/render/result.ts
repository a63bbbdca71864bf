import { listSome } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { ChangePlan, CheckResult, ExecutionResult, FileStat } from "../../index.js";
import type { PullRequest } from "../../model/team/pull-requests.js";
import { renderError, renderWarnings } from "./error.js";
import { movedName, renderPhases } from "./plan.js";
import {
  atMost,
  describeUsage,
  duration,
  escapeControls,
  inline,
  paragraphs,
  plural,
  shortCommit,
  type Style,
} from "./text.js";

const MOST_FILES = 30;
const WIDEST_BAR = 30;

export function renderCheck(check: CheckResult, { paint }: Style): string {
  const name = inline(check.name);
  if (check.status === "skipped")
    return paint("dim", `  - ${name}  skipped: ${inline(check.output.trim()) || "none of its paths changed"}`);
  const mark = check.status === "passed" ? paint("green", "✓") : paint("red", "✗");
  const place = check.worker === undefined ? "" : ` on ${inline(check.worker)}`;
  return `  ${mark} ${name}  ${paint("dim", duration(check.durationMs) + place)}`;
}

function renderDiffstat(stats: FileStat[], { paint }: Style): string[] {
  const total = (key: "added" | "removed"): number => stats.reduce((sum, stat) => sum + (stat[key] ?? 0), 0);
  const size = ({ added, removed }: FileStat): number => (added ?? 0) + (removed ?? 0);
  const shown = stats.slice(0, MOST_FILES);
  const nameWidth = Math.min(Math.max(...shown.map((stat) => movedName(stat).length)), 60);
  const largest = Math.max(...shown.map(size), 1);
  const bar = (mark: string, count: number | null): string =>
    mark.repeat(Math.ceil((count ?? 0) * Math.min(WIDEST_BAR / largest, 1)));
  const rows = atMost(MOST_FILES, stats, (stat) => {
    const bars = paint("green", bar("+", stat.added)) + paint("red", bar("-", stat.removed));
    const amount = stat.added === null ? "binary" : `${String(size(stat)).padStart(String(largest).length)} ${bars}`;
    return `  ${movedName(stat).padEnd(nameWidth)} | ${amount}`.trimEnd();
  });
  const counts = `${plural(total("added"), "insertion")}(+), ${plural(total("removed"), "deletion")}(-)`;
  return [...rows, `  ${plural(stats.length, "file")} changed, ${counts}`];
}

export function renderDiff(diff: string | null | undefined, { paint }: Style): string[] {
  const colours = [
    [/^(diff |index |--- |\+\+\+ )/, "bold"],
    [/^\+/, "green"],
    [/^-/, "red"],
    [/^@@/, "cyan"],
  ] as const;
  if (!diff) return [];
  return escapeControls(diff)
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => {
      const colour = colours.find(([pattern]) => pattern.test(line))?.[1];
      return colour ? paint(colour, line) : line;
    });
}

export function renderKept(kept: ExecutionResult["kept"]): string[] {
  if (!kept) return [];
  const cleanUp = `git worktree remove --force ${shellWords([kept.worktree])} && git branch -D ${kept.branch}`;
  return [`Kept as branch ${kept.branch} in ${inline(kept.worktree)}`, `To remove both: ${inline(cleanUp)}`];
}

function renderSource({ source }: ExecutionResult): string[] {
  const names = inline([source?.branch, source?.path].filter(Boolean).join(" in "));
  const parts = [source?.branch && `the branch ${source.branch}`, source?.path && `the worktree ${source.path}`];
  if (source?.removed) return [`Removed ${inline(parts.filter(Boolean).join(" and "))}`];
  return source?.moved ? [`${names} is now at that commit too.`] : [];
}

function renderQueue({ queue, planId }: ExecutionResult, { paint }: Style): string[] {
  if (!queue) return [];
  const others = queue.batch?.filter((id) => id !== planId) ?? [];
  return [
    ...(queue.waitedMs >= 1000 ? [`Waited ${duration(queue.waitedMs)} for other landings.`] : []),
    ...queue.checkedAgain.map((reason) => `Checked again, because ${inline(reason)}.`),
    ...(others.length > 0 ? [`Checked and landed together with ${listSome(others)}.`] : []),
  ].map((line) => paint("dim", `  ${line}`));
}

function renderResolved({ resolved = [] }: ExecutionResult): string[] {
  const how: Record<string, string> = {
    "adjacent-edits": "the two sides changed neighbouring lines",
    "both-added": "kept what both sides added",
    lockfile: "regenerated it",
  };
  return atMost(
    MOST_FILES,
    resolved,
    ({ file, rule }) => `Resolved a conflict in ${inline(file)}: ${how[rule] ?? inline(rule)}.`,
  );
}

function renderRequest(request: PullRequest, commit: string, { paint }: Style): string[] {
  const { state, number, url, remote, branch, base, autoMerge } = request;
  if (number === undefined) {
    const pushed = `${paint("green", "Pushed")} ${shortCommit(commit)} to ${inline(`${remote}/${branch}`)}`;
    return [pushed, inline(`Open a pull request from it into ${base}${url ? `: ${url}` : "."}`)];
  }
  return [
    `${paint("green", "Proposed")} ${shortCommit(commit)} for ${inline(`${base} in pull request #${number}: ${url}`)}`,
    ...(state === "merged" ? ["The forge has merged it."] : []),
    ...(autoMerge ? ["The forge will merge it once its rules are met."] : []),
  ];
}

function renderOutcome(result: ExecutionResult, style: Style): string[] {
  const { error, commit, diffstat = [], planId, failedAt, pullRequest } = result;
  const branch = inline(result.branch ?? "");
  if (error && pullRequest) {
    const pushed = `The work passed, and ${pullRequest.remote}/${pullRequest.branch} has it. ${pullRequest.url ?? ""}`;
    return renderError(error, style, [inline(pushed.trim())]);
  }
  if (error) {
    const where = failedAt?.file ? `Stopped at ${inline(failedAt.file)}, in phase ${failedAt.phase}. ` : "";
    const more = result.checks?.some((check) => check.output !== "") ? ` Full output: git mfc show ${planId}` : "";
    const unchanged =
      error.code === "RECOVERY_NEEDED" ? [] : [`${where}${style.paint("bold", "Nothing changed.")}${more}`];
    return renderError(error, style, [...unchanged, ...renderKept(result.kept)]);
  }
  if (diffstat.length === 0) return [`Nothing to change: ${branch} already has this, so no commit was made.`];
  if (commit && pullRequest) return [...renderRequest(pullRequest, commit, style), ...renderDiffstat(diffstat, style)];
  if (commit)
    return [
      `${style.paint("green", "Landed")} ${shortCommit(commit)} on ${branch}`,
      ...renderDiffstat(diffstat, style),
    ];
  const next = `Nothing changed. To land it${result.source ? ", leave out --dry-run." : `: git mfc apply ${planId}`}`;
  return [
    `Dry run: this would ${result.via ? "be proposed for" : "land on"} ${branch}`,
    ...renderDiffstat(diffstat, style),
    next,
  ];
}

/** `plan` is `undefined` if it was refused before it started to run. */
export function renderResult(result: ExecutionResult, plan: ChangePlan | undefined, style: Style): string {
  return paragraphs(
    plan && !result.source ? renderPhases(plan, style, MOST_FILES) : [],
    [...(result.checks ?? []).map((check) => renderCheck(check, style)), ...renderQueue(result, style)],
    renderResolved(result),
    renderDiff(result.diff, style),
    renderWarnings(result.warnings, style),
    [...(result.usage ? [describeUsage(result.usage)] : []), ...renderOutcome(result, style), ...renderSource(result)],
  );
}
