import path from "node:path";
import { isWithin } from "../base/paths.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import type { Context } from "../engine/repo/context.js";
import { namedTarget } from "../git/refs/branches.js";
import { readReflog } from "../git/refs/reflog.js";
import { isAncestor, mergeBase } from "../git/refs/refs.js";
import { chooseTarget, readTarget } from "../git/refs/target.js";
import { MfcError } from "../model/errors/errors.js";
import type { StartOptions } from "../model/work-options.js";
import type { StartResult } from "../model/worktrees.js";
import { newId } from "../store/ids.js";
import { worktreeId } from "../store/worktree-ids.js";
import { listFolder, lstat, realPath } from "../system/files.js";
import { usualPlace } from "../workspace/location.js";
import { addWorktree } from "./make-worktree.js";
import { fetchFirst } from "./pull-requests/refresh.js";
import { creationOf, pruneRecords, saveRecord } from "./record.js";
import { sourceOnBranch } from "./source.js";
import { recordOf } from "./targets/lineage.js";
import { readOverview, type Overview } from "./targets/overview.js";
import { recordTarget, rememberRoute, routeOf, usualTarget } from "./targets/route.js";
import { tipFor } from "./targets/tip.js";

/**
 * Gives a branch a worktree that is ready to work in. A new branch begins at the target's tip. An existing branch keeps
 * its commits, and its worktree if it has one.
 */
export async function startWorktree(context: Context, name: string, options: StartOptions): Promise<StartResult> {
  await recoverBeforeWriting(context);
  await pruneRecords(context);
  let overview = await readOverview(context);
  const existing = overview.local.get(name);
  if (existing) return startExisting(context, overview, name, existing.tip, options);
  const target = await usualTarget(context, overview, options.branch);
  if (await fetchFirst(context, overview, { records: [], targets: [target.name] }))
    overview = await readOverview(context);
  const tip = await tipFor(context, { overview, target });
  if (tip === null)
    throw new MfcError("UNKNOWN_COMMIT", `${target.name} has no commit to start from.`, {
      hint: "Make a first commit.",
    });
  await assertFreeName(context, overview, name);
  const root = freePlace(context, name, options);
  const git = context.repository.git.with({ hooks: true });
  await git.text(["branch", "--create-reflog", "--no-track", "--", name, tip]);
  try {
    const created = creationOf(await readReflog(context.repository, namedTarget(name).ref));
    const record = { id: newId(), branch: name, created, isStarted: true };
    await recordTarget(context, overview, record, target, tip);
    await addWorktree(context, target, { root, branch: name, tip, isInUsualPlace: options.path === undefined });
  } catch (error) {
    await git.with({ detached: true }).attempt(["branch", "-D", "--", name]);
    throw error;
  }
  await recordWorktree(context, name);
  return { path: root, branch: name };
}

async function startExisting(
  context: Context,
  overview: Overview,
  name: string,
  tip: string,
  options: StartOptions,
): Promise<StartResult> {
  const { repository, session } = context;
  const { checkout } = await readTarget(repository, session.settings, namedTarget(name));
  const asked = options.branch === undefined ? undefined : await chooseTarget(repository, options.branch);
  const isElsewhere =
    options.path !== undefined && checkout?.root !== realPath(path.resolve(context.cwd, options.path));
  if (checkout && (checkout.gitDir === repository.commonDir || isElsewhere)) {
    const hint = "Work there, or choose another name. `git mfc status` lists the worktrees.";
    throw new MfcError("BRANCH_EXISTS", `${name} is checked out in ${checkout.root}.`, { hint });
  }
  const source = { ...(await sourceOnBranch(context, name)), isLinked: true };
  const route = await routeOf(context, overview, source, { branch: options.branch }).catch(() => undefined);
  const root = checkout?.root ?? freePlace(context, name, options);
  if (!checkout)
    await addWorktree(context, route?.target ?? source.target, {
      root,
      branch: name,
      tip,
      isInUsualPlace: options.path === undefined,
    });
  if (route?.record && asked) {
    const { forkPoint } = route.record;
    const isOnTarget = forkPoint === undefined || (await isAncestor(repository.git, forkPoint, asked.ref));
    // If the new target lacks the fork point, keep it, so that the commits that the branch inherited cannot silently
    // land there.
    if (isOnTarget)
      await recordTarget(
        context,
        overview,
        route.record,
        asked,
        (await mergeBase(repository.git, tip, asked.ref)) ?? undefined,
      );
    else
      await saveRecord(repository, {
        ...route.record,
        target: asked.name,
        isChosen: true,
        forkWasOnTarget: false,
        choices: undefined,
        parent: undefined,
      });
  }
  if (route?.record) await recordWorktree(context, name);
  return { path: root, branch: name };
}

/** Notes in the branch's record which worktree it is in. */
async function recordWorktree(context: Context, name: string): Promise<void> {
  const [source, overview] = await Promise.all([sourceOnBranch(context, name), readOverview(context)]);
  const record = await recordOf(context, overview, source);
  await saveRecord(context.repository, {
    ...record,
    worktree: source.checkout ? worktreeId(source.checkout.gitDir) : undefined,
  });
  await rememberRoute(context, overview, record);
}

async function assertFreeName({ repository: { git } }: Context, { local }: Overview, name: string): Promise<void> {
  if (/^(-|@$|HEAD$)/.test(name) || (await git.attempt(["check-ref-format", namedTarget(name).ref])).status !== 0) {
    throw new MfcError("USAGE", `"${name}" cannot be the name of a branch.`, {
      hint: "Use letters, digits, - and /, as in fix/tax.",
    });
  }
  const taken = [...local.keys()].find((other) => isWithin(other, name) || isWithin(name, other));
  if (taken === undefined) return;
  const hint = "Choose another name. `git mfc status` lists the worktrees.";
  throw new MfcError("BRANCH_EXISTS", `There is a branch ${taken} already, so there cannot be one named ${name}.`, {
    hint,
  });
}

function freePlace(context: Context, name: string, options: StartOptions): string {
  const root = realPath(
    options.path === undefined ? usualPlace(context.session, name) : path.resolve(context.cwd, options.path),
  );
  if (!lstat(root) || (lstat(root)?.isDirectory() && listFolder(root).length === 0)) return root;
  throw new MfcError("FILE_IN_THE_WAY", `${root} is in the way.`, {
    hint: "Choose another name, or another place with --path.",
  });
}
