// Which of a source's commits have reached a target in another form, such as a squash.

import { getOrCreate, unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { pathspecs } from "../../git/exec/git.js";
import { addLine, changedLines, changedLinesOf, type ChangedLines } from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { graphLacking, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { planCommits, type PlanCommit } from "../../git/refs/history.js";
import type { ReflogEntry } from "../../git/refs/reflog.js";
import { mergeBase, resolveTree } from "../../git/refs/refs.js";
import { mergeCommits, mergeTrees } from "../../merge/merge.js";
import { noteOf, type SourceNote } from "../notes.js";
import { mergedRequests } from "../pull-requests/arrivals.js";
import { targetHistory, type TargetHistory } from "./target-history.js";

/** A commit of the target that brought some of a source's commits. */
export interface Arrival {
  commit: string;
  /** What the target was before it, as a revision. */
  before: string;
  /** The source's commits that had landed by then. */
  brought: Set<string>;
  /** Where mfc landed it: its note, and then those of the plans that were part of its work. */
  notes: SourceNote[];
}

/**
 * Newest first. It has every landing of mfc's since the source began, also those that brought nothing of it. With
 * `targetLog`, a commit of the target still counts after an amend has changed its lines or its message.
 */
export async function findArrivals(
  context: Context,
  graph: CommitGraph,
  { head, tip, targetLog = [] }: { head: string; tip: string; targetLog?: ReflogEntry[] },
): Promise<Arrival[]> {
  const { repository } = context;
  if (graph.values().next().value?.[0] === tip && !hasMerges(graph)) return [];
  // A source that has merged the target still has its commits from before that.
  const [oldest = []] = graph.values();
  const history = await targetHistory(repository.git, tip, hasMerges(graph) ? oldest[0] : head, targetLog);
  const plans: PlanCommit[] = [];
  for await (const plan of planCommits(repository.git, history.revisions)) plans.push(plan);
  const arrivals: Arrival[] = await mergedRequests(context, graph, tip);
  for (const { commit, planId, count } of plans.toSorted((a, b) => history.compare(b.commit, a.commit))) {
    const isKnown = arrivals.some(({ notes }) => notes[0]?.planId === planId);
    if (isKnown && history.replaced.includes(commit)) continue;
    const ids = new Set([planId]);
    const notes: SourceNote[] = [];
    for (const id of ids) {
      const note = noteOf(repository, id);
      if (note) notes.push(note);
      for (const included of note?.includes ?? []) ids.add(included);
    }
    const brought = reachableIn(
      graph,
      notes.flatMap((note) => note.commits ?? note.head ?? []),
    );
    if (notes.length > 0) arrivals.push({ commit, before: `${commit}~${count}`, brought, notes });
  }
  return [...(await arrivedElsewhere(context, graph, head, history, arrivals)).toReversed(), ...arrivals];
}

export function hasMerges(graph: CommitGraph): boolean {
  return [...graph.values()].some((parents) => parents.length > 1);
}

export function broughtBy(arrivals: Arrival[]): Set<string> {
  return new Set(arrivals.flatMap(({ brought }) => [...brought]));
}

/** The commits of `head` that have not landed on `tip` in any form. */
export async function unlandedCommits(context: Context, head: string, tip: string): Promise<string[]> {
  const graph = await graphLacking(context.repository.git, [tip], head);
  const landed = graph.size === 0 ? new Set() : broughtBy(await findArrivals(context, graph, { head, tip }));
  return [...graph.keys()].filter((commit) => !landed.has(commit));
}

/**
 * Finds squashes and rebases that a forge or a person made, oldest first. Some commits have landed by a commit of the
 * target if the target had made each of their changes to a line by then, and to merge them with it changes nothing.
 */
async function arrivedElsewhere(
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
  // The line that the target lacked for one commit is asked about first for the next. Otherwise a squash of thousands
  // of commits would have all its lines looked up for each of them.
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
  // Besides the source's own line of commits, the graph has those that it has amended.
  for (const end of tipsAmong(graph, new Set(open))) {
    const [line, since] = [reachableIn(graph, [end]), new Map<string, number>()];
    for (const commit of open.filter((one) => line.has(one) && !landed.has(one))) {
      for (const [text, count] of theirs.get(commit) ?? []) addLine(since, text, count);
      if (await hasArrived(commit, since)) since.clear();
    }
  }
  // What was done in a merge, to resolve a conflict, shows only in the whole.
  const shared = hasMerges(graph) && !landed.has(head) ? await mergeBase(git, head, tip) : null;
  if (shared !== null && found.length === 0) await hasArrived(head, await changedLines(git, shared, head));
  return found;
}

/** Whether the target has since taken back all that the commit brought. */
export async function isReverted(
  { repository, session }: Context,
  { commit, before }: Arrival,
  tip: string,
): Promise<boolean> {
  const { git } = repository;
  const [earlier, now] = await Promise.all([resolveTree(git, before), resolveTree(git, tip)]);
  if (commit === tip || earlier === null) return false;
  return (await mergeTrees({ session, git }, { base: commit, ours: tip, theirs: earlier })).tree === now;
}
