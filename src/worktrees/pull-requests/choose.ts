// Decides whether a landing goes to a pull request, and asks the remote and the forge before the work is taken.

import { listSome } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import { findForge, type FoundForge } from "../../engine/destinations/forges/forges.js";
import { USUAL_REMOTE } from "../../engine/destinations/remote-branch.js";
import type { Context } from "../../engine/repo/context.js";
import { trackingRef } from "../../git/remote.js";
import { MfcError } from "../../model/errors/errors.js";
import { requestName } from "../../model/team/pull-requests.js";
import type { LandWorkOptions } from "../../model/work-options.js";
import { newId } from "../../store/ids.js";
import type { Source } from "../source.js";
import { readOverview, type Overview } from "../targets/overview.js";
import { routeOf, type Route, type RouteOptions } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { stackOf } from "../targets/tip.js";
import { isUnderWay, proposalOf, stateOf, type Proposal } from "./proposals.js";
import {
  askAbout,
  askForge,
  BEFORE_WORK,
  branchesOf,
  fetchBranches,
  fetchIfReachable,
  lookForMerge,
  withNetworkLimit,
} from "./refresh.js";

/** What a landing needs to know to reach its pull request. */
export interface Proposing extends FoundForge {
  /** A new proposal is not saved yet. */
  proposal: Proposal;
  /** The commit that the source had last pushed when these facts were read. */
  lastPushed: string | undefined;
  /** The remote's name for the target, and its commit. */
  base: string;
  tip: string;
  /** The commit of the request's branch on the remote, or `null` if the remote lacks that branch. */
  head: string | null;
  autoMerge: boolean;
}

/**
 * Chooses a landing's route. The options decide first, then the source's open request, and then the target's .mfcrc.
 */
export async function chooseWay(
  context: Context,
  overview: Overview,
  source: Source,
  options: LandWorkOptions & RouteOptions,
): Promise<{ route: Route; proposing?: Proposing }> {
  const { branch, isNamed, dryRun } = options;
  const asked = askedFor(options);
  const routeIn = (view: Overview, proposes: boolean | undefined): Promise<Route> =>
    routeOf(context, view, source, { branch, isNamed, proposes });
  const first = await routeIn(overview, asked);
  if (asked === false) return { route: first };
  const { land = {} } = (await underRules(context, first.target, source)).config;
  const latest = proposalOf(overview.proposals, first.record);
  const isOpen = latest !== undefined && stateOf(latest) !== "merged";
  if (!asked && !isOpen && land.via !== "pr")
    return { route: overview.land?.via === "pr" ? await routeIn(overview, false) : first };

  try {
    const guess = asked ? first : await routeIn(overview, true);
    const remote = isOpen ? latest.remote : (land.remote ?? USUAL_REMOTE);
    const record = guess.record;
    if (!record || guess.isOwn || guess.isLongLived) throw noBranch(source, guess);
    const name = source.branch ?? `${source.name.replace(/[^\w-]+/g, "-").replace(/^-+/, "")}-${record.id.slice(-6)}`;
    const stack = stackOf(overview, record);
    const wanted = [guess.target.name, name, ...branchesOf(overview, stack)];
    const tips = dryRun
      ? await fetchOrRecall(context, overview, remote, wanted)
      : await fetchBranches(withNetworkLimit(context), remote, wanted);
    const found = dryRun ? {} : await findForge(context, remote, land.forge ?? latest?.forge);
    const unsent = overview.proposals.findLast(
      (one) => one.record === record.id && (one.pushed ?? one.number) === undefined,
    );
    const fresh = {
      ...(unsent ?? { id: newId(), record: record.id, pushes: [], triedAt: 0 }),
      remote,
      branch: name,
      base: "",
    };
    if (latest) await lookForMerge(context, latest);
    const { proposal, basedOn } = await stillOpen(context, found, isOpen && !latest.answer?.merged ? latest : fresh, {
      fresh,
      again: options.again,
    });
    const parents = stack.slice(1).flatMap((one) => proposalOf(overview.proposals, one) ?? []);
    await askAbout(
      context,
      parents.filter(({ number }) => !dryRun || number === undefined),
      BEFORE_WORK,
    );

    // The forge's answers may have changed the target, since a stacked branch follows a parent that was merged.
    const route = await routeIn(await readOverview(context), true);
    const parent = route.overview.records.find((one) => one.branch === route.target.name);
    const above = proposalOf(route.overview.proposals, parent);
    const base = above && isUnderWay(above) ? above.branch : route.target.name;
    // If the forge said that a request was merged, its base has been fetched too.
    const tip = route.overview.remote.get(trackingRef(remote, base));
    if (tip === undefined || (wanted.includes(base) && !tips.has(base))) throw noBase(source, route, remote);
    // If someone has chosen another base on the forge, that base must not silently get this target's commits.
    const isExpected = [undefined, base, proposal.base, ...(route.destination?.parents ?? [])].includes(basedOn);
    if (!isExpected && branch === undefined) {
      const message = `Pull request #${proposal.number} is based on ${basedOn}, but ${source.name} is to land on ${base}.`;
      throw new MfcError("AMBIGUOUS_TARGET", message, { hint: "Name the right one of the two with --branch." });
    }
    const autoMerge = options.autoMerge ?? land.autoMerge ?? false;
    return {
      route,
      proposing: {
        ...found,
        proposal,
        lastPushed: latest?.pushed,
        base,
        tip,
        head: tips.get(proposal.branch) ?? null,
        autoMerge,
      },
    };
  } catch (error) {
    // The hooks check each turn's work with a dry run, which must not fail merely because the work has nowhere to go
    // yet.
    const isNowhere = error instanceof MfcError && ["USAGE", "UNKNOWN_BRANCH"].includes(error.code);
    if (!dryRun || asked || !isNowhere) throw error;
    return { route: await routeIn(overview, false) };
  }
}

