import path from "node:path";
import { listSome } from "../../base/collections.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import { compareTrees } from "../../git/objects/diff.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../../system/command.js";
import { lstat, removeTree } from "../../system/files.js";
import { changedManifests, chooseDependencies } from "../../workspace/supply/choose-dependencies.js";
import { findDependencies, findOriginals, type Originals } from "../../workspace/supply/dependencies.js";
import { needsNoInstall } from "../../workspace/supply/manifests.js";
import { Supply } from "../../workspace/supply/supply.js";
import { readTrackedFiles } from "../../workspace/supply/tracked-files.js";
import { coveredBy, readSupplied, recordSupplied } from "../supplied.js";
import { originalsFor } from "../wanted-files.js";

/** The manifests that ask for other dependencies in the commit `to` than in `from`. */
export async function manifestsToInstall(
  { session, config }: ConfiguredContext,
  from: string,
  to: string,
): Promise<string[]> {
  const { changes } = await compareTrees(session.repository, from, to);
  const changed = await changedManifests(session, changes, config.worktree?.setup);
  return changed.filter((file) => !needsNoInstall(file));
}

/**
 * Updates the dependencies of a worktree that now holds the commit `files`. It runs the set-up command if there is one,
 * and otherwise copies them, replacing only folders that mfc supplied. Gives warnings.
 */
export async function updateDependencies(
  context: ConfiguredContext,
  worktree: Checkout,
  { manifests: changed, files, conflicts }: { manifests: string[]; files: string; conflicts: string[] },
): Promise<string[]> {
  const { repository, session, config, signal } = context;
  const { root, git } = worktree;
  const command = config.worktree?.setup;
  if (changed.length === 0) return [];
  const install = `Install the dependencies in ${root}, since the target has changed ${listSome(changed)}.`;
  if (changed.some((file) => conflicts.includes(file))) return [`${install} Resolve the conflict first.`];

  const tracked = await readTrackedFiles(git, root, command);
  const tree = await git.text(["rev-parse", `${files}^{tree}`]);
  const originals = originalsFor(context, worktree);
  const [source = null] = originals;
  const supply = new Supply(session, { root, git, top: root, own: session.scratch() });
  const bring = (...originals: Originals[]): Promise<unknown> => supply.bring({ tree, tracked, source, originals });
  const installed = await findDependencies(worktree, []);
  if (command !== undefined) {
    await bring();
    const result = await runCommand(shellCommand(command), { cwd: root, env: supply.env, signal });
    const added = (await findDependencies(worktree, [])).filter((file) => !installed.includes(file));
    await recordSupplied(context, worktree, added);
    return succeeded(result) ? [] : [`${install} The set-up command ${describeEnd(result)}.`];
  }

  const others = allCheckouts(repository, session.settings).filter(({ gitDir }) => gitDir !== worktree.gitDir);
  const usual = source ? await findOriginals(source, config.worktree ?? {}) : undefined;
  const { instead, unsuited } = await chooseDependencies(repository.stateDir, { root, tracked, usual, others });
  const available = instead ?? (source && { checkout: source, paths: await findDependencies(source, []) });
  if (!available || available.paths.length === 0) return installed.length === 0 ? [] : [install];
  const isSupplied = coveredBy(readSupplied(worktree).files.map((file) => file.path));
  const replaced = available.paths.filter((file) => lstat(path.join(root, file)));
  if (unsuited !== undefined || !replaced.every((file) => installed.includes(file) && isSupplied(file)))
    return [install];
  for (const file of replaced) removeTree(path.join(root, file));
  await bring(available);
  await recordSupplied(context, worktree, supply.paths);
  return [];
}
