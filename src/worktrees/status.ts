import path from "node:path";
import pLimit from "p-limit";
import { tipOf } from "../engine/repo/commits.js";
import type { Context } from "../engine/repo/context.js";
import { readIndex } from "../git/checkout/index-file.js";
import { Git } from "../git/exec/git.js";
import { patchOf } from "../git/objects/diff.js";
import { currentBranch } from "../git/refs/refs.js";
import { allCheckouts, branchTarget, chooseTarget, readTarget, refuseOperationInProgress } from "../git/refs/target.js";
import { seenFrom, type Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import type { StatusOptions } from "../model/work-options.js";
import type { StatusResult, WorktreeStatus } from "../model/worktrees.js";
import { sourceIn } from "./source.js";
import { takeWork } from "./take.js";
import { readOverview, type Overview } from "./targets/overview.js";
import { routeOf, usualTarget } from "./targets/route.js";
import { underRules } from "./targets/rules.js";
import { preview } from "./unlanded.js";

/** What each worktree would land, and where. Takes no lock, and writes nothing to the repository. */
export async function readWorktrees(
  bare: Context,
  { branch, diffOf }: StatusOptions,
): Promise<Omit<StatusResult, "queue">> {
  const { session, repository } = bare;
  const overview = await readOverview(bare);
  const env = {
    GIT_OBJECT_DIRECTORY: session.scratch(),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(repository.commonDir, "objects")),
  };
  const unwriting = <Place extends { git: Git }>(place: Place): Place => ({ ...place, git: place.git.with({ env }) });
  const target = await usualTarget(bare, overview, branch).catch(async (error: unknown) => {
    if (branch !== undefined) throw error;
    return chooseTarget(repository, overview.defaultName);
  });
  const checkouts = allCheckouts(repository, session.settings).filter(({ root }) => (diffOf ?? root) === root);
  const found = await pLimit(4).map(checkouts, (checkout) => {
    const context = { ...bare, repository: unwriting(seenFrom(repository, checkout)) };
    return statusOf(context, overview, unwriting(checkout), { branch, diffOf });
  });
  return { target: target.name, worktrees: found.flatMap((status) => status ?? []) };
}

/** Gives `undefined` for the checkout of a target. */
async function statusOf(
  context: Context,
  overview: Overview,
  checkout: Checkout,
  { branch, diffOf }: StatusOptions,
): Promise<WorktreeStatus | undefined> {
  const { repository, session } = context;
  const ref = await currentBranch(repository, checkout.gitDir);
  const status: WorktreeStatus = {
    path: checkout.root,
    branch: ref && branchTarget(ref).name,
    ahead: 0,
    uncommitted: [],
    conflicts: [],
  };
  try {
    const source = await sourceIn(context, checkout, readTarget);
    const route = await routeOf(context, overview, source, { branch });
    if (route.isOwn) return undefined;
    status.target = route.target.name;
    await refuseOperationInProgress(checkout, session.settings);
    const taken = await takeWork(await underRules(context, route.target), source, route);
    status.uncommitted = taken.work.paths;
    const { commits, merge, sides } = await preview(context, taken, await tipOf(context, route.target));
    if (commits.length === 0 && status.uncommitted.length === 0) return status;
    const diff = diffOf === undefined ? {} : { diff: await patchOf(repository, ...(await sides())) };
    return { ...status, ahead: commits.length, conflicts: merge.conflicts ?? [], ...diff };
  } catch (error) {
    if (!(error instanceof MfcError) || context.signal?.aborted) throw error;
    const unmerged = [...(await readIndex(checkout.git))].filter(([, entry]) => entry.unmerged).map(([file]) => file);
    return { ...status, conflicts: unmerged, problem: error.message };
  }
}
