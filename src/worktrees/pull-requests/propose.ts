// `land --pr`. Each step is safe to repeat: the push is recorded before it is made, the request is looked for before it
// is opened, and the source moves last.

import { required } from "../../base/collections.js";
import type { PlanOutcome } from "../../engine/destinations/local-branch.js";
import { checkForRequest, pushForRequest } from "../../engine/destinations/pull-request.js";
import { drafterFor, type Draft, type DraftOn } from "../../engine/draft.js";
import type { Execution } from "../../engine/execution/execution.js";
import type { PlanRequest } from "../../engine/input/request.js";
import { asRefusal } from "../../engine/queue/attempt.js";
import { targetAt } from "../../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../../engine/repo/context.js";
import { insidePlan } from "../../engine/repo/lock.js";
import { patchOf } from "../../git/objects/diff.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { resolveRef } from "../../git/refs/refs.js";
import { readTarget } from "../../git/refs/target.js";
import { trackingRef } from "../../git/remote.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { SourceSummary } from "../../model/results.js";
import { requestName } from "../../model/team/pull-requests.js";
import { FileLock } from "../../system/lock.js";
import { moveSource, type Ending } from "../move-source.js";
import { closeEnded, closeNote } from "../notes.js";
import { planFromWork, type WorkToLand } from "../plan-for-base.js";
import { proposedMessage } from "../sync/reflog.js";
import { openNotesOf } from "../take.js";
import { recordTarget } from "../targets/route.js";
import type { Proposing } from "./choose.js";
import { openOrUpdate } from "./open-request.js";
import { lockFileOf, proposalOf, pullRequestOf, readProposals, saveProposal, type Proposal } from "./proposals.js";
import { fetchBranches, noteFetched, withNetworkLimit } from "./refresh.js";
import { ontoBranch } from "./request-branch.js";
import { withoutUnpushed } from "./unpushed.js";

/** An attempt is repeated only if someone pushes to the same branch while the checks run. */
const MOST_ATTEMPTS = 5;

/**
 * Retargets the plan at the remote's commit of its target. Its .mfcrc is still read through the local branch's
 * checkout.
 */
export async function onRemoteTip(request: PlanRequest, { tip }: Proposing): Promise<PlanRequest> {
  const { context, target } = request;
  const local = await readTarget(context.repository, context.session.settings, target);
  const config = await required(request.readRules)(local, tip);
  const options = { ...request.options, local: true };
  const still = { target: targetAt(tip, target.name), readRules: undefined, isForRequest: true };
  return { ...request, ...still, options, context: { ...context, config } };
}

export async function propose(execution: Execution, given: WorkToLand, proposing: Proposing): Promise<PlanOutcome> {
  const { context, options } = execution;
  const { tip, base, head } = proposing;
  const now: Progress = { head, proposal: { ...proposing.proposal, base, triedAt: Date.now() }, sources: [] };
  const work: WorkToLand = {
    ...given,
    route: await withoutUnpushed(execution, given, proposing),
    upstreamName: `${now.proposal.remote}/${base}`,
    onMeasured: (measured) => ((now.sources = measured.brings.commits), given.onMeasured(measured)),
    onto: (place, own) => ontoBranch(context, place, given, own, { ...now, tip }),
  };
  const draftOn = drafterFor(execution, planFromWork(execution, work));
  if (options.dryRun) {
    const draft = await draftOn();
    const checked = await checkForRequest(execution, draft, tip);
    return { base: draft.base, checked, diff: checked && (await patchOf(context.repository, tip, checked.commit)) };
  }
  const lock = await lockProposal(execution, now.proposal, draftOn);
  try {
    await catchUpWithEarlier(context, given, proposing, now);
    // Once this is saved, `sync` brings in the remote's branch, which it must if the work turns out to conflict with
    // it.
    if (now.proposal.pushed === undefined)
      await saveProposal(context.repository, { ...now.proposal, number: undefined });
    for (let tries = 0; tries < MOST_ATTEMPTS; tries += 1) {
      const outcome = await attempt(execution, { given, proposing, now }, await draftOn());
      if (outcome) return outcome;
    }
  } finally {
    lock.removeAndRelease();
  }
  const message = `${now.proposal.remote}/${now.proposal.branch} moved ${MOST_ATTEMPTS} times while the work was being checked.`;
  throw new MfcError("PUSH_REJECTED", message, { hint: "Try again when it is quieter." });
}

/** What changes from one attempt to the next. */
interface Progress extends Pick<Proposing, "head" | "proposal"> {
  sources: string[];
}

/**
 * An agent may finish again while its earlier work is still being checked. This lock lets one landing push at a time.
 */
