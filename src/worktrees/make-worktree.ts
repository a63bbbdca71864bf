import path from "node:path";
import { unique } from "../base/collections.js";
import { outermost } from "../base/paths.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import { cloneSubmodules } from "../git/checkout/own-submodules.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { Hooks } from "../git/hooks.js";
import { allCheckouts, type Target } from "../git/refs/target.js";
import { checkoutAt, type Checkout } from "../git/repository.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../system/command.js";
import { lstat } from "../system/files.js";
import { runProcess } from "../system/process.js";
import { chooseDependencies, isInstalledBefore } from "../workspace/supply/choose-dependencies.js";
import { findDependencies, findOriginals } from "../workspace/supply/dependencies.js";
import { findNeighbours, linkSiblings } from "../workspace/supply/neighbours.js";
import { checkoutRoots, Supply } from "../workspace/supply/supply.js";
import { readTrackedFiles } from "../workspace/supply/tracked-files.js";
import { rescueSubmodules } from "./submodules.js";
import { recordSupplied, type Supplied } from "./supplied.js";
import { fromTarget, underRules } from "./targets/rules.js";
import { findWantedFiles, originalsFor } from "./wanted-files.js";

interface NewWorktree {
  root: string;
  branch: string;
  /** The branch's commit. */
  tip: string;
  isInUsualPlace: boolean;
}

/**
 * Checks a branch out in a new worktree that is ready to work in, and records the files that it supplied. If that
 * fails, it leaves no worktree. It emits a warning for anything that it could not supply.
 */
export function addWorktree(context: Context, target: Target, worktree: NewWorktree): Promise<void> {
  return fromTarget(context, target, async (there) => makeWorktree(await underRules(there, target), worktree));
}

async function makeWorktree(
  context: ConfiguredContext,
  { root, branch, tip, isInUsualPlace }: NewWorktree,
): Promise<void> {
  const git = context.repository.git.with({ hooks: true });
  await git.text(["worktree", "add", "--quiet", "--no-checkout", "--", root, branch]);
  try {
    const worktree = checkoutAt(git, root, await git.at({ cwd: root }).text(["rev-parse", "--absolute-git-dir"]));
    await checkOut(context, worktree, tip);
    for (const message of await supplyWorktree(context, worktree, isInUsualPlace))
      context.emit({ type: "warning", message });
  } catch (error) {
    // Nobody has been told of the worktree yet, so it holds no work.
    await git.with({ detached: true }).attempt(["worktree", "remove", "--force", "--", root]);
    throw error;
  }
}

/**
 * Does the second half of `git worktree add`. That command would run git-crypt's filter before mfc could link its keys.
 */
async function checkOut(context: ConfiguredContext, { root, gitDir, git }: Checkout, tip: string): Promise<void> {
  const { repository, session, signal } = context;
  linkEncryptionKeys(repository.commonDir, gitDir);
  await git.text(["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  const hook = (await Hooks.find(repository.git, repository.commonDir, session.settings)).command("post-checkout");
  if (!hook) return;
  const env = { ...commandEnvironment(git.env), ...(await Hooks.environment(git)) };
  const args = ["-c", 'exec "$@" >&2', "mfc", ...hook, "0".repeat(tip.length), tip, "1"];
  const { status, stderr } = await runProcess("/bin/sh", args, { cwd: root, env, signal });
  if (status === 0) return;
  throw new MfcError("GIT_FAILED", `The post-checkout hook failed in the new worktree. ${stderr}`.trim(), {
    hint: "Fix what the hook reports, then try again.",
  });
}

/** Gives a new worktree its submodules, dependencies and local files. Gives warnings. */
async function supplyWorktree(
  context: ConfiguredContext,
  worktree: Checkout,
  linksNeighbours: boolean,
): Promise<string[]> {
  const { repository, session, config, signal } = context;
  const { root, git } = worktree;
  const command = config.worktree?.setup;
  const checkouts = originalsFor(context, worktree);
  const others = [
    ...checkouts,
    ...allCheckouts(repository, session.settings).filter(({ gitDir }) => gitDir !== worktree.gitDir),
  ];
  await rescueSubmodules(context);
  const warnings = await cloneSubmodules(repository, worktree, unique(others.map((other) => other.root)));

  const tracked = await readTrackedFiles(git, root, command);
  const [source = null] = command === undefined ? others : checkouts;
  const usual = source ? await findOriginals(source, config.worktree ?? {}) : undefined;
  // The set-up command is more reliable than what an agent has installed in its own worktree.
  const need = { root, tracked, usual, others: command === undefined ? others : [] };
  const { instead, unsuited } = await chooseDependencies(repository.stateDir, need);
  const dependencies = instead ?? (source && { checkout: source, paths: await findDependencies(source, []) });
  const originals = dependencies ? [dependencies] : [];
  for (const checkout of checkouts)
    originals.push({ checkout, paths: await findWantedFiles(context, checkout, worktree) });
  if (linksNeighbours) {
    const manifests = [...tracked.manifests, ...(dependencies?.paths ?? [])];
    linkSiblings(root, findNeighbours(root, { ...tracked, manifests }, checkoutRoots(session).slice(0, 1)));
  }

  const supply = new Supply(session, { root, git, top: root, own: session.scratch() });
  // Keep what the post-checkout hook has put there.
  for (const one of originals) one.paths = one.paths.filter((file) => !lstat(path.join(root, file)));
  await supply.bring({ tree: await git.text(["rev-parse", "HEAD^{tree}"]), tracked, source, originals });
  if (command === undefined) {
    const advice = "Install them in the new worktree, or set worktree.setup in .mfcrc so that `start` does.";
    if (usual && unsuited)
      warnings.push(`mfc found no installed dependencies that match this commit: ${unsuited}. ${advice}`);
  } else if (unsuited || (dependencies && isInstalledBefore(dependencies, tracked.manifests))) {
    const result = await runCommand(shellCommand(command), { cwd: root, env: supply.env, signal });
    const message = `The worktree's set-up command ${describeEnd(result)}.`;
    const hint = "Fix worktree.setup in .mfcrc.";
    if (!succeeded(result)) throw refusal([{ code: "SETUP_FAILED", message, detail: result.output, hint }]);
  }
  const empty: Supplied = { format: 1, isGuessed: false, files: [] };
  await recordSupplied(context, worktree, await listSupplied(worktree, supply.paths), empty);
  return warnings;
}

/**
 * Nobody has worked here yet, so everything untracked was supplied. Dependencies and ignored copies are listed as whole
 * folders. The rest is listed file by file, so that a new file beside a copy counts as work.
 */
async function listSupplied(worktree: Checkout, copied: string[]): Promise<string[]> {
  const [dependencies, ignored, visible] = await Promise.all([
    findDependencies(worktree, []),
    ignoredAmong(worktree, copied),
    worktree.git.fields(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  const files = visible.map((file) => file.replace(/\/$/, ""));
  return outermost([...dependencies, ...copied.filter((file) => ignored.has(file)), ...files]);
}
