// Finds the commits that a source has and the target lacks, but that are not the source's own work.

import { required, unique } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { addLine, changedLinesOf, sharedPart, type ChangedLines } from "../../git/objects/changed-lines.js";
import { localNameOf } from "../../git/refs/branches.js";
import { graphLacking, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { commitsLacking, type PastCommit } from "../../git/refs/history.js";
import { amendments, landedAsPlan, madeItsCommit, readReflog, type ReflogEntry } from "../../git/refs/reflog.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { branchTarget, type Target } from "../../git/refs/target.js";
import type { GitRepository } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Source } from "../source.js";
import type { Taken } from "../take.js";
import { isLongLived } from "../targets/overview.js";

/** The commits that were once on the target, grouped by how they left it. */
export interface FormerCommits {
  /** These left by an amend, a rebase or a landing. The target already has all that its owner wants of them. */
  rewritten: string[];
  /** These left by a reset. People also use a reset to move commits to a new branch, so these may be meant to land. */
  reset: string[];
}

export async function formerCommits(
  repository: GitRepository,
  target: Target,
  graph: CommitGraph,
  commits: string[],
): Promise<FormerCommits> {
  const former: FormerCommits = { rewritten: [], reset: [] };
  if (commits.length === 0) return former;
  const { git } = repository;
  const reflog = await readReflog(repository, target.ref);
  const rewrites = reflog.flatMap((entry, at) => {
    const earlier = reflog[at + 1]?.commit;
    const onlyAdds =
      /^(commit:|commit \(merge|merge |cherry-pick|revert|am:|mfc:)/.test(entry.message) && !landedAsPlan(entry);
    return earlier === undefined || onlyAdds ? [] : { ...entry, earlier };
  });
  const lackedBy = (known: string[]): Promise<CommitGraph> =>
    graphLacking(git, known, ...tipsAmong(graph, new Set(commits)));
  const never = rewrites.length === 0 ? graph : await lackedBy(rewrites.map(({ earlier }) => earlier));
  let left = commits.filter((commit) => !never.has(commit));
  for (const { earlier, message } of rewrites) {
    if (left.length === 0) break;
    const lacked = await lackedBy([earlier]);
    const isRewrite = /^(commit \(amend\)|rebase|pull|mfc:)/.test(message);
    former[isRewrite ? "rewritten" : "reset"].push(...left.filter((commit) => !lacked.has(commit)));
    left = left.filter((commit) => lacked.has(commit));
  }
  return former;
}

/** Some commits that the source has from another branch. */
export interface Inheritance {
  from: string | undefined;
  commits: Set<string>;
}

/** Finds the commits among `open` that the source began with, or that it got from a branch which it should not land. */
export async function findInherited(
  context: Context,
  taken: Taken,
  graph: CommitGraph,
  open: Set<string>,
): Promise<Inheritance | undefined> {
  const { source, route } = taken;
  const { record, overview, destination } = route;
  if (!record || route.isLongLived || open.size === 0) return undefined;
  const { git } = context.repository;
  const openFrom = (commit: string | null | undefined): Set<string> =>
    new Set([...reachableIn(graph, commit ? [commit] : [])].filter((one) => open.has(one)));
  const made = new Set([...source.reflog, ...source.headLog].filter(madeItsCommit).map(({ commit }) => commit));

  const began = openFrom(record.forkPoint);
  const from = record.target === route.target.name ? undefined : record.target;
  if (began.size > 0) return { from, commits: began };

  const foreign = new Set([...open].filter((commit) => !made.has(commit)));
  const roots = [...foreign].filter((commit) => !graph.get(commit)?.some((parent) => foreign.has(parent)));
  if (roots.length === 0) return undefined;
  const contains = roots.slice(0, 100).map((commit) => `--contains=${commit}`);
  const refs = await git.text(["for-each-ref", "--format=%(refname)", ...contains, "refs/heads/", "refs/remotes/"]);
  const parents = [record.target, ...(destination?.parents ?? [])];
  for (const ref of refs.split("\n").filter(Boolean)) {
    const isLocal = ref.startsWith("refs/heads/");
    const name = isLocal ? branchTarget(ref).name : localNameOf(ref);
    const isAbove = parents.includes(name) || isLongLived(overview, name);
    // A source that merged a sibling has adopted its work. One that was rebased on it, or reset to it, is stacked on
    // it.
    const wasMerged = source.reflog.some(({ message }) => message.startsWith(`merge ${name}:`));
    if (name === source.branch || (!isAbove && (!isLocal || wasMerged))) continue;
    const theirs = await graphLacking(git, [ref], ...tipsAmong(graph, foreign));
    let shared = [...foreign].filter((commit) => !theirs.has(commit));
    if (!isAbove) {
      const reflog = await readReflog(context.repository, ref);
      const onFirstParents = firstParents(graph, required(taken.work.head ?? undefined));
      shared = shared.filter(
        (commit) =>
          onFirstParents.has(commit) &&
          reflog.some(
            (entry) => entry.commit === commit && (madeItsCommit(entry) || entry.message.startsWith("rebase")),
          ),
      );
    }
    if (shared.length > 0)
      return { from: isLocal ? name : ref.slice("refs/remotes/".length), commits: new Set(shared) };
  }
  return undefined;
}

function firstParents(graph: CommitGraph, head: string): Set<string> {
  const chain = new Set([head]);
  for (const commit of chain) for (const parent of graph.get(commit)?.slice(0, 1) ?? []) chain.add(parent);
  return chain;
}

/**
 * Finds the commits among `own` that are rebased copies of commits that the source began with, or of commits that an
 * amend has taken off the target. Copies whose changes cancel out do not count.
 */
export async function copiesOfInherited(
  context: Context,
  { source, route }: Taken,
  graph: CommitGraph,
  own: PastCommit[],
  { tip, targetLog }: { tip: string; targetLog: ReflogEntry[] },
): Promise<Inheritance | undefined> {
  const { record } = route;
  const { git } = context.repository;
  if (record?.forkPoint === undefined || route.isLongLived || own.length === 0) return undefined;
  // A parent that is not in the graph is on the target, and so are all its ancestors.
  const isOnTarget = !graph.has(record.forkPoint) && [...graph.values()].flat().includes(record.forkPoint);
  const began = isOnTarget ? null : await resolveCommit(git, record.forkPoint);
  const wasRebased = [...source.reflog, ...source.headLog].some(({ message }) => /^(rebase|pull)/.test(message));
  const tips = [...(began === null ? [] : [began]), ...(wasRebased ? amendments(targetLog).values() : [])];
  if (tips.length === 0) return undefined;
  const label = ({ author, message }: PastCommit): string => `${author.email} ${author.date} ${message}`;
  const originals = await commitsLacking(git, [tip], ...tips);
  const pairs = own.flatMap((copy) =>
    originals.filter((one) => label(one) === label(copy)).map((one) => [copy.commit, one.commit] as const),
  );
  if (pairs.length === 0) return undefined;
  const lines = await changedLinesOf(git, unique(pairs.flat()));
  const linesOf = (commit: string): ChangedLines => lines.get(commit) ?? new Map();
  const copies = new Set(
    pairs.filter(([copy, one]) => sharedPart(linesOf(copy), linesOf(one)) !== "none").map(([copy]) => copy),
  );
  const together: ChangedLines = new Map();
  for (const copy of copies) for (const [line, count] of linesOf(copy)) addLine(together, line, count);
  return together.size === 0
    ? undefined
    : { from: record.target === route.target.name ? undefined : record.target, commits: copies };
}

export function inheritedRefusal(
  { source, route, work }: Taken,
  graph: CommitGraph,
  { from, commits }: Inheritance,
): MfcError {
  const target = route.target.name;
  const [last = ""] = tipsAmong(graph, commits);
  const rebase = rebaseCommand(source, route.target, last);
  const all = shellWords(["git", "mfc", "land", work.head?.slice(0, 12) ?? "HEAD", "--branch", target]);
  const first = from === undefined ? "" : `Land ${from} on ${target} first, or land this on ${from}. `;
  const message = `${source.name} has ${commits.size === 1 ? "a commit" : `${commits.size} commits`} from ${from ?? "the branch that it was made from"} that ${target} lacks.`;
  return new MfcError("INHERITED_COMMITS", message, {
    hint: `${first}To leave them out, run \`${rebase}\`. If they are meant to land with it, run \`${all}\`.`,
  });
}

/** The command that leaves the source with only its commits after `last`. */
export function rebaseCommand({ checkout, name }: Source, target: Target, last: string): string {
  return shellWords([
    "git",
    "rebase",
    "--autostash",
    "--onto",
    target.name,
    last.slice(0, 12),
    ...(checkout ? [] : [name]),
  ]);
}
