// Finds the squashes and rebases of a source's commits that a forge or a person made.

import { required } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { addLine, changedLines, type ChangedLines } from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { hasMerges, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { replacedBy } from "../../git/refs/reflog.js";
import { mergeBase } from "../../git/refs/refs.js";
import { mergeTrees } from "../../merge/merge.js";
import { broughtBy, type Arrival } from "./arrival.js";
import { findEditedSquash } from "./edited-squash.js";
import { SquashFinder } from "./squash-finder.js";
import type { TargetHistory } from "./target-history.js";

/** Gives the arrivals that are not `known` yet, oldest first. `amended` is from `amendments`, for the source. */
export async function findSquashes(
  context: Context,
  graph: CommitGraph,
  { head, amended }: { head: string; amended: Map<string, string> },
  history: TargetHistory,
  known: Arrival[],
): Promise<Arrival[]> {
  const { git } = context.repository;
  let landed = broughtBy(known);
  const open = [...graph.keys()].filter((commit) => !landed.has(commit));
  const finder = open.length === 0 ? undefined : await SquashFinder.read(context.session, git, open, history);
  if (!finder) return [];

  const found: Arrival[] = [];
  let from = 0;
  const hasArrived = async (commit: string, lines: ChangedLines): Promise<boolean> => {
    // If an amend only takes something out of a landed commit, the target has all its lines, but not that correction.
    const replaced = (): string[] => {
      const line = reachableIn(graph, [commit]);
      return [...line].flatMap((one) => replacedBy(amended, one)).filter((one) => !line.has(one));
    };
    const at = await finder.find(commit, lines, { from, landed: tipsAmong(graph, landed), replaced });
    if (at === undefined) return false;
    landed = reachableIn(graph, [...landed, commit]);
    from = at;
    found.push({ ...arrivalBy(required(finder.commits[at])), brought: landed });
    return true;
  };
  // The graph has a tip for the source's head, and one for each commit that an amend has replaced.
  // A commit is searched for after those that it has replaced.
  const ends = tipsAmong(graph, new Set(open));
  for (const end of [...ends.filter((one) => one !== head), ...ends.filter((one) => one === head)]) {
    const [line, since] = [reachableIn(graph, [end]), new Map<string, number>()];
    for (const commit of open.filter((one) => line.has(one) && !landed.has(one))) {
      for (const [text, count] of finder.source.get(commit) ?? []) addLine(since, text, count);
      // A commit that an amend has replaced on the target was there itself, so no squash has brought it.
      if ((await hasArrived(commit, since)) || history.replaced.includes(commit)) since.clear();
    }
  }
  // The resolution of a conflict in a merge commit shows only in the diff of the whole branch.
  const shared = hasMerges(graph) && !landed.has(head) ? await mergeBase(git, head, history.tip) : null;
  if (shared !== null && found.length === 0) await hasArrived(head, await changedLines(git, shared, head));

  const own = reachableIn(graph, [head]);
  // If a commit has landed and was amended afterwards, the difference is a correction, and not an edited squash.
  if (landed.has(head) || [...landed].some((commit) => !own.has(commit))) return found;
  const changes = new Map([...finder.source].filter(([commit]) => own.has(commit)));
  const fork = found.length > 0 && !hasMerges(graph) ? await mergeBase(git, head, history.tip) : null;
  const repeated =
    fork === null
      ? []
      : await findRepeatedSquashes(context, finder, changes, {
          fork,
          landed,
          from,
          last: required(tipsAmong(graph, landed)[0]),
        });

  const explained = new Set([...known, ...repeated].map(({ commit }) => commit));
  const edited = findEditedSquash(
    changes,
    new Map([...finder.target].filter(([commit]) => !explained.has(commit))),
    (commit) => {
      const earlier = new Set(finder.commits.slice(0, finder.commits.indexOf(commit)));
      return found.findLast((one) => earlier.has(one.commit))?.brought;
    },
  );
  const partial = edited && !landed.has(edited.last) ? [{ ...arrivalBy(edited.commit), resembles: edited.last }] : [];
  return [...found, ...repeated, ...partial];
}

/** Where the search for exact squashes has ended. */
interface SoFar {
  fork: string;
  landed: Set<string>;
  /** The newest of the `landed` commits, and the position in the target's commits at which it arrived. */
  last: string;
  from: number;
}

/**
 * `git merge --squash` measures a second squash of one branch from the fork point again. So it brings what the source
 * has added since the first, but misses what the source has taken back. No commit of the source stands for that result,
 * so each of these arrivals has a `snapshot`.
 */
async function findRepeatedSquashes(
  { repository: { git }, session }: Context,
  finder: SquashFinder,
  changes: Map<string, ChangedLines>,
  { fork, landed, last, from }: SoFar,
): Promise<Arrival[]> {
  const found: Arrival[] = [];
  const whole: ChangedLines = new Map();
  let [snapshot, position] = [last, from];
  for (const [commit, lines] of changes) {
    for (const [text, count] of lines) addLine(whole, text, count);
    const at = landed.has(commit) ? undefined : await finder.find(commit, whole);
    if (at === undefined || at <= position) continue;
    const { tree } = await mergeTrees({ session, git }, { base: fork, ours: snapshot, theirs: commit });
    if (tree === undefined) continue;
    [snapshot, position] = [await throwawayCommit(git, tree, snapshot), at];
    found.push({ ...arrivalBy(required(finder.commits[at])), snapshot });
  }
  return found;
}

function arrivalBy(commit: string): Arrival {
  return { commit, before: `${commit}~`, brought: new Set(), notes: [] };
}
