import { listSome } from "../../base/collections.js";
import { clip, shellWords } from "../../base/text.js";
import type { DiffResult, RestoreResult, SnapshotsResult, WhyResult } from "../../model/snapshots.js";
import type { RemoveResult } from "../../model/worktrees.js";
import { renderWarnings } from "./error.js";
import { localTime } from "./log.js";
import { renderDiff } from "./result.js";
import { atMost, indent, inline, paragraphs, plural, printable, shortCommit, type Style } from "./text.js";

const MOST_PROMPT_LINES = 12;

export function renderSnapshots({ snapshots }: SnapshotsResult, { paint }: Style, most: number): string {
  if (snapshots.length === 0)
    return "No snapshots. mfc takes them while an agent works; `git mfc hooks install --agent` connects one.";
  const rows = atMost(most, snapshots, ({ id, time, reason, command, prompt, files, skipped, commit }) => {
    const occasions: Record<string, string | undefined> = {
      prompt: `at the prompt "${clip(prompt ?? "", 60)}"`,
      command: command === undefined ? "before a command" : `before \`${clip(command, 60)}\``,
      turn: "at the end of a turn",
      diff: "taken by `diff`",
    };
    const held = files.length === 0 ? "no uncommitted change" : `changes to ${listSome(files)}`;
    return [
      `${paint("yellow", id)}  ${localTime(time)}  ${inline(occasions[reason] ?? `before ${reason}`)}`,
      `  ${paint("dim", `${commit === null ? "" : `commit ${shortCommit(commit)}, with `}${inline(held)}`)}`,
      ...(skipped ? [`  ${paint("red", "skipped:")} ${inline(listSome(skipped))}`] : []),
    ];
  });
  return paragraphs(rows, ["`git mfc restore ID` puts one back."]);
}

export function renderRestore(
  { snapshot, path, remadeOn, before, files, warnings }: RestoreResult,
  style: Style,
): string {
  const put = `Restored ${plural(files.length, "file")} in ${inline(path)}: ${inline(listSome(files))}`;
  return [
    ...renderWarnings(warnings, style),
    ...(remadeOn === undefined ? [] : [`Made the worktree ${inline(path)} again, on ${inline(remadeOn)}.`]),
    ...(files.length > 0
      ? [put, ...(remadeOn === undefined ? [`\`git mfc restore ${before}\` undoes this.`] : [])]
      : []),
    ...(files.length === 0 && remadeOn === undefined
      ? [`Nothing in ${inline(path)} had to change for snapshot ${snapshot}.`]
      : []),
  ].join("\n");
}

/** `branch` is the target that the user named, if any. */
export function renderWorkDiff(result: DiffResult, branch: string | undefined, style: Style): string {
  return paragraphs(renderDiff(result.diff, style), [
    ...renderWarnings(result.warnings, style),
    inline(adviceOn(result, branch)),
  ]);
}

function adviceOn({ snapshot, target, diff, conflicts, skipped }: DiffResult, branch: string | undefined): string {
  if (conflicts.length > 0)
    return `It conflicts with ${target} in ${listSome(conflicts)}, so this diff is against its fork point.`;
  if (skipped.length > 0) return "A plain `git mfc land` also lands the files that are not shown here.";
  if (diff === "") return `There is nothing to land on ${target}.`;
  if (snapshot === null) return `That would land on ${target}.`;
  const command = ["git", "mfc", "land", "--snapshot", snapshot, ...(branch === undefined ? [] : ["--branch", branch])];
  return `To land just this on ${target}: ${shellWords(command)}`;
}

export function renderRemoval({ removed, left }: RemoveResult, { paint }: Style): string {
  if (removed.length + left.length === 0) return "No worktree has landed all of its work.";
  return [
    ...removed.flatMap(({ name, snapshot, kept }) => [
      `Removed ${paint("bold", inline(name))}. \`git mfc restore ${snapshot}\` brings it back.`,
      ...(kept === undefined
        ? []
        : [`  The files that no snapshot holds, such as ignored ones, are kept in ${inline(kept)}`]),
    ]),
    ...left.map(({ name, reason }) => `${paint("yellow", "Left")} ${paint("bold", inline(name))}. ${inline(reason)}`),
  ].join("\n");
}

export function renderWhy({ commit, planId, worktree, agent, session, prompts }: WhyResult, { paint }: Style): string {
  const facts: [string, string | undefined][] = [
    ["Commit", commit ? `${shortCommit(commit.id)} ${commit.subject}` : "none yet"],
    ["Author", commit ? `${commit.author}, ${localTime(commit.time)}` : undefined],
    ["Landing", planId],
    ["Worktree", worktree && `${worktree.name} (${worktree.path})`],
    ["Agent", agent],
    ["Session", session],
  ];
  return paragraphs(
    facts.flatMap(([name, value]) => (value ? `${name.padEnd(9)}${inline(value)}` : [])),
    ...prompts.map(({ time, text }) => [
      paint("dim", `Prompt of ${localTime(time)}`),
      ...atMost(MOST_PROMPT_LINES, indent(printable(text).trim(), "  "), (row) => row),
    ]),
    session === undefined ? ["This machine has no record of an agent session for it."] : [],
  );
}
