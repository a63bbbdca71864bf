// Finds or infers a source's record, and follows a stack to the branch where its work lands now.

import { required } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { namedTarget } from "../../git/refs/branches.js";
import { commitOfPlan } from "../../git/refs/history.js";
import { landedAsPlan, madeItsCommit, readReflog, type ReflogEntry } from "../../git/refs/reflog.js";
import { knownWorktreeId } from "../../store/worktree-ids.js";
import { sha256 } from "../../system/plain-files.js";
import { unlandedCommits } from "../measure/landed-commits.js";
import { noteOf } from "../notes.js";
import { creationOf, recordOfBranch, type WorkRecord } from "../record.js";
import { sourceOnBranch, type Source } from "../source.js";
import { originOf, startOf } from "./origin.js";
import { isLineOfWork, isLongLived, renamedTo, type Overview } from "./overview.js";
import { tipFor } from "./tip.js";

/**
 * Gives the source's record. If it has to be inferred, it is added to `overview.records` unsaved, and so are its
 * parents'.
 */
export async function recordOf(
  context: Context,
  overview: Overview,
  source: Source,
  seen: string[] = [],
): Promise<WorkRecord> {
  const { branch, reflog, name } = source;
  const { records } = overview;
  const worktree = source.isLinked && source.checkout ? knownWorktreeId(source.checkout.gitDir) : undefined;
  const start = startOf(source);
  const created = branch === undefined ? start && `${start.time} ${start.commit}` : creationOf(reflog);
  const known =
    branch === undefined
      ? records.find(
          (one) =>
            one.branch === undefined && worktree !== undefined && one.worktree === worktree && one.created === created,
        )
      : recordOfBranch(records, branch, reflog);
  if (known) return { ...known, branch, worktree: worktree ?? known.worktree };

  const id = sha256(`${source.key} ${created}`).slice(0, 16);
  const { continues, ...origin } = await originOf(context, overview, source);
  let record: WorkRecord = { id, branch, created, worktree, ...origin };
  const trail = [...seen, name];
  if (continues !== undefined) {
    const earlier =
      overview.local.has(continues) && !trail.includes(continues)
        ? await recordOf(
            context,
            overview,
            { ...(await sourceOnBranch(context, continues)), headLog: source.headLog, isLinked: true },
            trail,
          )
        : records.find((one) => worktree !== undefined && one.worktree === worktree);
    const { target, isChosen, choices, forkPoint, forkWasOnTarget, parent } = earlier ?? {
      id,
      target: overview.defaultName,
    };
    record = { ...record, target, isChosen, choices, forkPoint, forkWasOnTarget, parent };
  } else if (origin.target !== undefined && origin.forkPoint !== undefined && !trail.includes(origin.target)) {
    record.parent = await parentLink(context, overview, origin.target, origin.forkPoint, start?.time, trail);
  }
  records.push(record);
  return record;
}

/**
 * The `parent` for a record, if `target` is a line of work that may itself land. For a branch that was made earlier,
 * `forkedAt` is the time of that, in seconds.
 */
export async function parentLink(
  context: Context,
  overview: Overview,
  target: string,
  forkPoint: string,
  forkedAt?: number,
  seen: string[] = [],
): Promise<WorkRecord["parent"]> {
  const { local, records } = overview;
  let parent = records.find(({ branch }) => branch === target);
  if (local.has(target) && (isLongLived(overview, target) || !isLineOfWork(overview, target, parent))) return undefined;
  let reflog: ReflogEntry[] = [];
  if (local.has(target)) {
    const source = await sourceOnBranch(context, target);
    [parent, reflog] = [await recordOf(context, overview, source, seen), source.reflog];
  }
  if (!parent) return undefined;
  // The first time that the parent was there, since it may have been reset to that commit after it landed.
  const fork = reflog.findLastIndex(({ commit }) => commit === forkPoint);
  const later = reflog.slice(0, Math.max(fork, 0)).filter(({ time }) => forkedAt !== undefined && time >= forkedAt);
  const { landed } = parent;
  const hasMoved = reflog.some((entry) => landedAsPlan(entry) === landed?.planId);
  // A reflog has only whole seconds, but its order shows a fork point that was made after the work was taken.
  const takenFrom = landed && noteOf(context.repository, landed.planId)?.head;
  const isNewer = fork !== -1 && fork < reflog.findIndex(({ commit }) => commit === takenFrom);
  const hasLanded =
    forkedAt !== undefined &&
    ((await showsLanding(context, later, forkPoint)) ||
      // A parent that was rewritten during its checks landed without being moved, so its reflog does not show the
      // landing.
      (landed !== undefined && !hasMoved && !isNewer && landed.takenAt >= forkedAt * 1000));
  // The parent may have had another target at the fork, so an earlier tip is a guide only for a commit of its own.
  const isOwn = reflog.some((entry) => entry.commit === forkPoint && madeItsCommit(entry));
  const isInherited = parent.parent !== undefined && parent.forkPoint === forkPoint;
  const tip = await tipAbove(context, overview, parent, parent.target, isOwn ? forkedAt : undefined);
  const hadWork = !isInherited && tip !== undefined && !(await hasLandedOn(context, forkPoint, tip));
  return { id: parent.id, since: hasLanded ? 0 : Date.now(), hadWork };
}

