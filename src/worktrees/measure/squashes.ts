// Finds the squashes and rebases of a source's commits that a forge or a person made.

import { getOrCreate, unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { pathspecs } from "../../git/exec/git.js";
import { addLine, changedLines, changedLinesOf, type ChangedLines } from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { hasMerges, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { mergeBase, resolveTree } from "../../git/refs/refs.js";
import { mergeCommits } from "../../merge/merge.js";
import { broughtBy, type Arrival } from "./arrival.js";
import { findEditedSquash } from "./edited-squash.js";
import type { TargetHistory } from "./target-history.js";

/**
 * Gives the arrivals, oldest first. A commit of the target has brought some of the source's commits if the target has
 * made each of their changes to a line by then, and merging them into that commit changes nothing.
 */
export async function findSquashes(
  { repository, session }: Context,
  graph: CommitGraph,
  head: string,
  { tip, revisions, compare }: TargetHistory,
  known: Arrival[],
): Promise<Arrival[]> {
  const { git } = repository;
  let landed = broughtBy(known);
  const open = [...graph.keys()].filter((commit) => !landed.has(commit));
  if (open.length === 0) return [];
  const input = `${open.join("\n")}\n`;
  const paths = unique(
    await git.fields(["diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--name-only", "--stdin"], {
      input,
    }),
  );
  if (paths.length === 0) return [];
  const listed = await git.text([
    "rev-list",
    "--no-merges",
    "--full-history",
    "--topo-order",
    "--reverse",
    ...revisions,
    ...(pathspecs(paths) ?? []),
  ]);
  if (listed === "") return [];
  const [ours, theirs] = await Promise.all([
    changedLinesOf(git, listed.split("\n").toSorted(compare), paths),
    changedLinesOf(git, open),
  ]);
  const commits = [...ours.keys()];
  const madeAt = new Map<string, number[]>();
  for (const [at, lines] of [...ours.values()].entries())
    for (const [line, count] of lines) getOrCreate(madeAt, `${Math.sign(count)}${line}`, () => []).push(at);

  const found: Arrival[] = [];
  let from = 0;
  const whenMade = (line: string, count: number): number | undefined =>
    madeAt.get(`${Math.sign(count)}${line}`)?.find((at) => at >= from);
  // Remember the line that the target lacked for one commit, and try it first for the next. Otherwise a squash of
  // thousands of commits would have all its lines looked up once for each commit.
  let lacking = "";
  const hasArrived = async (commit: string, lines: ChangedLines): Promise<boolean> => {
    const stillThere = lines.get(lacking);
    if (stillThere !== undefined && whenMade(lacking, stillThere) === undefined) return false;
    let last = -1;
    for (const [line, count] of lines) {
      const made = whenMade(line, count);
      if (made === undefined) return ((lacking = line), false);
      last = Math.max(last, made);
    }
    const candidate = commits[last];
    if (candidate === undefined) return false;
    const grafted = await throwawayCommit(git, candidate, candidate, ...tipsAmong(graph, landed));
    const { tree } = await mergeCommits({ session, git }, grafted, commit);
    if (tree === undefined || tree !== (await resolveTree(git, candidate))) return false;
    landed = reachableIn(graph, [...landed, commit]);
    from = last;
    found.push({ commit: candidate, before: `${candidate}~`, brought: landed, notes: [] });
    return true;
  };
  // The graph has a tip for the source's head, and one for each commit that an amend has replaced.
  for (const end of tipsAmong(graph, new Set(open))) {
    const [line, since] = [reachableIn(graph, [end]), new Map<string, number>()];
    for (const commit of open.filter((one) => line.has(one) && !landed.has(one))) {
      for (const [text, count] of theirs.get(commit) ?? []) addLine(since, text, count);
      if (await hasArrived(commit, since)) since.clear();
    }
  }
  // The resolution of a conflict in a merge commit shows only in the diff of the whole branch.
  const shared = hasMerges(graph) && !landed.has(head) ? await mergeBase(git, head, tip) : null;
  if (shared !== null && found.length === 0) await hasArrived(head, await changedLines(git, shared, head));

  const own = reachableIn(graph, [head]);
  // If a commit has landed and was amended afterwards, the difference is a correction, and not an edited squash.
  if (landed.has(head) || [...landed].some((commit) => !own.has(commit))) return found;
  const edited = findEditedSquash(
    new Map([...theirs].filter(([commit]) => own.has(commit))),
    new Map([...ours].filter(([commit]) => !known.some((one) => one.commit === commit))),
    (commit) => {
      const earlier = new Set(commits.slice(0, commits.indexOf(commit)));
      return found.findLast((one) => earlier.has(one.commit))?.brought;
    },
  );
  if (!edited || landed.has(edited.last)) return found;
  const { commit, last } = edited;
  return [...found, { commit, before: `${commit}~`, brought: new Set(), notes: [], resembles: last }];
}
