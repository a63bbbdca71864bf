// Changes as sets of lines, which can be compared wherever in a file, and in whatever commits, they were made.

import { required } from "../../base/collections.js";
import { Git, pathspecs } from "../exec/git.js";

/** For each file and line of text: how often it was added, minus how often it was removed. The count is never 0. */
export type ChangedLines = Map<string, number>;

const PATCH = ["diff-tree", "-r", "-p", "-U0", "--no-renames", "--full-index"];
/** A made-up line that stands for the file's existence. */
const FILE = "\0";

export function addLine(lines: ChangedLines, line: string, count: number): void {
  const sum = (lines.get(line) ?? 0) + count;
  if (sum === 0) lines.delete(line);
  else lines.set(line, sum);
}

/** Lines with no letter or digit are left out, since any change may have them. */
function parsePatches(output: Buffer): Map<string, ChangedLines> {
  let lines: ChangedLines = new Map();
  const byCommit = new Map([["", lines]]);
  let [file, blobs, isInHunk] = ["", [""], false];
  const count = (text: string, sign: number): void => addLine(lines, `${file}\n${text}`, sign);
  for (const line of output.toString("latin1").split("\n")) {
    if (isInHunk && /^[+-]/.test(line)) {
      if (/[\w\x80-\xff]/.test(line)) count(line.slice(1).trim(), line.startsWith("+") ? 1 : -1);
    } else if (line.startsWith("@@")) isInHunk = true;
    else if (line.startsWith("diff --git ")) [file, isInHunk] = [line, false];
    else if (/^[0-9a-f]{40,}$/.test(line)) byCommit.set(line, (lines = new Map()));
    else if (/^(new|deleted) file mode/.test(line)) count(FILE, line.startsWith("new") ? 1 : -1);
    else if (/^(new|old) mode/.test(line)) count(FILE + line.slice(4), line.startsWith("new") ? 1 : -1);
    else if (line.startsWith("index ")) blobs = line.slice(6).split(/\.\.| /, 2);
    else if (line.startsWith("Binary files"))
      for (const [at, blob] of blobs.entries()) if (/[^0]/.test(blob)) count(blob, at === 0 ? -1 : 1);
  }
  return byCommit;
}

export async function changedLines(git: Git, from: string, to: string, paths?: string[]): Promise<ChangedLines> {
  const output = await git.bytes([...PATCH, from, to, ...((paths && pathspecs(paths)) ?? [])]);
  return required(parsePatches(output).get(""));
}

/** What each commit changed. A merge, and a commit that touches none of `paths`, has no entry. */
export async function changedLinesOf(
  git: Git,
  commits: string[],
  paths?: string[],
): Promise<Map<string, ChangedLines>> {
  const args = [...PATCH, "--root", "--stdin", ...((paths && pathspecs(paths)) ?? [])];
  const found = parsePatches(await git.bytes(args, { input: `${commits.join("\n")}\n` }));
  found.delete("");
  return found;
}

/**
 * How much of `change` is also in `other`. That both add a file of the same name does not by itself count as "some".
 */
export function sharedPart(change: ChangedLines, other: ChangedLines): "none" | "some" | "all" {
  const shared = [...change].filter(([line, count]) => count * (other.get(line) ?? 0) > 0);
  if (shared.length === change.size) return "all";
  return shared.some(([line]) => !line.endsWith(FILE)) ? "some" : "none";
}
