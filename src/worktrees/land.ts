import { isDeepStrictEqual } from "node:util";
import { listSome } from "../base/collections.js";
import type { PlanOutcome } from "../engine/destinations/local-branch.js";
import { execute } from "../engine/execute.js";
import type { Execution } from "../engine/execution/execution.js";
import { makeRequestFor } from "../engine/input/make-request.js";
import { makePlan } from "../engine/input/order.js";
import type { PlanRequest } from "../engine/input/request.js";
import { landPlan, type LandPlan } from "../engine/pipeline.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import type { Context } from "../engine/repo/context.js";
import { refuseInsideLanding } from "../engine/repo/lock.js";
import { trySnapshot } from "../guard/snapshots/take.js";
import { MfcError, toMfcError } from "../model/errors/errors.js";
import type { ExecutionResult, SourceSummary } from "../model/results.js";
import type { LandWorkOptions } from "../model/work-options.js";
import { Claim } from "../store/claims.js";
import type { StoredSnapshot } from "../store/snapshot-store.js";
import { addToHistory } from "../store/worktree-history.js";
import { worktreeId } from "../store/worktree-ids.js";
import { afterLanding } from "./after-landing.js";
import { chosenPaths } from "./chosen-paths.js";
import type { Measured } from "./measure/measure.js";
import { upstreamAhead } from "./measure/upstream.js";
import { stagedOnly, type Ending } from "./move-source.js";
import { closeNote, openNote, saveNote, type SourceNote } from "./notes.js";
import { planFromWork, type WorkToLand } from "./plan-for-base.js";
import { chooseWay, type Proposing } from "./pull-requests/choose.js";
import { afterProposing, onRemoteTip, propose } from "./pull-requests/propose.js";
import { allowanceFor } from "./screen/allowance.js";
import { screenMessages } from "./screen/screen.js";
import { sourceOfSnapshot, workOfSnapshot } from "./snapshots/as-work.js";
import { findSnapshot } from "./snapshots/find.js";
import { findSource, type Source } from "./source.js";
import { keepLandedSubmodules, rescueSubmodules } from "./submodules.js";
import { updateSupplied } from "./supplied.js";
import { openNotesOf, setAsideNow, takeWork, type Taken } from "./take.js";
import { readOverview } from "./targets/overview.js";
import { rememberRoute, type Route } from "./targets/route.js";
import { fromTarget, rulesFor } from "./targets/rules.js";
import { factsForHolds } from "./unattended.js";

/** Lands what a worktree, a branch or a commit holds as one checked commit, then moves the source to it. */
export async function landWork(
  context: Context,
  given: string | undefined,
  options: LandWorkOptions,
): Promise<ExecutionResult> {
  // A landing that was killed may have left the source's files half updated.
  refuseInsideLanding(context);
  await recoverBeforeWriting(context);
  if (options.snapshot !== undefined && (options.only || options.committed))
    throw new MfcError(
      "USAGE",
      "--snapshot lands all of a snapshot, so --only and --committed have nothing to choose.",
      { hint: "Give one of them." },
    );
  await screenMessages([options.message ?? options.defaultMessage]);
  const saved = options.snapshot === undefined ? undefined : findSnapshot(context, options.snapshot);
  const [source, overview] = await Promise.all([
    saved ? sourceOfSnapshot(context, saved, given) : findSource(context, given),
    readOverview(context),
  ]);
  const isNamed = source.checkout?.gitDir !== context.repository.gitDir;
  const only = await chosenPaths(context, source, options);
  const { route, proposing } = await chooseWay(context, overview, source, { ...options, isNamed });
  const allowance = allowanceFor(
    context,
    source.checkout,
    ["land", ...(given ? [given] : []), ...(saved ? ["--snapshot", saved.id] : [])],
    options,
  );
  const facts = await factsForHolds(context, { given, source, route }, options);
  return fromTarget(context, route.target, async (there) => {
    const {
      message,
      only: _only,
      committed: _committed,
      snapshot: _snapshot,
      keepCommits = false,
      remove,
      again,
      pr: _pr,
      autoMerge: _autoMerge,
      ...others
    } = options;
    const here = await makeRequestFor(there, route.target, others, rulesFor(there, source, only));
    const request = proposing ? await onRemoteTip(here, proposing) : here;
    const how = { only, saved, message, keepCommits, remove, again, allowance, proposing };
    return landFrom({ ...request, ...facts }, source, route, how);
  });
}

type How = Omit<WorkToLand, keyof Taken | "onMeasured"> & Choice & { remove?: boolean; proposing?: Proposing };

/** Which of the source's work to take. The default is all that it holds now. */
interface Choice {
  only?: string[];
  saved?: StoredSnapshot;
}

