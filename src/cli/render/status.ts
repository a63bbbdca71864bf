import { listSome, unique } from "../../base/collections.js";
import { splitPath } from "../../base/paths.js";
import { clipStart } from "../../base/text.js";
import type { PullRequest } from "../../model/team/pull-requests.js";
import type { StatusResult, WorktreeState, WorktreeStatus } from "../../model/worktrees.js";
import { duration, inline, paragraphs, plural, type Style } from "./text.js";

const COLOURS = {
  conflict: "red",
  failed: "red",
  held: "yellow",
  undone: "yellow",
  passed: "green",
  queued: "cyan",
  proposed: "cyan",
  working: "cyan",
  landed: "dim",
  empty: "dim",
} as const satisfies Record<WorktreeState, string>;
const LONGEST_NAME = 40;
const AGES = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

export function renderStatus({ queue, worktrees, flaky }: StatusResult, style: Style): string {
  const plans = queue.map(({ planId, branch, state, since, pid, waitingFor }) => {
    const age = duration(Date.now() - Date.parse(since));
    return inline(
      `  ${planId}  on ${branch}, for ${age}, process ${pid}: ${waitingFor ? `waiting for ${waitingFor}` : state}`,
    );
  });
  const landed = worktrees.filter(({ state }) => state === "landed").length;
  return paragraphs(
    worktrees.length > 0 ? table(worktrees, style) : ["There is no other worktree. `git mfc start NAME` makes one."],
    flaky.length > 0
      ? [`${style.paint("yellow", "Flaky:")} ${inline(listSome(flaky))} both passed and failed on the same files.`]
      : [],
    unique(worktrees.flatMap(({ pullRequest }) => pullRequest?.problem ?? [])).map(
      (problem) => `${style.paint("yellow", "Pull requests are shown as they were last seen.")} ${inline(problem)}`,
    ),
    plans.length > 0 ? ["Landings under way, in their order:", ...plans] : ["No landing is under way."],
    landed > 0 ? [`\`git mfc remove --landed\` removes ${plural(landed, "worktree")}.`] : [],
  );
}

/** One row for each worktree. If a worktree needs a person, the reason and the next command follow its row. */
function table(worktrees: WorktreeStatus[], { paint }: Style): string[] {
  const columns: [title: string, cell: (one: WorktreeStatus) => string][] = [
    ["WORKTREE", ({ branch, path }) => branch ?? splitPath(path)[1]],
    ["STATE", ({ state }) => state],
    ["TARGET", (one) => `${one.target ?? "?"}${one.behind > 0 ? ` (${one.behind} behind)` : ""}`],
    ["WORK", workOf],
    ["REQUEST", ({ pullRequest }) => (pullRequest ? requestOf(pullRequest) : "")],
    ["AGENT", ({ agent }) => agent ?? ""],
    ["ACTIVE", ({ lastActive }) => (lastActive === undefined ? "" : ageOf(lastActive))],
  ];
  const cells = columns
    .map(([title, cell]) => [title, ...worktrees.map((one) => inline(cell(one)))])
    .filter(([, ...values]) => values.some((value) => value !== ""))
    .map((column) => {
      const width = Math.min(Math.max(...column.map((text) => text.length)), LONGEST_NAME);
      return column.map((text) => text.padEnd(width));
    });
  const rowAt = (at: number): string[] => cells.map((column) => column[at] ?? "");
  const rows = worktrees.flatMap(({ state, reason, next, overlaps = [], pullRequest }, at) => {
    const [name = "", shown = "", ...rest] = rowAt(at + 1);
    const notes = state === "landed" ? [] : [reason && paint("dim", inline(reason)), next && `→ ${inline(next)}`];
    return [
      [paint("bold", name), paint(COLOURS[state], shown), ...rest].join("  ").trimEnd(),
      ...(pullRequest?.url && pullRequest.state !== "merged" ? [`    ${paint("dim", inline(pullRequest.url))}`] : []),
      ...overlaps.map(
        ({ branch, path, files }) =>
          `    ${paint("yellow", inline(`It overlaps ${branch ?? splitPath(path)[1]} in ${listSome(files)}.`))}`,
      ),
      ...notes.flatMap((note) => (note ? `    ${note}` : [])),
    ];
  });
  return [paint("dim", rowAt(0).join("  ").trimEnd()), ...rows];
}

function workOf({ ahead, uncommitted }: WorktreeStatus): string {
  const files = uncommitted.length === 1 ? clipStart(uncommitted.join(), 24) : plural(uncommitted.length, "file");
  return [...(ahead > 0 ? [plural(ahead, "commit")] : []), ...(uncommitted.length > 0 ? [files] : [])].join(", ");
}

function requestOf({ number, state, checks = [], autoMerge }: PullRequest): string {
  if (number === undefined) return state;
  const counts = (["failed", "pending", "passed"] as const).flatMap((verdict) => {
    const count = checks.filter(({ status }) => status === verdict).length;
    return count > 0 && state === "open" ? `${count} ${verdict}` : [];
  });
  return [`#${number} ${state}`, ...counts, ...(autoMerge ? ["auto-merge"] : [])].join(", ");
}

function ageOf(time: string): string {
  const age = Date.now() - Date.parse(time);
  const [unit, length] = AGES.find(([, ms]) => age >= ms) ?? [];
  return length === undefined ? "now" : `${Math.floor(age / length)} ${unit} ago`;
}
