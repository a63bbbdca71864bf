// Combines all the evidence about which of a source's work has landed.

import { required } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { hasMerges, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { landedAsPlan, type ReflogEntry } from "../../git/refs/reflog.js";
import { isAncestor, resolveCommit } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { SourceNote } from "../notes.js";
import { isNoteOf, type Taken } from "../take.js";
import { broughtBy, type Arrival } from "./arrival.js";
import { rebaseCommand } from "./inherited.js";
import { isReverted } from "./landed-commits.js";
import {
  isMadeAgain,
  landedSnapshots,
  refuseOvertaken,
  type LandedSnapshots,
  type OwnLanding,
} from "./own-landings.js";

interface Compared {
  tip: string;
  /** The merge base of the source and the target. */
  shared: string;
  graph: CommitGraph;
  replaced: string[];
  arrivals: Arrival[];
}

interface Landed extends LandedSnapshots {
  /** The source's commits that have landed. `merged` has those whose landing the source has since merged. */
  landed: Set<string>;
  merged: Set<string>;
  /** The commits of landings that were reset off the source, and whose changes the work repeats. */
  remade: string[];
}

/** Unless `again` is set, refuses work that has landed and was reverted, or that seems to have landed in part. */
export async function whatHasLanded(context: Context, taken: Taken, sides: Compared, again: boolean): Promise<Landed> {
  const { git } = context.repository;
  const { source, route, work } = taken;
  const { tip, shared, graph, replaced } = sides;
  const { record, destination } = route;
  const head = required(work.head ?? undefined);
  // A source that has merged the squash has already been reconciled with it.
  for (const { commit, resembles } of again ? [] : sides.arrivals)
    if (resembles && !(await isAncestor(git, commit, head))) throw editedSquashRefusal(taken, commit, resembles);
  const fork = reachableIn(graph, record?.forkPoint === undefined ? [] : [record.forkPoint]);
  const arrivals = sides.arrivals.map((one) =>
    one.notes.some(({ planId }) => planId === destination?.parentPlan)
      ? { ...one, brought: new Set([...one.brought, ...fork]) }
      : one,
  );
  const noteIn = ({ notes }: Arrival): SourceNote | undefined => notes.find((note) => isNoteOf(source, record, note));
  const merged: Arrival[] = [];
  const unmerged: Arrival[] = [];
  for (const one of arrivals.filter((arrival) => hasBrought(arrival) || noteIn(arrival)))
    (hasMerges(graph) && (await isAncestor(git, one.commit, head)) ? merged : unmerged).push(one);

  const own = unmerged.flatMap((one) =>
    one.notes.filter((note) => isNoteOf(source, record, note)).map((note) => ({ ...one, note })),
  );
  refuseOvertaken(taken, own);
  const isKept = async (commit: string | undefined): Promise<boolean> =>
    commit !== undefined && (replaced.includes(commit) || graph.has(commit) || isAncestor(git, commit, head));
  let continuedFrom: OwnLanding[] = [];
  const dropped: OwnLanding[] = [];
  for (const landing of own
    .filter(({ commit }) => !replaced.includes(commit))
    .toSorted((a, b) => b.note.takenAt - a.note.takenAt)) {
    const { planId, head: from, snapshot } = landing.note;
    if (!work.earlier.includes(planId)) {
      // If the source still has the commit that it was moved to, it is the target that has been rewritten.
      if (source.reflog.some((entry) => landedAsPlan(entry) === planId && !graph.has(entry.commit)))
        dropped.push(landing);
    } else if (from !== null && ((await isKept(from)) || (await isKept(movedFrom(source.reflog, from))))) {
      if ((await resolveCommit(git, snapshot)) !== null) continuedFrom.push(landing);
    } else if (landing.note.source === source.key) dropped.push(landing);
  }

  let standing = unmerged.filter((one) => hasBrought(one) || continuedFrom.some(({ commit }) => commit === one.commit));
  while (standing[0] && (await isReverted(context, standing[0], tip))) {
    const { commit } = standing[0];
    if (!again)
      throw revertedRefusal(taken, commit, "and was reverted there", tipsAmong(graph, standing[0].brought)[0]);
    standing = standing.filter((one) => one.commit !== commit);
    continuedFrom = continuedFrom.filter((one) => one.commit !== commit);
  }
  const snapshots = await landedSnapshots(context, taken, continuedFrom);
  snapshots.snapshots.push(...standing.flatMap(({ snapshot }) => snapshot ?? []));
  const landed = broughtBy([...standing, ...merged]);
  const since =
    snapshots.snapshots[0] ??
    replaced.find((commit) => !graph.has(commit)) ??
    tipsAmong(graph, landed).at(-1) ??
    shared;
  const remade: string[] = [];
  for (const landing of dropped) if (await isMadeAgain(context, taken, landing, since)) remade.push(landing.commit);
  return { ...snapshots, landed, merged: broughtBy(merged), remade };
}

/** Where another landing has moved the source from `commit`. That happens if two of its landings overlap. */
function movedFrom(reflog: ReflogEntry[], commit: string): string | undefined {
  return reflog.find((entry, at) => landedAsPlan(entry) !== undefined && reflog[at + 1]?.commit === commit)?.commit;
}

function hasBrought({ brought, snapshot }: Arrival): boolean {
  return brought.size > 0 || snapshot !== undefined;
}

function editedSquashRefusal({ source, route: { target } }: Taken, commit: string, last: string): MfcError {
  const [id, upTo] = [commit.slice(0, 12), last.slice(0, 12)];
  return new MfcError(
    "LANDED_BEFORE",
    `${target.name} has most of the work of ${source.name} as ${id}, but some lines were left out or changed there.`,
    {
      hint: `Compare the two with \`${shellWords(["git", "diff", id, upTo])}\`. If those lines should land too, a person can say so with --again. To land only what is newer, run \`${rebaseCommand(source, target, last)}\`.`,
    },
  );
}

export function revertedRefusal(
  { source, route: { target } }: Taken,
  commit: string,
  how: string,
  last: string | undefined,
): MfcError {
  const rebase = last && rebaseCommand(source, target, last);
  return new MfcError(
    "LANDED_BEFORE",
    `Work that ${source.name} has was on ${target.name} as ${commit.slice(0, 12)}, ${how}.`,
    {
      hint: `Whether it lands again is for a person to say, with --again.${rebase ? ` To land only what is newer, run \`${rebase}\`.` : ""}`,
    },
  );
}
