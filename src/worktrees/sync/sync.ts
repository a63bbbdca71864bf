import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import { recoverBeforeWriting } from "../../engine/recovery/recover.js";
import type { Context } from "../../engine/repo/context.js";
import { refuseInsideLanding } from "../../engine/repo/lock.js";
import { readTarget } from "../../git/refs/target.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { SyncOptions } from "../../model/work-options.js";
import type { SyncedWorktree, SyncResult } from "../../model/worktrees.js";
import { readHistory, sessionsInTurn } from "../../store/worktree-history.js";
import { matching, namedCheckouts, type NamedCheckout } from "../names.js";
import { followParent } from "../pull-requests/open-request.js";
import { fetchFirst } from "../pull-requests/refresh.js";
import { sourceIn } from "../source.js";
import { readOverview, type Overview } from "../targets/overview.js";
import { routeOf, type Route } from "../targets/route.js";
import { teamRemote } from "../targets/tip.js";
import { targetOf } from "../unlanded.js";
import { syncWorktree } from "./sync-worktree.js";

/** Syncs the named worktrees, or else this one. With `all`, it syncs every worktree where that is safe. */
export async function syncWorktrees(context: Context, names: string[], options: SyncOptions): Promise<SyncResult> {
  const { all = false, ifIdle = false, branch } = options;
  const { stateDir, commonDir, checkout: here } = context.repository;
  if (all && (names.length > 0 || branch !== undefined))
    throw new MfcError("USAGE", "--all takes no names and no --branch.", { hint: "Give one or the other." });
  refuseInsideLanding(context);
  await recoverBeforeWriting(context);
  const places = (await namedCheckouts(context)).map((one) => ({
    ...one,
    path: one.checkout.root,
    name: one.branch ?? path.basename(one.checkout.root),
  }));
  const find = (name: string): (typeof places)[number] => {
    const [found, ...more] =
      name === "." ? places.filter((one) => one.path === here?.root) : matching(context, name, places);
    if (found && more.length === 0) return found;
    const message = found
      ? `Several worktrees are named ${name}.`
      : `There is no worktree ${name === "." ? "here" : name}.`;
    const choices = found ? [found, ...more].map((one) => one.path) : places.map((one) => one.name);
    throw new MfcError("UNKNOWN_SOURCE", message, { hint: `Name one of these: ${listSome(choices, 20)}.` });
  };

  const chosen = [];
  for (const place of all ? places : unique((names.length > 0 ? names : ["."]).map(find)))
    if (!all || !(place.checkout.gitDir === commonDir || (await isTarget(context, place)))) chosen.push(place);
  // With `ifIdle`, this runs at each of an agent's prompts, which must not wait for the network.
  if (!ifIdle) await fetchFor(context, chosen, branch);

  const worktrees: SyncedWorktree[] = [];
  for (const place of chosen) {
    const { checkout } = place;
    const isCareful = all || ifIdle;
    const objection = (): string | undefined =>
      isCareful && sessionsInTurn(readHistory(stateDir, checkout.gitDir)).length > 0
        ? "An agent is at work there."
        : undefined;
    worktrees.push(await syncWorktree(context, place, { branch, marks: !isCareful, ifIdle, objection }));
  }
  return { worktrees };
}

function isTarget(context: Context, { checkout, branch }: NamedCheckout): Promise<boolean> {
  // If the target cannot be found, the worktree's own sync reports why.
  return targetOf(context, checkout).then(
    ({ name }) => name === branch,
    () => false,
  );
}

/**
 * If work goes through a remote, fetches the targets and the requests, and moves each request whose parent was merged.
 */
async function fetchFor(context: Context, places: NamedCheckout[], branch: string | undefined): Promise<void> {
  const routesIn = async (overview: Overview): Promise<Route[]> => {
    const routes = [];
    // If a worktree has no route, its own sync reports why.
    for (const { checkout } of places) {
      const source = await sourceIn(context, checkout, readTarget).catch(() => undefined);
      routes.push(source && (await routeOf(context, overview, source, { branch }).catch(() => undefined)));
    }
    return routes.filter((route) => route !== undefined);
  };
  const overview = await readOverview(context);
  if (overview.proposals.length === 0 && teamRemote(overview, undefined) === undefined) return;
  const routes = await routesIn(overview);
  const wanted = {
    records: routes.flatMap(({ record }) => record ?? []),
    targets: routes.map(({ target }) => target.name),
  };
  if (!(await fetchFirst(context, overview, wanted))) return;
  for (const route of await routesIn(await readOverview(context))) {
    await followParent(context, route).catch((error: unknown) => {
      const { message } = toMfcError(error, context.signal);
      context.emit({ type: "warning", message: `A pull request is not based on ${route.target.name} yet. ${message}` });
    });
  }
}
