// Updates what mfc knows of a remote: its branches, and the state of the pull requests.

import pLimit from "p-limit";
import { getOrCreate, required, unique } from "../../base/collections.js";
import type { Forge, ForgeRequest } from "../../engine/destinations/forges/forge.js";
import { findForge, type FoundForge } from "../../engine/destinations/forges/forges.js";
import type { Context } from "../../engine/repo/context.js";
import type { Git } from "../../git/exec/git.js";
import { namedTarget } from "../../git/refs/branches.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { writingRef } from "../../git/refs/ref-writes.js";
import { isAncestor, resolveCommit, resolveRef } from "../../git/refs/refs.js";
import { fetchTips, refuseUnknownRemote, trackingRef } from "../../git/remote.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import { findArrivals } from "../measure/landed-commits.js";
import type { WorkRecord } from "../record.js";
import type { Overview } from "../targets/overview.js";
import { stackOf, teamRemote } from "../targets/tip.js";
import { proposalOf, saveAnswer, stateOf, type Answer, type Proposal, type Push } from "./proposals.js";

/** How long to wait for the network, in a command that can continue without it. */
export interface NetworkLimit {
  ms: number;
  /** Whether git may ask for a password or a passphrase. */
  mayPrompt: boolean;
}

/** Gives a context whose network calls stop at the time limit, and a `git` that obeys it. */
export function withNetworkLimit(context: Context, limit?: NetworkLimit): Context & { git: Git } {
  const limits = [context.signal ?? [], limit ? AbortSignal.timeout(limit.ms) : []].flat();
  const signal = AbortSignal.any(limits);
  const silent = limit?.mayPrompt === false ? { detached: true, env: { GIT_TERMINAL_PROMPT: "0" } } : {};
  return { ...context, signal, git: context.repository.git.with({ signal, ...silent }) };
}

type Online = ReturnType<typeof withNetworkLimit>;

/** Fetches branches, as `git fetch` would. Gives the commits of those that the remote has, by name. */
export async function fetchBranches(online: Online, remote: string, names: string[]): Promise<Map<string, string>> {
  const { repository, session, git } = online;
  refuseUnknownRemote(session.settings, remote);
  const wanted = unique(names);
  const before = await Promise.all(wanted.map((name) => resolveRef(repository, trackingRef(remote, name))));
  const refs = wanted.map((name) => namedTarget(name).ref);
  const tips = await fetchTips(git, remote, refs);
  const found = new Map<string, string>();
  for (const [at, name] of wanted.entries()) {
    const tip = tips.get(namedTarget(name).ref);
    if (tip === undefined) continue;
    found.set(name, tip);
    await noteFetched(online, trackingRef(remote, name), tip, before[at] ?? null);
  }
  return found;
}

/** Like `fetchBranches`, but if the remote cannot be reached, it warns and gives `undefined`. */
export async function fetchIfReachable(
  context: Context,
  limit: NetworkLimit,
  remote: string,
  names: string[],
): Promise<Map<string, string> | undefined> {
  try {
    return await fetchBranches(withNetworkLimit(context, limit), remote, names);
  } catch (error) {
    const { code, message } = toMfcError(error, context.signal);
    if (code === "INTERRUPTED" || code === "UNKNOWN_REMOTE") throw error;
    context.emit({ type: "warning", message: `mfc goes on with what it last fetched. ${message}` });
    return undefined;
  }
}

/** Moves a remote-tracking branch. If several commands do so at once, the first wins. */
export async function noteFetched(context: Context, ref: string, tip: string, before: string | null): Promise<void> {
  if (tip === before) return;
  const args = ["update-ref", "-m", "fetch: by mfc", ref, tip, before ?? ""];
  await writingRef(context.repository, ref, (git) => git.with({ detached: true }).attempt(args));
}

/**
 * Asks the forge about a request, and stores the answer on the disk and in `proposal`. If the request was merged, it
 * fetches the merge.
 */
export async function askForge(online: Online, forge: Forge, proposal: Proposal): Promise<ForgeRequest> {
  const request = await forge.read(required(proposal.number));
  const { state, base, checks, autoMerge } = request;
  const answer = { state, base, checks, autoMerge, askedAt: new Date().toISOString(), triedAt: Date.now() };
  proposal.answer = answer;
  try {
    if (state === "merged") proposal.answer = { ...answer, merged: await mergeOf(online, forge, proposal, request) };
  } finally {
    await saveAnswer(online.repository, proposal, proposal.answer);
  }
  return request;
}

async function mergeOf(
  online: Online,
  forge: Forge,
  { remote, pushes }: Proposal,
  { number, base, head: told, mergeCommit: commit }: ForgeRequest,
): Promise<Answer["merged"]> {
  const { git } = online.repository;
  await fetchBranches(online, remote, [base]);
  const ref = forge.headRef(number);
  const isHere = told !== undefined && (await resolveCommit(git, told)) !== null;
  const head = isHere ? told : (await fetchTips(online.git, remote, [ref])).get(ref);
  return commit === undefined || head === undefined ? undefined : mergeAt(git, pushes, commit, head);
}

