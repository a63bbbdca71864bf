// Installs dependencies in the workspace, and refuses where the checks would get other packages than are asked for.
import path from "node:path";
import { listSome, unique } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import { clip } from "../base/text.js";
import { isDetached, type TargetState } from "../git/refs/target.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import { shellCommand } from "../system/command.js";
import { removeTree } from "../system/plain-files.js";
import type { Content } from "../workspace/check-out.js";
import type { Dropped } from "../workspace/languages/language.js";
import { LANGUAGES, setupOf, suggestionsFor } from "../workspace/languages/languages.js";
import { textOf } from "../workspace/languages/project-files.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import { findOriginals } from "../workspace/supply/dependencies.js";
import { installedButDropped, namesDropped } from "../workspace/supply/dropped-packages.js";
import { isLockfile, isPlainInstall, unmetBy } from "../workspace/supply/manifests.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Setup } from "./choose-packages.js";
import type { CommandOwner } from "./owner.js";
import { noticeRewrites, runInWorkspace } from "./run-command.js";

const INSTALL_THEM = "Install them in your worktree, or set worktree.setup in .mfcrc to a command that does.";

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
    throw wrongPackages(`${why}, and ${failure}`, { detail: output });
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
  const gone = installedButDropped({ root, manifests }, dropped, root, supply.copies.paths);
  for (const file of gone.flatMap(({ files }) => files())) removeTree(file);
  const removed = unique(gone.map(({ name }) => name));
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

/** Refuses a pass if a command has loaded a package that the commit does not ask for, or asks for at another version. */
export async function assertRightPackagesUsed(workspace: Workspace): Promise<void> {
  const { packageChange } = workspace.supply;
  if (!packageChange) return;
  const { root, own } = workspace.folder;
  const tracked = await workspace.tracked();
  for (const language of LANGUAGES) {
    const manifests = tracked.manifests.filter((file) => language.manifests.test(file));
    const dropped = namesDropped(packageChange.dropped, language);
    const wrong = language.wrongPackageUsed?.({ root, own, manifests }, packageChange.before, dropped);
    if (wrong) throw wrongPackages(wrong.why, { fix: wrong.fix });
  }
}

function wrongPackages(why: string, { detail, fix = INSTALL_THEM }: { detail?: string; fix?: string } = {}): MfcError {
  const message = `The checks need other packages than are installed: ${why}.`;
  const hint = `${fix} With "worktree": {"setup": "true"} in .mfcrc, the checks use the packages that you have.`;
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
