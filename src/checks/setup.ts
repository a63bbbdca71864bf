// When `worktree.setup` has to run: once for each set of manifests that the checkout's own dependencies do not suit.
import { listSome } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import { resolveCommit } from "../git/refs/refs.js";
import { allCheckouts, isDetached, type TargetState } from "../git/refs/target.js";
import { shellCommand } from "../system/command.js";
import { sha256 } from "../system/plain-files.js";
import type { Content } from "../workspace/check-out.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Received } from "../workspace/settings.js";
import { changedManifests, chooseDependencies, type Dependencies } from "../workspace/supply/choose-dependencies.js";
import type { WantedSetup } from "../workspace/supply/copies.js";
import { findOriginals } from "../workspace/supply/dependencies.js";
import { isPlainInstall, needsNoInstall } from "../workspace/supply/manifests.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CommandOwner } from "./owner.js";
import { noticeRewrites, runInWorkspace } from "./run-command.js";

type Setup = WantedSetup & { command: string };

/** How the workspace's files get their dependencies: by the set-up, from another checkout, or as they are. */
export async function dependenciesFor(
  { context, report }: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  tree: string,
  received?: Received,
): Promise<Pick<Dependencies, "instead" | "unsuited"> & { setup?: Setup }> {
  const { repository, session, config } = context;
  const { root, source: usual } = workspace;
  const command = config.worktree?.setup;
  const tracked = await workspace.tracked();
  if (received && command !== undefined)
    return { setup: { command, key: sha256(command + tracked.manifestsKey + received.key), needsOutput: true } };
  if (command === undefined && tracked.manifests.every(needsNoInstall)) return {};
  // Compared with the checkout that has the dependencies: a hook, the remote or earlier plans may have changed one too.
  const findChanged = async (): Promise<string[]> => {
    const head = at.checkout ? at.head : await resolveCommit(repository.git, "HEAD");
    return changedManifests(session, { head, tree }, command);
  };

  if (command === undefined) {
    const others = allCheckouts(repository, session.settings);
    const { instead, unsuited } = await chooseDependencies(repository.stateDir, { root, tracked, usual, others });
    const changed = unsuited ? (await findChanged()).filter((file) => !needsNoInstall(file)) : [];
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

/** In a private repository, since installers set up git hooks, which would lead to the workspace's programs. */
export async function runSetup(
  owner: CommandOwner,
  workspace: Workspace,
  { target, checkout }: TargetState,
  { head, tree }: Content,
  { command, key }: Setup,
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
  const isInstalled = (file: string): boolean => !kept.some((other) => isWithin(file, other));
  const run = { key, tree, readsSources: generates || !isPlainInstall(command) };
  workspace.supply.copies.noteInstallation(run, paths.filter(isInstalled), untracked.filter(isInstalled));
}
