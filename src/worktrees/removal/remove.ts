import path from "node:path";
import { getOrCreate, listSome, required, unique } from "../../base/collections.js";
import { recoverBeforeWriting } from "../../engine/recovery/recover.js";
import {
  configure,
  mainCheckout,
  withContext,
  type ConfiguredContext,
  type Context,
} from "../../engine/repo/context.js";
import { refuseInsideLanding } from "../../engine/repo/lock.js";
import { currentBranch } from "../../git/refs/refs.js";
import { readIdleTarget, readTarget } from "../../git/refs/target.js";
import { seenFrom, type Checkout } from "../../git/repository.js";
import type { Problem } from "../../model/errors/error-report.js";
import { MfcError, refuseIfAny, toMfcError } from "../../model/errors/errors.js";
import type { RemoveOptions } from "../../model/work-options.js";
import type { RemoveResult } from "../../model/worktrees.js";
import { SNAPSHOT_DAYS } from "../../store/snapshot-store.js";
import { matching, namedCheckouts, type NamedCheckout } from "../names.js";
import { askAbout, BEFORE_WORK, latestProposals } from "../pull-requests/refresh.js";
import { pruneRecords } from "../record.js";
import { sourceIn, type Source } from "../source.js";
import { statusOf } from "../status/state.js";
import { readWorktrees } from "../status/status.js";
import { summariseWork } from "../status/summary.js";
import { destinationOf, recordOf } from "../targets/lineage.js";
import { isLongLived, readOverview, type Overview } from "../targets/overview.js";
import { rememberRoute } from "../targets/route.js";
import { assertRemovable, saveAndRemove } from "./remove-source.js";

/** Removes worktrees with their branches. If any of the named ones cannot be removed, none is. */
export async function removeWorktrees(
  bare: Context,
  names: string[],
  { landed, force }: RemoveOptions,
): Promise<RemoveResult> {
  if ((names.length === 0) === !landed || (landed && force)) {
    throw new MfcError("USAGE", "Name the worktrees to remove, or give --landed alone.", {
      hint: "`git mfc status` lists them.",
    });
  }
  refuseInsideLanding(bare);
  await recoverBeforeWriting(bare);
  const all = await namedCheckouts(bare);
  // A request may have been merged since mfc last asked.
  if (!force) await askAbout(bare, latestProposals(await readOverview(bare)), BEFORE_WORK);
  const chosen = landed ? await landedAmong(bare, all) : unique(names.map((name) => findNamed(bare, all, name)));
  // The folder that mfc runs in may be among them, so run from one that stays.
  const lasting = mainCheckout(bare) ?? all.find((one) => !chosen.includes(one))?.checkout;
  const { commonDir, git } = bare.repository;
  const repository = lasting
    ? seenFrom(bare.repository, lasting)
    : { ...bare.repository, checkout: null, gitDir: commonDir, git: git.at({ cwd: commonDir, gitDir: commonDir }) };
  return withContext({ ...bare, repository }, bare.signal, async (opened) => {
    const context = await configure(opened);
    const overview = await readOverview(context);
    const result: RemoveResult = { removed: [], left: [] };
    const problems: Problem[] = [];
    const ready: [name: string, source: Source][] = [];
    const childrenOf = await childrenByTarget(context, overview);
    // A parent may be removed together with its children. With --landed, a child may turn out to stay.
    const going = landed ? [] : chosen.flatMap(({ branch }) => branch ?? []);
    for (const { checkout, branch } of chosen) {
      const name = branch ?? path.basename(checkout.root);
      try {
        const children = (childrenOf.get(name) ?? []).filter((child) => !going.includes(child));
        ready.push([name, await removable(context, overview, checkout, { children, force })]);
      } catch (thrown) {
        const { code, message, hint } = toMfcError(thrown, context.signal);
        if (code === "INTERRUPTED" || code === "INTERNAL") throw thrown;
        problems.push({ code, message: `${name} was not removed. ${message}`, hint });
        result.left.push({ name, path: checkout.root, reason: message });
      }
    }
    if (!landed) refuseIfAny(problems);
    for (const [name, source] of ready) {
      context.signal?.throwIfAborted();
      const { snapshot, kept } = await saveAndRemove(context, source);
      result.removed.push({ name, path: required(source.checkout?.root), snapshot: required(snapshot), kept });
    }
    await pruneRecords(context);
    return result;
  });
}

