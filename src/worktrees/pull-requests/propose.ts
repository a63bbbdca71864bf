// `land --pr`. Each step can be run again: the push is noted before it is made, the request is looked for before it is
// opened, and the source moves last.

import { required } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { PlanOutcome } from "../../engine/destinations/local-branch.js";
import { checkForRequest, pushForRequest } from "../../engine/destinations/pull-request.js";
import { drafterFor } from "../../engine/draft.js";
import type { Execution } from "../../engine/execution/execution.js";
import type { PlanRequest } from "../../engine/input/request.js";
import { targetAt } from "../../engine/repo/commits.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import { patchOf } from "../../git/objects/diff.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { commitsLacking } from "../../git/refs/history.js";
import { resolveRef } from "../../git/refs/refs.js";
import { readTarget } from "../../git/refs/target.js";
import { trackingRef } from "../../git/remote.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { SourceSummary } from "../../model/results.js";
import { requestName } from "../../model/team/pull-requests.js";
import { unlandedCommits } from "../measure/landed-commits.js";
import type { Measured } from "../measure/measure.js";
import { moveSource, type Ending } from "../move-source.js";
import { closeEnded, closeNote } from "../notes.js";
import { planFromWork, type WorkToLand } from "../plan-for-base.js";
import { proposedMessage } from "../sync/reflog.js";
import { openNotesOf } from "../take.js";
import { isLasting } from "../targets/overview.js";
import { recordTarget, type Route } from "../targets/route.js";
import type { Proposing } from "./choose.js";
import { openOrUpdate } from "./open-request.js";
import { pullRequestOf, saveProposal, type Proposal } from "./proposals.js";
import { fetchBranches, noteFetched, withPatience } from "./refresh.js";
import { ontoBranch } from "./request-branch.js";

/** Each is lost only to someone who pushes to the same branch while the checks run. */
const MOST_ROUNDS = 5;

/** The request as one for the remote's commit of its target. The rules are still read beside the local branch. */
export async function onRemoteTip(request: PlanRequest, { tip }: Proposing): Promise<PlanRequest> {
  const { context, target } = request;
  const local = await readTarget(context.repository, context.session.settings, target);
  const config = await required(request.readRules)(local, tip);
  const options = { ...request.options, local: true };
  const still = { target: targetAt(tip, target.name), readRules: undefined, isForRequest: true };
  return { ...request, ...still, options, context: { ...context, config } };
}

export async function propose(execution: Execution, given: WorkToLand, proposing: Proposing): Promise<PlanOutcome> {
  const { context, options, report } = execution;
  const { repository } = context;
  const { tip, base } = proposing;
  const { remote, branch } = proposing.proposal;
  let { head } = proposing;
  let proposal: Proposal = { ...proposing.proposal, base };
  let sources: string[] = [];
  const work: WorkToLand = {
    ...given,
    route: await withoutUnpushed(execution, given, proposing),
    upstreamName: `${remote}/${base}`,
    onMeasured: (measured: Measured) => ((sources = measured.brings.commits), given.onMeasured(measured)),
    onto: (place, own) => ontoBranch(context, place, given, own, { proposal, head, tip }),
  };
  const draftOn = drafterFor(execution, planFromWork(execution, work));
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const draft = await draftOn();
    const checked = await checkForRequest(execution, draft, tip);
    if (!checked) {
      if (proposal.number !== undefined)
        report.warn(
          `${given.source.name} has no work left, but ${requestName(proposal)} is open. Close it on the forge.`,
        );
      return { base: draft.base };
    }
    const { commit } = checked;
    if (options.dryRun) return { base: draft.base, checked, diff: await patchOf(repository, tip, commit) };

    const made = [...(await graphLacking(repository.git, [tip, ...(head === null ? [] : [head])], commit)).keys()];
    const { snapshot, takenAt } = given.work;
    const push = { commit, made, snapshot, sources, takenAt, resolved: report.resolvedConflicts };
    await saveProposal(repository, (proposal = { ...proposal, pushes: [...proposal.pushes, push] }));
    if (await pushForRequest(execution, checked, { remote, name: branch, head })) {
      await saveProposal(repository, (proposal = { ...proposal, pushed: commit }));
      const tracking = trackingRef(remote, branch);
      await noteFetched(context, tracking, commit, await resolveRef(repository, tracking));
      report.pullRequest = pullRequestOf(proposal);
      await openOrUpdate(execution, given.route, { ...proposing, proposal }, commit);
      return { base: draft.base, checked };
    }
    report.queue.checkedAgain.push(`someone pushed to ${remote}/${branch}`);
    head = (await fetchBranches(withPatience(context), remote, [branch])).get(branch) ?? null;
  }
  throw new MfcError(
    "PUSH_REJECTED",
    `${remote}/${branch} moved ${MOST_ROUNDS} times while the work was being checked.`,
    {
      hint: "Try again when it is quieter.",
    },
  );
}

/** Refuses work that stands on commits which only the local target has. With `again`, they count as its own. */
async function withoutUnpushed(
  { context, report }: Execution,
  { source, route, work, again }: WorkToLand,
  { tip, base, proposal: { remote } }: Proposing,
): Promise<Route> {
  const { git } = context.repository;
  const { target, overview, record } = route;
  const local = overview.local.get(target.name)?.tip;
  if (local === undefined || local === tip || work.head === null) return route;
  const beyond = await graphLacking(git, [tip, local], work.head);
  const inherited = (await commitsLacking(git, [tip], work.head)).filter(({ commit }) => !beyond.has(commit));
  const unlanded = new Set(inherited.length === 0 ? [] : await unlandedCommits(context, work.head, tip));
  const unpushed = inherited.filter(({ commit }) => unlanded.has(commit));
  const last = unpushed.at(-1);
  if (!last) return route;

  const count = unpushed.length === 1 ? "a commit" : `${unpushed.length} commits`;
  const fact = `${count} from your ${target.name} that ${remote}/${base} lacks, such as "${last.message.split("\n")[0]}"`;
  const lasts = isLasting(overview, target.name);
  if (again && lasts) {
    report.warn(`The request also has ${fact}.`);
    return { ...route, isLongLived: true, record: record && { ...record, forkPoint: undefined } };
  }
  const rebase = ["git", "rebase", "--autostash", "--onto", `${remote}/${base}`, last.commit.slice(0, 12)];
  const first = lasts
    ? "To put that in this request too, add --again."
    : `Run \`${shellWords(["git", "mfc", "land", target.name, "--pr"])}\` first.`;
  throw new MfcError("UNPUSHED_COMMITS", `${source.name} has ${fact}.`, {
    hint: `${first} To leave it out, run \`${shellWords([...rebase, ...(source.checkout ? [] : [source.name])])}\`.`,
  });
}

/** Moves the source to the pushed commit. Nothing is noted as landed, and whatever fails here is a warning. */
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