async function landFrom(
  request: PlanRequest,
  source: Source,
  route: Route,
  { only, saved, remove, proposing, ...how }: How,
): Promise<ExecutionResult> {
  const { context, options } = request;
  const { repository } = context;
  // The message is logged even if the work is refused early, so that whoever lands it later can use it.
  const pending = makePlan(context, { featureId: `land ${source.name}`, message: how.message, phases: [] }, []);
  const planId = pending.plan.id;
  const progress: Partial<Ending> = {};

  const land: LandPlan = async (execution) => {
    await rescueSubmodules(context);
    for (const warning of await updateSupplied(execution.context, source.checkout)) execution.report.warn(warning);
    const { taken, note: first } = await takeAndNote(execution, source, route, { only, saved });
    if (source.checkout) {
      const { stateDir } = repository;
      addToHistory(stateDir, source.checkout, { type: "taken", planId, name: source.name, tree: taken.work.tree });
      if (route.isOwn && !options.dryRun) trySnapshot({ ...source.checkout, stateDir }, { reason: "land" });
    }
    Object.assign(progress, { taken, note: first });
    const { work } = taken;
    for (const warning of work.warnings) execution.report.warn(warning);
    let note = first;
    const onMeasured = async ({ brings, unchosen }: Measured): Promise<void> => {
      progress.unchosen = unchosen;
      if (!note || isDeepStrictEqual(brings, { commits: note.commits, includes: note.includes })) return;
      await saveNote(repository, (note = { ...note, ...brings }));
    };
    const assertStillThere = async (): Promise<void> => {
      const aside = note ? await setAsideNow(execution.context, taken, note) : [];
      if (aside.length === 0) return;
      throw new MfcError(
        "UNCOMMITTED_CHANGES",
        `The edits to ${listSome(aside)} were stashed or reset while they were being checked.`,
        {
          hint: "Bring them back, for instance with `git stash pop`, and land again.",
        },
      );
    };
    try {
      const toLand = { ...taken, work: { ...work, assertStillThere }, ...how, onMeasured };
      const outcome = await (proposing ? propose(execution, toLand, proposing) : landOnBranch(execution, toLand));
      const { base, carried, checked = carried, published } = outcome;
      Object.assign(progress, { landed: checked?.commit ?? base.commit ?? undefined, base: base.commit });
      if (route.isOwn && published) for (const warning of stagedOnly(published)) execution.report.warn(warning);
      return outcome;
    } catch (error) {
      // After a landing that could not be put back, or a push that got no answer, it is not yet known whether the work
      // has landed. So its note stays open.
      if (proposing || !["RECOVERY_NEEDED", "REMOTE_UNREACHABLE"].includes(toMfcError(error).code))
        await closeNote(repository, planId, false);
      throw error;
    }
  };
  const result = await execute(request, pending, { land });
  const { taken, note, landed, base = null, unchosen = [] } = progress;
  const summary: SourceSummary = {
    branch: source.branch,
    path: source.checkout?.root,
    commit: (taken?.source ?? source).head ?? undefined,
    snapshot: taken?.work.snapshot,
    tree: taken?.work.tree,
    moved: false,
    removed: false,
  };
  if (!taken || !note || result.error) return { ...result, source: summary };
  const ending = { taken, note, landed, base, unchosen };
  const hasCommit = result.commit !== undefined;
  const unkept =
    hasCommit && !route.isOwn ? await keepLandedSubmodules(context, source.checkout, result.filesChanged) : [];
  const { warnings, ...done } =
    proposing && result.pullRequest
      ? await afterProposing(context, ending, { tip: proposing.tip, remove })
      : await afterLanding(context, ending, { hasCommit, remove });
  return { ...result, warnings: [...(result.warnings ?? []), ...unkept, ...warnings], source: { ...summary, ...done } };
}

async function landOnBranch(execution: Execution, work: WorkToLand): Promise<PlanOutcome> {
  const { context, target, options } = execution;
  const upstream =
    options.push === undefined ? await upstreamAhead(context, work, await tipOf(context, target)) : undefined;
  const running = Object.assign(execution, { buildsOn: upstream });
  return landPlan(running, planFromWork(running, { ...work, upstream }));
}

/** Takes the work, and opens a note for it unless this is a dry run. */
async function takeAndNote(
  execution: Execution,
  source: Source,
  route: Route,
  { only, saved }: Choice,
): Promise<{ taken: Taken; note?: SourceNote }> {
  const { context, planId, options, lock, claim } = execution;
  const { repository } = context;
  const take = (way: Route): Promise<Taken> =>
    saved ? workOfSnapshot(context, source, way, saved) : takeWork(context, source, way, only);
  if (options.dryRun) return { taken: await take(route) };
  const worktree = source.checkout ? worktreeId(source.checkout.gitDir) : undefined;
  const record = route.record && { ...route.record, worktree: source.isLinked ? worktree : route.record.worktree };
  if (record) await rememberRoute(context, route.overview, record);
  try {
    // An earlier landing moves the source only under this lock. Once it sees this note, it leaves the move to this
    // landing.
    if (openNotesOf(context, source, route).some((note) => Claim.isHeld(repository.stateDir, note.planId)))
      await lock.take();
    const taken = await take({ ...route, record });
    const { head, snapshot, takenAt } = taken.work;
    const note = {
      planId,
      source: source.key ?? snapshot,
      head,
      snapshot,
      record: record?.id,
      worktree,
      takenAt,
      reflogLength: taken.source.headLog.length,
      lastStash: taken.work.lastStash,
      only,
      commits: [],
      includes: [],
    };
    await openNote(repository, repository.git.withLock(claim.fd), note);
    return { taken, note };
  } finally {
    lock.release();
  }
}
