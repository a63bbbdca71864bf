import { setTimeout as sleep } from "node:timers/promises";
import { required, unique } from "../../base/collections.js";
import type { Forge } from "../../engine/destinations/forges/forge.js";
import { findForge } from "../../engine/destinations/forges/forges.js";
import { requestBody, requestTitle, type RequestFacts } from "../../engine/destinations/request-text.js";
import type { Execution } from "../../engine/execution/execution.js";
import type { Context } from "../../engine/repo/context.js";
import { unlessSecret } from "../../formats/credentials.js";
import { commitsLacking } from "../../git/refs/history.js";
import { isAncestor } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import { unlandedCommits } from "../measure/landed-commits.js";
import type { Route } from "../targets/route.js";
import type { Proposing } from "./choose.js";
import { isUnderWay, proposalOf, pullRequestOf, saveProposal, stateOf, type Proposal } from "./proposals.js";
import { askForge, withNetworkLimit } from "./refresh.js";

const MOST_LOOKS = 20;

/** Opens or updates the request once the remote has `commit`, and adds the request to the landing's result. */
export async function openOrUpdate(
  execution: Execution,
  route: Route,
  proposing: Proposing,
  commit: string,
): Promise<void> {
  const { context, planId, report } = execution;
  const { forge, lacks, newRequestPage, base, autoMerge } = proposing;
  const proposal = { ...proposing.proposal };
  const save = async (changes: Partial<Proposal>): Promise<void> => {
    await saveProposal(context.repository, Object.assign(proposal, changes));
    report.pullRequest = pullRequestOf(proposal);
  };
  if (!forge) {
    if (proposal.number === undefined) await save({ url: newRequestPage?.(proposal.branch, base) });
    if (proposal.number === undefined && lacks !== undefined)
      report.warn(`mfc cannot open the request itself. ${lacks}`);
    if (autoMerge) report.warn("Auto-merge is not on. Turn it on at the forge.");
    return;
  }

  context.emit({ type: "plan:progress", planId, message: "Writing the pull request" });
  const facts = await factsOf(execution, proposing, commit);
  const isNew = proposal.number === undefined;
  const text = { title: requestTitle(facts), body: requestBody(facts) };
  const number = proposal.number ?? (await forge.open({ branch: proposal.branch, base, ...text }));
  await save({ number });
  const online = withNetworkLimit(context);
  const request = await askForge(online, forge, proposal);
  await save({ url: request.url });
  if (request.state !== "open") return assertMerged(context, proposal, commit);
  const body = requestBody(facts, request.body);
  if (request.base !== base) await moveBase(context, forge, proposal, base);
  if (!isNew && body !== request.body) await forge.edit(number, { body });
  await save({});

  const parent = route.overview.records.find(({ branch }) => branch === route.target.name);
  // A parent's branch is not protected, so the forge would merge into it at once.
  if (autoMerge && isUnderWay(proposalOf(route.overview.proposals, parent))) {
    report.warn(
      `Auto-merge is not on, since this request is stacked on the request for ${base}. Land again once that is merged.`,
    );
  } else if (autoMerge) {
    // A forge takes a moment to see a push, and until then it would refuse to merge that commit.
    for (let tries = 0, { head } = request; head !== commit && tries < MOST_LOOKS; tries += 1) {
      await sleep(500, undefined, { signal: context.signal });
      ({ head } = await forge.read(number));
    }
    await forge.mergeWhenReady(number, commit);
    await save({ autoMerge });
    await askForge(online, forge, proposal);
    await save({});
  }
}

/**
 * Throws unless a request that ended during the landing was merged with `commit` in it, as a quick auto-merge may do.
 */
async function assertMerged({ repository }: Context, proposal: Proposal, commit: string): Promise<void> {
  const { merged } = proposal.answer ?? {};
  if (merged && (merged.brings.includes(commit) || (await isAncestor(repository.git, commit, merged.commit)))) return;
  const hint = merged ? "Land again, which opens a new one." : "Reopen it, and land again.";
  const message = `Pull request #${proposal.number} was ${stateOf(proposal)} before this work reached it.`;
  throw new MfcError("REQUEST_CLOSED", message, { hint });
}

async function moveBase(context: Context, forge: Forge, proposal: Proposal, base: string): Promise<void> {
  await forge.edit(required(proposal.number), { base });
  await askForge(withNetworkLimit(context), forge, proposal);
}

/**
 * Moves a request to its new target after its parent was merged. Otherwise it would be merged into a branch that is
 * finished.
 */
export async function followParent(context: Context, { overview, record, target, destination }: Route): Promise<void> {
  const proposal = proposalOf(overview.proposals, record);
  if (!proposal?.answer || stateOf(proposal) !== "open" || !destination?.parents.includes(proposal.answer.base)) return;
  const { forge } = await findForge(context, proposal.remote, proposal.forge);
  if (forge) await moveBase(context, forge, proposal, target.name);
}

async function factsOf(
  { context, report }: Execution,
  { proposal, tip }: Proposing,
  commit: string,
): Promise<RequestFacts> {
  const { pushes } = proposal;
  const all = await commitsLacking(context.repository.git, [tip], commit);
  const unlanded = new Set(await unlandedCommits(context, commit, tip));
  const passed = report.checks.filter(({ status, remembered }) => status === "passed" || remembered);
  const resolved = new Map(pushes.flatMap((push) => push.resolved).map((one) => [one.file, one]));
  return {
    messages: all.filter((one) => unlanded.has(one.commit)).map(({ message }) => message),
    commit,
    // A check without a name is listed by its command, which may have a token in it.
    passed: await Promise.all(unique(passed.map(({ name }) => name)).map(unlessSecret)),
    resolved: [...resolved.values()],
  };
}
