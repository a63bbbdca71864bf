// Installs dependencies in the workspace, once for each set of manifests that no checkout's dependencies match.
import path from "node:path";
import { listSome, unique } from "../base/collections.js";
import { ancestorsOf, isWithin, splitPath } from "../base/paths.js";
import { clip } from "../base/text.js";
import { compareTrees } from "../git/objects/diff.js";
import { resolveCommit, resolveRef } from "../git/refs/refs.js";
import { allCheckouts, isDetached, type TargetState } from "../git/refs/target.js";
import type { EntryChange } from "../model/entry.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import { shellCommand } from "../system/command.js";
import { removeTree, sha256 } from "../system/plain-files.js";
import type { Content } from "../workspace/check-out.js";
import { setupOf, suggestionsFor } from "../workspace/languages/languages.js";
import { textOf } from "../workspace/languages/project-files.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Received } from "../workspace/settings.js";
import {
  changedManifests,
  chooseDependencies,
  whyUnsuited,
  type Dependencies,
} from "../workspace/supply/choose-dependencies.js";
import type { WantedSetup } from "../workspace/supply/copies.js";
import { findOriginals, hasInstalled } from "../workspace/supply/dependencies.js";
import { findDropped, removeDropped, type Dropped } from "../workspace/supply/dropped-packages.js";
import { isLockfile, isPlainInstall, needsNoInstall, unmetBy } from "../workspace/supply/manifests.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CommandOwner } from "./owner.js";
import { noticeRewrites, runInWorkspace } from "./run-command.js";

/**
 * An install to run. Without a `command`, mfc runs the usual install for the project's languages, which `init` would
 * write.
 */
interface Setup extends WantedSetup {
  command?: string;
  /**
   * Called if the usual install fails. It says why the checks must not run with the checkout's dependencies instead.
   */
  whyNeeded?: () => string | undefined;
  /** The manifests that the usual install may not cover, since it runs at the top and knows only some tools. */
  mayMiss?: string[];
}

interface Need {
  tree: string;
  /** What a worker was sent. It is `undefined` on the user's machine. */
  received: Received | undefined;
  /** Whether the usual install may stand in for `worktree.setup`. */
  mayInstall: (key: string) => boolean;
}

/** Decides where the workspace's dependencies come from: an install, another checkout, or the usual checkout. */
export async function dependenciesFor(
  { context, report }: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  { tree, received, mayInstall }: Need,
): Promise<Pick<Dependencies, "instead" | "unsuited"> & { setup?: Setup; dropped?: Dropped[] }> {
  const { repository, session, config } = context;
  const { root, source: usual } = workspace;
  const command = config.worktree?.setup;
  const tracked = await workspace.tracked();
  if (command === undefined && tracked.manifests.every(needsNoInstall)) return {};
  if (received) {
    const key = sha256(`${command}${tracked.manifestsKey}${received.key}`);
    return command !== undefined || mayInstall(key) ? { setup: { command, key, needsOutput: true } } : {};
  }
  // Compare with the commit of the checkout that has the dependencies, and not with the change's base. A hook, the
  // remote or an earlier change in the queue may have changed a manifest too.
  const head = at.checkout ? at.head : await resolveCommit(repository.git, "HEAD");
  const changesSince = async (commit: string | null): Promise<EntryChange[]> =>
    (await compareTrees(repository, commit, tree, { allowsAnyName: true })).changes;
  const changes = await changesSince(head);
  const allChanged = await changedManifests(session, changes, command);
  // If the dependencies come from the work's own worktree, a commit there may already have dropped a package.
  const tip = (await resolveRef(repository, at.target.ref)) ?? head;
  const sinceTip = tip === head ? [] : await changesSince(tip);
  const dropped = await findDropped(session, [...changes, ...sinceTip], { root, manifests: tracked.manifests });
  // An install begins with the copies, so it counts only for the same dropped packages.
  const keyWith = (key: string): string => (dropped.length > 0 ? sha256(key + JSON.stringify(dropped)) : key);

  if (command === undefined) {
    const others = allCheckouts(repository, session.settings);
    const { instead, unsuited, ...chosen } = await chooseDependencies(repository.stateDir, {
      root,
      tracked,
      usual,
      others,
    });
    const key = keyWith(chosen.key);
    const changed = unsuited ? allChanged.filter((file) => !needsNoInstall(file)) : [];
    // An old install in a subfolder, such as that of an example, must not stop work on the rest of the project.
    const touched = new Set(["", ...changes.flatMap((change) => ancestorsOf(change.path))]);
    const manifests = tracked.manifests.filter((file) => touched.has(splitPath(file)[0]));
    // A package that is merely missing cannot make a check pass. One at another version can, and so can a removed one.
    const whyNeeded = (): string | undefined => {
      if (!usual || !hasInstalled(usual.checkout.root, usual.paths)) return undefined;
      if (changed.length > 0) return `the change touches ${listSome(changed)}`;
      return whyUnsuited(usual.checkout.root, root, manifests, { countsMissing: false });
    };
    // If no checkout has installed anything, the checks evidently need no packages.
    const isWanted = (): boolean =>
      changed.length > 0 || others.some((checkout) => hasInstalled(checkout.root)) || whyNeeded() !== undefined;
    // A lockfile at the top is left out, because the install may have updated it along with the packages.
    const mayMiss = manifests.filter((file) => file.includes("/") || (changed.includes(file) && !isLockfile(file)));
    if (unsuited && mayInstall(key) && isWanted())
      return { setup: { key, needsOutput: false, whyNeeded, mayMiss }, dropped };
    if (changed.length > 0)
      report.warn(
        `The change touches ${listSome(changed)}, but nothing was installed for it. To install, set worktree.setup in .mfcrc.`,
      );
    return { instead, unsuited, dropped };
  }
  const [changed] = allChanged;
  const knownReason = changed && `nothing has been installed in the checkout since ${changed} changed`;
  const need = { root, tracked, usual, others: [], knownReason };
  const { key, unsuited } = await chooseDependencies(repository.stateDir, need);
  const needsOutput = !usual || changed !== undefined;
  if (unsuited === undefined) return { dropped };
  return { setup: { command, key: keyWith(sha256(command + key)), needsOutput }, dropped };
}