function askedFor({ pr, autoMerge, push, local }: LandWorkOptions): boolean | undefined {
  const given = [
    (pr || autoMerge) && (pr ? "--pr" : "--auto-merge"),
    push !== undefined && "--push",
    local && "--local",
  ];
  const ways = given.filter((flag) => typeof flag === "string");
  if (ways.length > 1)
    throw new MfcError("USAGE", `${ways.join(" and ")} name different ways to land.`, { hint: "Give one of them." });
  return pr || autoMerge ? true : ways.length > 0 || pr === false ? false : undefined;
}

/** A dry run may be offline, and then uses the commits that were last fetched. */
async function fetchOrRecall(
  context: Context,
  overview: Overview,
  remote: string,
  wanted: string[],
): Promise<Map<string, string>> {
  const fetched = await fetchIfReachable(context, { ms: 20_000, mayPrompt: true }, remote, wanted);
  const known = wanted.map((name) => [name, overview.remote.get(trackingRef(remote, name))] as const);
  return fetched ?? new Map(known.flatMap(([name, tip]) => (tip === undefined ? [] : [[name, tip]])));
}

/**
 * Gives the proposal that the work joins: `known` if its request is still open, and otherwise `fresh`. It always asks
 * the forge, so that a missing login is noticed before anything is checked or pushed.
 */
async function stillOpen(
  context: Context,
  { forge, lacks, name }: FoundForge,
  known: Proposal,
  { fresh, again }: { fresh: Proposal; again: boolean | undefined },
): Promise<{ proposal: Proposal; basedOn?: string }> {
  if (!forge) {
    if (lacks !== undefined && known.number !== undefined)
      context.emit({
        type: "warning",
        message: `mfc cannot see whether ${requestName(known)} is still open. ${lacks}`,
      });
    return { proposal: known };
  }
  if (known.number !== undefined) {
    const { state, url, base } = await askForge(withNetworkLimit(context), forge, known);
    if (state === "open") return { proposal: known, basedOn: base };
    if (state === "closed" && !again) {
      throw new MfcError("REQUEST_CLOSED", `Pull request #${known.number} was closed without being merged: ${url}`, {
        hint: "Reopen it there, and land again. To open a new one instead, add --again.",
      });
    }
  }
  const proposal = known.number === undefined ? known : fresh;
  const number = await forge.findOpen(proposal.branch);
  const basedOn = number === undefined ? undefined : (await forge.read(number)).base;
  return { proposal: { ...proposal, forge: name, number, url: undefined }, basedOn };
}

function noBranch(source: Source, { record, isOwn }: Route): MfcError {
  if (!isOwn && !record) {
    return new MfcError("USAGE", `A pull request needs a branch, and ${source.name} is only a commit.`, {
      hint: `Make one with \`${shellWords(["git", "branch", "NAME", source.name])}\`, and land that.`,
    });
  }
  const what = source.branch === undefined ? "HEAD is detached" : `${source.name} is a branch that work lands on`;
  return new MfcError("USAGE", `A pull request needs a branch of its own, but ${what}.`, {
    hint: "Run `git switch -c NAME` there, and land again. To commit on this machine only, add --local.",
  });
}

function noBase(source: Source, { target, overview }: Route, remote: string): MfcError {
  const isParent = overview.records.some(({ branch }) => branch === target.name);
  const others = [...overview.local.keys()].filter((name) => overview.remote.has(trackingRef(remote, name)));
  const first = isParent
    ? shellWords(["git", "mfc", "land", target.name, "--pr"])
    : shellWords(["git", "push", remote, target.name]);
  return new MfcError("UNKNOWN_BRANCH", `${source.name} is to land on ${target.name}, which ${remote} does not have.`, {
    hint: `Run \`${first}\` first, or land on your own ${target.name} with --local, or name another with --branch: ${listSome(others)}.`,
  });
}