function findNamed(context: Context, all: NamedCheckout[], name: string): NamedCheckout {
  const places = all.map((named) => ({ named, branch: named.branch, path: named.checkout.root }));
  const [found, ...more] = matching(context, name, places);
  if (found && more.length === 0) return found.named;
  if (found)
    throw new MfcError("USAGE", `Several worktrees are named ${name}.`, { hint: "Give the whole path of one." });
  throw new MfcError("UNKNOWN_SOURCE", `There is no worktree named ${name}.`, {
    hint: "`git mfc status` lists them. If its folder was deleted, run `git worktree prune`; `git branch -d` removes a branch.",
  });
}

async function landedAmong(context: Context, all: NamedCheckout[]): Promise<NamedCheckout[]> {
  const { worktrees } = await readWorktrees(context, { offline: true });
  const roots = new Set(worktrees.filter(({ state }) => state === "landed").map((one) => one.path));
  return all.filter(({ checkout }) => roots.has(checkout.root));
}

/** For each branch, the lines of work that are to land on it. */
async function childrenByTarget(context: Context, overview: Overview): Promise<Map<string, string[]>> {
  // A worktree that has no record yet may have been made from another worktree's branch.
  const records = [];
  for (const { checkout } of await namedCheckouts(context)) {
    if (checkout.gitDir === context.repository.commonDir) continue;
    records.push(await recordOf(context, overview, await sourceIn(context, checkout, readTarget)));
  }
  const idle = overview.records.filter(
    ({ branch }) => branch !== undefined && overview.local.has(branch) && !overview.inWorktrees.has(branch),
  );
  const children = new Map<string, string[]>();
  for (const record of [...records, ...idle]) {
    const { target } = await destinationOf(context, overview, record);
    if (target !== undefined) getOrCreate(children, target, () => []).push(record.branch ?? "a detached worktree");
    // Once the parent's branch is gone, only the records lead a child to its target.
    await rememberRoute(context, overview, record);
  }
  return children;
}

async function removable(
  context: ConfiguredContext,
  overview: Overview,
  checkout: Checkout,
  { children, force }: { children: string[]; force: boolean | undefined },
): Promise<Source> {
  const { repository } = context;
  // --force may discard a merge in progress, but not a rebase or a bisect, whose commits no snapshot would have.
  const isOnBranch = (await currentBranch(repository, checkout.gitDir)) !== null;
  const source = await sourceIn(context, checkout, force && isOnBranch ? readTarget : readIdleTarget);
  await assertRemovable(context, checkout);
  if (source.branch !== undefined && isLongLived(overview, source.branch))
    throw new MfcError("USAGE", "It is a branch that work lands on.", {
      hint: "`git worktree remove` removes only the folder.",
    });
  if (children.length > 0)
    throw new MfcError("USAGE", `It is the target of ${listSome(children)}.`, {
      hint: "Land it first, or remove that too.",
    });
  const summary = await summariseWork(context, overview, checkout, {});
  const { state, lastPlanId = "" } = await statusOf(context, overview, { checkout, branch: source.branch }, summary);
  if (state === "queued")
    throw new MfcError("ALREADY_RUNNING", "Its work is being checked.", {
      hint: `Wait for that, or run \`git mfc cancel ${lastPlanId}\`.`,
    });
  if (force || state === "landed" || state === "undone" || state === "empty") return source;
  const { ahead, uncommitted, problem, tree } = summary;
  const work = [...(ahead > 0 ? [`${ahead} ${ahead === 1 ? "commit" : "commits"}`] : []), ...uncommitted];
  const why =
    problem ??
    (summary.isSent ? "Its work has been proposed, but has not landed yet." : undefined) ??
    (tree === undefined ? "An agent is at work there." : `It has work that has not landed: ${listSome(work)}.`);
  throw new MfcError("UNCOMMITTED_CHANGES", why, {
    hint: `Land it, or add --force. \`git mfc restore\` can then bring it back for ${SNAPSHOT_DAYS} days.`,
  });
}
