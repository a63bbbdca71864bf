import type { FileChange } from "../../../model/plan.js";
import type { FileRow, FileStat } from "../../../model/results.js";
import type { Plan } from "../data/shapes.js";
import { FIRST_LINES } from "../parts/code-lines.js";
import { splitDiff, type FileDiff } from "./split-diff.js";

/** Files start open until about this many lines are on the page. */
const OPEN_LINES = 1000;
const LINES_AROUND = 10;

export interface FileEntry {
  path: string;
  /** Missing for a file that only a commit hook changed. */
  row?: FileRow;
  stat?: FileStat;
  diff?: FileDiff;
  /** What the plan says, if it has no diff. */
  change?: FileChange;
  /** The new path, if git saw this file's deletion as a rename. */
  movedTo?: string;
  startsOpen: boolean;
}

function lineCount({ diff, change }: Pick<FileEntry, "diff" | "change">): number {
  const text = diff?.hunks ?? change?.content ?? JSON.stringify(change ?? "").replaceAll("\\n", "\n");
  return LINES_AROUND + text.split("\n", FIRST_LINES).length;
}

function withOpening(entries: Omit<FileEntry, "startsOpen">[]): FileEntry[] {
  let lines = 0;
  return entries.map((entry) => {
    const startsOpen = lines < OPEN_LINES;
    if (startsOpen) lines += lineCount(entry);
    return { ...entry, startsOpen };
  });
}

export function entriesOfDiff(patch: string): FileEntry[] {
  const count = ({ hunks }: FileDiff, sign: string): number => hunks.split(`\n${sign}`).length - 1;
  return withOpening(
    [...splitDiff(patch)].map(([path, diff]) => ({
      path,
      diff,
      stat: { path, added: count(diff, "+"), removed: count(diff, "-") },
    })),
  );
}

/** All that is known of each file, in the plan's order. */
export function fileEntries(plan: Plan): FileEntry[] {
  const diffs = splitDiff(plan.diff ?? "");
  const stats = new Map(plan.diffstat?.map((stat) => [stat.path, stat]));
  const moves = new Map([...diffs].map(([path, { from }]) => [from, path]));
  // The record's rows are in the same order as the files in its phases.
  const changes = !plan.diff ? plan.planContent.phases.flatMap(({ files }) => files) : [];
  const planned = new Set(plan.files.map(({ path }) => path));
  const known: Omit<FileEntry, "startsOpen">[] = [
    ...plan.files.map((row, index) => ({ path: row.path, row, change: changes[index] })),
    ...[...diffs.keys()].filter((path) => !planned.has(path)).map((path) => ({ path })),
  ];
  return withOpening(
    known.map((entry) => {
      const { path } = entry;
      return { ...entry, diff: diffs.get(path), stat: stats.get(path), movedTo: moves.get(path) };
    }),
  );
}
