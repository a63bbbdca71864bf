import path from "node:path";
import pLimit from "p-limit";
import { tipOf } from "../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { readIndex } from "../git/checkout/index-file.js";
import { emptyTree, patchOf } from "../git/objects/diff.js";
import { currentBranch, mergeBase } from "../git/refs/refs.js";
import { allCheckouts, branchTarget } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import type { StatusOptions } from "../model/options.js";
import type { StatusResult, WorktreeStatus } from "../model/worktrees.js";
import { withTargetRules } from "./land.js";
import { sourceIn, usualTarget } from "./source.js";
import { commitsOf, mergeWork, takeWork } from "./take.js";

/** What each worktree would land. Takes no lock, and writes nothing to the repository. */
export async function readWorktrees(
  bare: Context,
  { branch, diffOf }: StatusOptions,
): Promise<Omit<StatusResult, "queue">> {
  const target = await usualTarget(bare, branch);
  return withTargetRules(bare, target, undefined, undefined, async (there, config) => {
    const { session, repository } = there;
    const tip = await tipOf(there, target);
    const env = {
      GIT_OBJECT_DIRECTORY: session.scratch(),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(repository.commonDir, "objects")),
    };
    const context = { ...there, config, repository: { ...repository, git: repository.git.with({ env }) } };
    const checkouts = allCheckouts(repository, session.settings).filter(({ root }) => (diffOf ?? root) === root);
    const found = await pLimit(4).map(checkouts, async (checkout) => {
      const ref = await currentBranch(repository, checkout.gitDir);
      if (ref === target.ref) return [];
      return statusOf(context, { ...checkout, git: checkout.git.with({ env }) }, ref, tip, diffOf !== undefined);
    });
    return { target: target.name, worktrees: found.flat() };
  });
}

async function statusOf(
  context: ConfiguredContext,
  checkout: Checkout,
  ref: string | null,
  tip: string | null,
  withDiff: boolean,
): Promise<WorktreeStatus> {
  const { repository, session } = context;
  const status: WorktreeStatus = {
    path: checkout.root,
    branch: ref && branchTarget(ref).name,
    ahead: 0,
    uncommitted: [],
    conflicts: [],
  };
  try {
    const source = { ...(await sourceIn(context, checkout)), checkout };
    const work = await takeWork(context, source, tip);
    status.uncommitted = work.paths;
    status.ahead = (await commitsOf(repository.git, work, tip)).length;
    if (status.ahead === 0 && work.paths.length === 0) return status;
    const { tree, conflicts = [] } = await mergeWork({ session, git: repository.git }, source, work, tip);
    if (!withDiff) return { ...status, conflicts };
    const from = tree || tip === null ? tip : await mergeBase(repository.git, tip, work.snapshot);
    return { ...status, conflicts, diff: await patchOf(repository, from ?? emptyTree(repository), tree ?? work.tree) };
  } catch (error) {
    if (!(error instanceof MfcError) || context.signal?.aborted) throw error;
    const unmerged = [...(await readIndex(checkout.git))].filter(([, entry]) => entry.unmerged).map(([file]) => file);
    return { ...status, conflicts: unmerged, problem: error.message };
  }
}