/** Only what the request had when it was merged counts. Anything that was pushed to its branch later has not landed. */
async function mergeAt(git: Git, pushes: Push[], commit: string, head: string): Promise<Answer["merged"]> {
  const brings = [...(await graphLacking(git, [commit], head)).keys()];
  for (const push of pushes) if (await isAncestor(git, push.commit, head)) brings.push(push.commit, ...push.sources);
  return { commit, brings: unique(brings) };
}

/** If mfc has no number for the request, because a person opened it, looks for its merge among the fetched commits. */
export async function lookForMerge(context: Context, proposal: Proposal): Promise<void> {
  const { repository } = context;
  const { remote, branch, base, pushes, pushed = null, number, answer } = proposal;
  if (number !== undefined || answer?.merged || pushed === null) return;
  const tip = await resolveRef(repository, trackingRef(remote, base));
  const head = (await resolveRef(repository, trackingRef(remote, branch))) ?? pushed;
  const compared = `${head} ${tip}`;
  if (tip === null || answer?.compared === compared) return;
  const graph = await graphLacking(repository.git, [tip], head);
  const arrivals = graph.size === 0 ? [] : await findArrivals(context, graph, { head, tip });
  const isThere = await isAncestor(repository.git, head, tip);
  const commit = isThere ? head : arrivals.find(({ brought }) => brought.has(head))?.commit;
  const merged = commit === undefined ? undefined : await mergeAt(repository.git, pushes, commit, head);
  proposal.answer = { state: merged ? "merged" : "pushed", base, triedAt: Date.now(), compared, merged };
  await saveAnswer(repository, proposal, proposal.answer).catch(() => {});
}

export const NO_ANSWER = "The forge did not answer in time.";

/** Asks the forge about each request that may have changed. A failure is stored as that request's `problem`. */
export async function askAbout(context: Context, proposals: Proposal[], limit: NetworkLimit): Promise<void> {
  for (const proposal of proposals) await lookForMerge(context, proposal);
  const online = withNetworkLimit(context, limit);
  const forges = new Map<string, Promise<FoundForge>>();
  const open = proposals.filter(({ number, answer }) => number !== undefined && !answer?.merged);
  await pLimit(8).map(open, async (proposal) => {
    const { remote, forge: name } = proposal;
    try {
      const { forge, lacks } = await getOrCreate(forges, `${remote} ${name}`, () => findForge(online, remote, name));
      if (!forge) throw new MfcError("FORGE_REFUSED", lacks ?? "");
      await askForge(online, forge, proposal);
    } catch (error) {
      context.signal?.throwIfAborted();
      const problem = online.signal?.aborted ? NO_ANSWER : toMfcError(error).message;
      proposal.answer = {
        state: stateOf(proposal),
        base: proposal.base,
        ...proposal.answer,
        problem,
        triedAt: Date.now(),
      };
      // A user who may only read the repository still gets the answer.
      await saveAnswer(context.repository, proposal, proposal.answer).catch(() => {});
    }
  });
}

/** The branches to fetch for these records: their targets, and the branches of their requests. */
export function branchesOf({ proposals }: Overview, records: WorkRecord[]): string[] {
  return records.flatMap((record) => [record.target ?? [], proposalOf(proposals, record)?.branch ?? []].flat());
}

export function latestProposals({ records, proposals }: Overview): Proposal[] {
  return records.flatMap((record) => proposalOf(proposals, record) ?? []);
}

/** For the network calls that come before a command does its own work. */
export const BEFORE_WORK: NetworkLimit = { ms: 60_000, mayPrompt: true };

/**
 * If work goes through a remote, fetches `targets` and asks about the requests of `records`, before `start` or `sync`.
 * Gives whether it has fetched. A remote that cannot be reached is only a warning.
 */
export async function fetchFirst(
  context: Context,
  overview: Overview,
  { records, targets }: { records: WorkRecord[]; targets: string[] },
): Promise<boolean> {
  const all = unique(records.flatMap((record) => stackOf(overview, record)));
  const remotes = unique([undefined, ...all].flatMap((record) => teamRemote(overview, record) ?? []));
  const wanted = [...targets, ...branchesOf(overview, all)];
  for (const remote of remotes) if (!(await fetchIfReachable(context, BEFORE_WORK, remote, wanted))) return false;
  const proposals = all.flatMap((record) => proposalOf(overview.proposals, record) ?? []);
  await askAbout(context, proposals, BEFORE_WORK);
  for (const message of unique(proposals.flatMap(({ answer }) => answer?.problem ?? [])))
    context.emit({ type: "warning", message });
  return remotes.length > 0;
}
