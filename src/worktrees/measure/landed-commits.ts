// Finds which of a source's commits have reached a target in another form, such as a squash.

import type { Context } from "../../engine/repo/context.js";
import { graphLacking, hasMerges, reachableIn, type CommitGraph } from "../../git/refs/commit-graph.js";
import { planCommits, type PlanCommit } from "../../git/refs/history.js";
import type { ReflogEntry } from "../../git/refs/reflog.js";
import { resolveTree } from "../../git/refs/refs.js";
import { mergeTrees } from "../../merge/merge.js";
import { noteOf, type SourceNote } from "../notes.js";
import { mergedRequests } from "../pull-requests/arrivals.js";
import { broughtBy, type Arrival } from "./arrival.js";
import { findSquashes } from "./squashes.js";
import { targetHistory } from "./target-history.js";

interface Sides {
  head: string;
  tip: string;
  targetLog?: ReflogEntry[];
  /** For each amended commit of the source, the one that it has replaced. */
  amended?: Map<string, string>;
}

/**
 * Gives the arrivals, newest first. They include every landing by mfc since the source began, even one that brought
 * none of its commits. With `targetLog`, a commit of the target still counts after an amend has changed its lines or
 * its message.
 */
export async function findArrivals(
  context: Context,
  graph: CommitGraph,
  { head, tip, targetLog = [], amended = new Map() }: Sides,
): Promise<Arrival[]> {
  const { repository } = context;
  if (graph.values().next().value?.[0] === tip && !hasMerges(graph)) return [];
  // If the source has merged the target, search from where its oldest commit began, and not from that merge.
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
  return [...(await findSquashes(context, graph, { head, amended }, history, arrivals)).toReversed(), ...arrivals];
}

/** The commits of `head` that have not landed on `tip` in any form. */
export async function unlandedCommits(context: Context, head: string, tip: string): Promise<string[]> {
  const graph = await graphLacking(context.repository.git, [tip], head);
  const landed = graph.size === 0 ? new Set() : broughtBy(await findArrivals(context, graph, { head, tip }));
  return [...graph.keys()].filter((commit) => !landed.has(commit));
}

/** Whether the target has since reverted everything that the commit brought. */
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