async function lockProposal(execution: Execution, { record }: Proposal, draftOn: DraftOn): Promise<FileLock> {
  const { context, planId } = execution;
  const file = lockFileOf(context.repository, record);
  let lock = FileLock.tryAcquire(file);
  // Make a draft before waiting. It tells the caller that the work has been taken, so that the caller need not wait
  // too.
  if (!lock) await draftOn().catch((thrown: unknown) => asRefusal(execution, thrown));
  const onWait = (holder: string): void => {
    if (holder === context.env["MFC_PLAN_ID"]) throw insidePlan(holder);
    context.emit({ type: "plan:waiting", planId, message: "Waiting for the worktree's earlier work to be pushed" });
  };
  lock ??= await FileLock.acquire(file, onWait, context.signal);
  lock.label(planId);
  return lock;
}

/** Catches up with what another landing of the same source has pushed since this one asked the remote. */
async function catchUpWithEarlier(
  context: Context,
  { source, work }: WorkToLand,
  proposing: Proposing,
  now: Progress,
): Promise<void> {
  const stored = proposalOf(readProposals(context.repository), { id: now.proposal.record });
  if (!stored || stored.pushed === proposing.lastPushed) return;
  if (stored.pushes.some(({ commit, takenAt }) => commit === stored.pushed && takenAt > work.takenAt)) {
    const message = `Newer work of ${source.name} has reached ${requestName(stored)} meanwhile.`;
    throw new MfcError("BRANCH_MOVED", message, { hint: "`git mfc status` shows whether any is left to land." });
  }
  now.proposal = { ...stored, base: proposing.base, triedAt: Date.now() };
  await fetchHead(context, now);
}

async function fetchHead(context: Context, now: Progress): Promise<void> {
  const { remote, branch } = now.proposal;
  now.head = (await fetchBranches(withNetworkLimit(context), remote, [branch])).get(branch) ?? null;
}

/** Gives `undefined` if someone has pushed to the branch meanwhile. */
async function attempt(
  execution: Execution,
  { given, proposing, now }: { given: WorkToLand; proposing: Proposing; now: Progress },
  draft: Draft,
): Promise<PlanOutcome | undefined> {
  const { context, report } = execution;
  const { repository } = context;
  const { tip } = proposing;
  const { head, sources, proposal: earlier } = now;
  const { remote, branch } = earlier;
  const checked = await checkForRequest(execution, draft, tip);
  if (!checked) {
    if (earlier.number !== undefined)
      report.warn(`${given.source.name} has no work left, but ${requestName(earlier)} is open. Close it on the forge.`);
    return { base: draft.base };
  }
  const { commit } = checked;
  const made = [...(await graphLacking(repository.git, [tip, head ?? tip], commit)).keys()];
  const { snapshot, takenAt } = given.work;
  const push = { commit, made, snapshot, sources, takenAt, resolved: report.resolvedConflicts };
  await saveProposal(repository, (now.proposal = { ...earlier, pushes: [...earlier.pushes, push] }));
  if (!(await pushForRequest(execution, checked, { remote, name: branch, head }))) {
    report.queue.checkedAgain.push(`someone pushed to ${remote}/${branch}`);
    await fetchHead(context, now);
    return undefined;
  }
  const proposal = { ...now.proposal, pushed: commit };
  await saveProposal(repository, proposal);
  const tracking = trackingRef(remote, branch);
  await noteFetched(context, tracking, commit, await resolveRef(repository, tracking));
  report.pullRequest = pullRequestOf(proposal);
  await openOrUpdate(execution, given.route, { ...proposing, proposal }, commit);
  return { base: draft.base, checked };
}

/** Moves the source to the pushed commit. The work is not recorded as landed, and a failure here is only a warning. */
export async function afterProposing(
  context: ConfiguredContext,
  ending: Ending,
  { tip, remove }: { tip: string; remove: boolean | undefined },
): Promise<Pick<SourceSummary, "moved"> & { warnings: string[] }> {
  const { taken, note, base } = ending;
  const { source, route } = taken;
  const landed = required(ending.landed);
  const warnings = remove ? [`${source.name} was not removed, since its work has not landed yet.`] : [];
  let moved = false;
  try {
    await recordTarget(context, route.overview, required(route.record), route.target, tip);
    const move = { ...ending, landed, reason: proposedMessage(note.planId) };
    moved = await moveSource(context, move, landed !== base, (text) => warnings.push(text));
  } catch (error) {
    warnings.push(`${source.name} was not moved to the pushed commit. ${toMfcError(error, context.signal).message}`);
  }
  await closeNote(context.repository, note.planId, false);
  await closeEnded(context, openNotesOf(context, source, route), "failed");
  return { moved, warnings };
}