/**
 * Runs the install, and gives whether it did. It gives false only if the usual install failed or does not exist, and
 * the checks may run without it. Any other failure is thrown.
 */
export async function runSetup(
  owner: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  content: Content,
  { command, key, whyNeeded }: Setup,
): Promise<boolean> {
  if (command !== undefined) return install(owner, workspace, at, content, { command, key }).then(() => true);
  const { report } = owner;
  // An installer could write to a neighbour, which is the user's real folder. If a manifest cannot be read, the checks
  // will report that.
  const usual = workspace.readsOutside ? undefined : setupOf(await suggestionsFor(workspace.root).catch(() => []));
  const logged = report.checks.length;
  try {
    if (usual !== undefined) {
      await install(owner, workspace, at, content, { command: usual, key, isUnasked: true });
      return true;
    }
  } catch (error) {
    if (!(error instanceof MfcError) || error.code !== "SETUP_FAILED") throw error;
  }
  const output = report.checks[logged]?.output;
  const why = whyNeeded?.();
  if (why !== undefined) {
    const failure = usual === undefined ? "mfc has no safe command to install them" : `\`${usual}\` failed`;
    throw wrongPackages(`${why}, and ${failure}`, output);
  }
  if (usual === undefined) return false;
  // The machine may be offline, and the checks may not need what is missing.
  report.checks.splice(logged);
  const said = output?.trim().split("\n", 1)[0];
  const failed = `\`${usual}\` failed${said ? ` (${clip(said, 200)})` : ""}`;
  report.warn(`${failed}, so the checks ran without it. If they need another command, set worktree.setup in .mfcrc.`);
  return false;
}

/** Takes the packages that the change has dropped out of the workspace's copies. */
export async function uninstallDropped(
  { report }: CommandOwner,
  workspace: Workspace,
  dropped: Dropped[],
): Promise<void> {
  const { root, supply } = workspace;
  const { manifests } = await workspace.tracked();
  const removed = unique(removeDropped({ root, manifests }, dropped, supply.copies.paths));
  if (removed.length > 0)
    report.warn(`No manifest asks for ${listSome(removed)} any more, so the checks did not get your installed copy.`);
}

/** Refuses to go on if the usual install has succeeded, but has left a package at another version than is asked for. */
export function assertInstalled({ root }: Workspace, { mayMiss = [] }: Setup): void {
  for (const file of mayMiss) {
    const unmet = unmetBy(root, file, textOf(root, file)).find(({ isMissing }) => !isMissing);
    if (unmet) throw wrongPackages(`${file} asks for ${unmet.wanted}, and the usual install left another version`);
  }
}

function wrongPackages(why: string, detail?: string): MfcError {
  const message = `The checks need other packages than are installed: ${why}.`;
  const hint =
    'Install them in your worktree, or set worktree.setup in .mfcrc to a command that does. With "setup": "true", the checks use the packages that you have.';
  return refusal([{ code: "SETUP_FAILED", message, detail, hint }]);
}

/**
 * The install runs in a private repository, because installers set up git hooks that would point into the workspace.
 */
async function install(
  owner: CommandOwner,
  workspace: Workspace,
  { target, checkout }: TargetState,
  { head, tree }: Content,
  { command, key, isUnasked }: { command: string; key: string; isUnasked?: boolean },
): Promise<void> {
  const { session, repository, config } = owner.context;
  const place = { ref: isDetached(target) ? undefined : target.ref, commit: head, git: (checkout ?? repository).git };
  await withPrivateRepository(session, workspace, place, () =>
    runInWorkspace(owner, workspace, { kind: "setup", name: "setup", command, argv: shellCommand(command) }),
  );
  await noticeRewrites(owner, workspace, "The set-up command");
  await workspace.restoreTracked();
  const { generates } = await workspace.tracked();
  // Record what the install has left, so that the next run with the same key need not repeat it.
  const here = { root: workspace.root, gitDir: "", git: workspace.git.with({ index: workspace.pristineIndex }) };
  const [{ paths, untracked }, kept] = await Promise.all([
    findOriginals(here, config.worktree ?? {}),
    workspace.kept.findAll(),
  ]);
  // A project that commits no lockfile must not gain one through `run`.
  const unwanted = isUnasked ? untracked.filter((file) => isLockfile(file) && !paths.includes(file)) : [];
  for (const file of unwanted) removeTree(path.join(workspace.root, file));
  const isInstalled = (file: string): boolean =>
    !unwanted.includes(file) && !kept.some((other) => isWithin(file, other));
  const run = { key, tree, readsSources: generates || !isPlainInstall(command) };
  workspace.supply.copies.noteInstallation(run, paths.filter(isInstalled), untracked.filter(isInstalled));
}
