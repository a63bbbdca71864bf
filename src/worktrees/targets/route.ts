// The one rule for where a source's work lands.

import { listSome } from "../../base/collections.js";
import { isWithin } from "../../base/paths.js";
import type { Context } from "../../engine/repo/context.js";
import { namedTarget } from "../../git/refs/branches.js";
import { chooseTarget, isDetached, readTarget, type Target } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import { proposalOf, stateOf } from "../pull-requests/proposals.js";
import { recordOfBranch, saveIfNew, saveRecord, type WorkRecord } from "../record.js";
import { sourceIn, type Source } from "../source.js";
import { destinationOf, parentLink, recordOf, type Destination } from "./lineage.js";
import { isLasting, isLongLived, type Overview } from "./overview.js";
import { stackOf } from "./tip.js";

/** Where a source's work lands, with what is known about the source's origin. */
export interface Route {
  target: Target;
  /** Whether the source is the target's own checkout. */
  isOwn: boolean;
  /** Absent for a commit, and for the target's own checkout. */
  record: WorkRecord | undefined;
  /** Whether the source is a branch that others land on. All its commits then count as its own, and it is not moved. */
  isLongLived: boolean;
  /** Present if the target is the one that the record leads to. */
  destination: Destination | undefined;
  overview: Overview;
}

export interface RouteOptions {
  branch?: string;
  /** Whether the user named the source from another checkout. */
  isNamed?: boolean;
  /**
   * Whether the work goes to a pull request. A branch in the main checkout is then a source too. The default is
   * `usuallyProposes`.
   */
  proposes?: boolean | undefined;
}

export async function routeOf(
  context: Context,
  overview: Overview,
  source: Source,
  { branch, isNamed, proposes = usuallyProposes(overview, source) }: RouteOptions,
): Promise<Route> {
  const { repository } = context;
  const lasts = source.branch !== undefined && (proposes ? isLasting : isLongLived)(overview, source.branch);
  const isAtHome = !isNamed && (lasts || (!source.isLinked && !(proposes && source.branch !== undefined)));
  const asked = branch ?? (isAtHome && !source.isLinked ? overview.configured : undefined);
  let target = asked === undefined ? (isAtHome ? source.target : undefined) : await chooseTarget(repository, asked);
  const isOwn = (one: Target): boolean =>
    one.ref === source.target.ref && (!isDetached(one) || source.checkout?.gitDir === repository.gitDir);
  const own = { isOwn: true, record: undefined, isLongLived: lasts, destination: undefined, overview };
  if (target && isOwn(target)) return { ...own, target };

  const record = source.key === undefined ? undefined : await recordOf(context, overview, source);
  const destination = record && (await destinationOf(context, overview, record));
  if (!target) {
    const recorded = record?.isChosen && !lasts ? destination?.target : undefined;
    const name =
      recorded ??
      overview.configured ??
      (isNamed ? undefined : (destination?.target ?? soleOther(overview, source, record)));
    if (name !== undefined) target = existing(overview, source, name);
    else if (isNamed) target = await chooseTarget(repository, undefined);
    else throw noTarget(overview, source, record);
    if (isOwn(target)) return { ...own, target };
    if (isNamed && recorded === undefined) await refuseBackwards(context, overview, source, target);
  }
  return {
    ...own,
    target,
    isOwn: false,
    record,
    destination: destination?.target === target.name ? destination : undefined,
  };
}

function usuallyProposes({ land, records, proposals }: Overview, { branch, reflog }: Source): boolean {
  if (land?.via === "pr" || branch === undefined || proposals.length === 0) return land?.via === "pr";
  const proposal = proposalOf(proposals, recordOfBranch(records, branch, reflog));
  return proposal !== undefined && stateOf(proposal) !== "merged";
}

/** The route that `land` would take in that checkout. */
export async function routeIn(
  context: Context,
  overview: Overview,
  checkout: Checkout,
  options: RouteOptions = {},
): Promise<Route> {
  return routeOf(context, overview, await sourceIn(context, checkout, readTarget), options);
}

/** The branch that work from this checkout lands on. `start` begins from it, and `status` reports on it. */
export async function usualTarget(context: Context, overview: Overview, branch: string | undefined): Promise<Target> {
  const { repository } = context;
  const { checkout } = repository;
  const { target } =
    branch === undefined && checkout && !isWithin(checkout.gitDir, repository.stateDir)
      ? await routeIn(context, overview, checkout, { proposes: false })
      : { target: await chooseTarget(repository, branch ?? overview.configured) };
  return isDetached(target) && overview.defaultName !== undefined ? namedTarget(overview.defaultName) : target;
}

function soleOther({ local }: Overview, source: Source, record: WorkRecord | undefined): string | undefined {
  const others = [...local.keys()].filter((name) => name !== source.branch);
  return others.length === 1 && !record?.choices ? others[0] : undefined;
}

function existing({ local }: Overview, source: Source, name: string): Target {
  if (local.has(name)) return namedTarget(name);
  throw new MfcError("UNKNOWN_BRANCH", `${source.name} is to land on ${name}, but there is no such branch here.`, {
    hint: `Create it, or name another with --branch: ${listSome([...local.keys()].filter((one) => one !== source.branch))}.`,
  });
}

function noTarget({ local }: Overview, source: Source, record: WorkRecord | undefined): MfcError {
  const choices = record?.choices ?? [...local.keys()].filter((name) => name !== source.branch);
  return new MfcError("AMBIGUOUS_TARGET", `Nothing says which branch ${source.name} is to land on.`, {
    hint: `Name it once with --branch: ${listSome(choices)}.`,
  });
}

/** `land main` in a worktree far more often means "land on main" than "land main here". */
async function refuseBackwards(context: Context, overview: Overview, source: Source, target: Target): Promise<void> {
  const { checkout } = context.repository;
  const here = checkout && (await routeIn(context, overview, checkout).catch(() => undefined));
  if (source.branch === undefined || (source.branch !== overview.defaultName && here?.target.ref !== source.target.ref))
    return;
  const hint = `To land this worktree on ${source.name}, name no source. If you mean it, add --branch ${target.name}.`;
  throw new MfcError("USAGE", `That would land ${source.name} on ${target.name}.`, { hint });
}

/** Saves the record and those of its parents, if they were inferred and are not saved yet. */
export async function rememberRoute({ repository }: Context, overview: Overview, record: WorkRecord): Promise<void> {
  for (const one of stackOf(overview, record)) if (one.savedAt === undefined) await saveIfNew(repository, one);
}

/** Records that a line of work now lands on `target`, and is measured from `forkPoint`. */
export async function recordTarget(
  context: Context,
  overview: Overview,
  record: WorkRecord,
  target: Target,
  forkPoint: string | undefined,
): Promise<void> {
  const isBranch = !isDetached(target);
  const parent =
    isBranch && forkPoint !== undefined ? await parentLink(context, overview, target.name, forkPoint) : undefined;
  const next = {
    ...record,
    target: isBranch ? target.name : undefined,
    isChosen: isBranch,
    choices: undefined,
    forkPoint,
    forkWasOnTarget: true,
    parent,
  };
  await saveRecord(context.repository, next);
  await rememberRoute(context, overview, next);
}