/** A parent that had nothing to land is moved too, so an entry counts only if its landing made a commit. */
async function showsLanding({ repository }: Context, entries: ReflogEntry[], forkPoint: string): Promise<boolean> {
  for (const entry of entries) {
    const planId = landedAsPlan(entry);
    if (planId !== undefined && (await commitOfPlan(repository.git, `${forkPoint}..${entry.commit}`, planId)))
      return true;
  }
  return false;
}

/** Where a record's work goes now. */
export interface Destination {
  target: string | undefined;
  /** The parents that were skipped because they have landed or are gone, nearest first. */
  parents: string[];
  /**
   * The plan that landed the parent after the fork. It includes the fork point, even if the parent had rewritten that
   * commit.
   */
  parentPlan: string | undefined;
}

export async function destinationOf(
  context: Context,
  overview: Overview,
  record: WorkRecord,
  seen: string[] = [],
): Promise<Destination> {
  const { local, records } = overview;
  const { git } = context.repository;
  const { parent: link, forkPoint } = record;
  const parent = records.find(({ id }) => id === link?.id && !seen.includes(id));
  const isThere = async (name: string): Promise<boolean> =>
    local.has(name) &&
    (!parent ||
      (creationOf(await readReflog(context.repository, namedTarget(name).ref)) ?? parent.created) === parent.created);
  let { target } = record;
  let isGone = target !== undefined && !(await isThere(target));
  const renamed = isGone ? await renamedTo(git, required(target)) : undefined;
  if (renamed !== undefined && (await isThere(renamed))) [target, isGone] = [renamed, false];
  const own = { target, parents: [], parentPlan: undefined };
  if (!link || !parent || target === undefined || (!isGone && isLongLived(overview, target))) return own;

  const above = await destinationOf(context, overview, parent, [...seen, record.id]);
  const tip = await tipAbove(context, overview, parent, above.target);
  const wasMerged = overview.proposals.some(
    ({ record: id, answer, pushes }) =>
      id === parent.id && answer?.merged && pushes.some(({ takenAt }) => takenAt >= link.since),
  );
  const parentPlan = parent.landed && parent.landed.takenAt >= link.since ? parent.landed.planId : undefined;
  const follows =
    isGone ||
    link.since === 0 ||
    parentPlan !== undefined ||
    wasMerged ||
    (link.hadWork && forkPoint !== undefined && tip !== undefined && (await hasLandedOn(context, forkPoint, tip)));
  if (!follows || above.target === record.branch) return own;
  return { target: above.target, parents: [target, ...above.parents], parentPlan };
}

async function hasLandedOn(context: Context, commit: string, tip: string): Promise<boolean> {
  return !(await unlandedCommits(context, commit, tip)).includes(commit);
}

/** The commit of the branch that a parent lands on. With `time`, in seconds, it is the commit of that moment. */
async function tipAbove(
  context: Context,
  overview: Overview,
  record: WorkRecord,
  name: string | undefined,
  time?: number,
): Promise<string | undefined> {
  if (name === undefined || !overview.local.has(name)) return undefined;
  const target = namedTarget(name);
  const tip = (await tipFor(context, { overview, record, target })) ?? undefined;
  if (time === undefined) return tip;
  const reflog = await readReflog(context.repository, target.ref);
  // If the tip is a remote's, the local branch's reflog says nothing about it.
  return (reflog[0]?.commit === tip ? reflog.find((entry) => entry.time <= time)?.commit : undefined) ?? tip;
}
