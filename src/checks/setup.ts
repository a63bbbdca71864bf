// When dependencies have to be installed: once for each set of manifests that no checkout's own dependencies suit.
import path from "node:path";
import { listSome } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import { clip } from "../base/text.js";
import { resolveCommit } from "../git/refs/refs.js";
import { allCheckouts, isDetached, type TargetState } from "../git/refs/target.js";
import { MfcError } from "../model/errors/errors.js";
import { shellCommand } from "../system/command.js";
import { removeTree, sha256 } from "../system/plain-files.js";
import type { Content } from "../workspace/check-out.js";
import { setupOf, suggestionsFor } from "../workspace/languages/languages.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Received } from "../workspace/settings.js";
import { changedManifests, chooseDependencies, type Dependencies } from "../workspace/supply/choose-dependencies.js";
import type { WantedSetup } from "../workspace/supply/copies.js";
import { findOriginals, hasInstalled } from "../workspace/supply/dependencies.js";
import { isLockfile, isPlainInstall, needsNoInstall } from "../workspace/supply/manifests.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CommandOwner } from "./owner.js";
import { noticeRewrites, runInWorkspace } from "./run-command.js";

/** Without a `command`, it is the usual install for the project's languages, which `init` would write. */
type Setup = WantedSetup & { command?: string };

interface Need {
  tree: string;
  /** Present on a worker. */
  received: Received | undefined;
  /** Whether the usual install may stand in for `worktree.setup`. */
  mayInstall: (key: string) => boolean;
}

/** How the workspace's files get their dependencies: by the set-up, from another checkout, or as they are. */
export async function dependenciesFor(
  { context, report }: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  { tree, received, mayInstall }: Need,
): Promise<Pick<Dependencies, "instead" | "unsuited"> & { setup?: Setup }> {
  const { repository, session, config } = context;
  const { root, source: usual } = workspace;
  const command = config.worktree?.setup;
  const tracked = await workspace.tracked();
  if (command === undefined && tracked.manifests.every(needsNoInstall)) return {};
  if (received) {
    const key = sha256(`${command}${tracked.manifestsKey}${received.key}`);
    return command !== undefined || mayInstall(key) ? { setup: { command, key, needsOutput: true } } : {};
  }
  // Compared with the checkout that has the dependencies: a hook, the remote or earlier plans may have changed one too.
  const findChanged = async (): Promise<string[]> => {
    const head = at.checkout ? at.head : await resolveCommit(repository.git, "HEAD");
    return changedManifests(session, { head, tree }, command);
  };

  if (command === undefined) {
    const others = allCheckouts(repository, session.settings);
    const { key, instead, unsuited } = await chooseDependencies(repository.stateDir, { root, tracked, usual, others });
    const changed = unsuited ? (await findChanged()).filter((file) => !needsNoInstall(file)) : [];
    // Where nobody has installed anything, the checks evidently do without.
    const isWanted = (): boolean => changed.length > 0 || others.some((checkout) => hasInstalled(checkout.root));
    if (unsuited && mayInstall(key) && isWanted()) return { setup: { key, needsOutput: false } };
    const advice = "Set worktree.setup in .mfcrc to install them first.";
    if (changed.length > 0)
      report.warn(`The change touches ${listSome(changed)}, but the checks ran with your old dependencies. ${advice}`);
    return { instead, unsuited };
  }
  const [changed] = await findChanged();
  const knownReason = changed && `nothing has been installed in the checkout since ${changed} changed`;
  const need = { root, tracked, usual, others: [], knownReason };
  const { key, unsuited } = await chooseDependencies(repository.stateDir, need);
  const needsOutput = !usual || changed !== undefined;
  return unsuited === undefined ? {} : { setup: { command, key: sha256(command + key), needsOutput } };
}

/** Gives false if the usual install has failed, or there is none. A failure of `worktree.setup` is thrown. */
export async function runSetup(
  owner: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  content: Content,
  { command, key }: Setup,
): Promise<boolean> {
  if (command !== undefined) return install(owner, workspace, at, content, { command, key }).then(() => true);
  const { report } = owner;
  // An installer could write to a folder beside the repository, which is the user's real one.
  if (workspace.readsOutside) return false;
  // A manifest that cannot be read is for the checks to report.
  const usual = setupOf(await suggestionsFor(workspace.root).catch(() => []));
  if (usual === undefined) return false;
  const logged = report.checks.length;
  try {
    await install(owner, workspace, at, content, { command: usual, key, isUnasked: true });
    return true;
  } catch (error) {
    if (!(error instanceof MfcError) || error.code !== "SETUP_FAILED") throw error;
    // The machine may be offline, and the checks may not need what is missing.
    const said = report.checks.splice(logged).at(-1)?.output.trim().split("\n", 1)[0];
    const failed = `\`${usual}\` failed${said ? ` (${clip(said, 200)})` : ""}`;
    report.warn(`${failed}, so the checks ran without it. If they need another command, set worktree.setup in .mfcrc.`);
    return false;
  }
}

/** In a private repository, since installers set up git hooks, which would lead to the workspace's programs. */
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
  // What it has left is recorded, so that the next run with the same key need not repeat it.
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
