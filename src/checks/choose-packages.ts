// Decides which packages the checks of a commit get, and whether they must be installed first.
import { listSome } from "../base/collections.js";
import { ancestorsOf, splitPath } from "../base/paths.js";
import { compareTrees } from "../git/objects/diff.js";
import { resolveCommit, resolveRef } from "../git/refs/refs.js";
import { allCheckouts, type TargetState } from "../git/refs/target.js";
import type { EntryChange } from "../model/entry.js";
import { sha256 } from "../system/plain-files.js";
import type { Dropped, PackageChange } from "../workspace/languages/language.js";
import type { Received } from "../workspace/settings.js";
import {
  changedManifests,
  chooseDependencies,
  whyUnsuited,
  type Dependencies,
} from "../workspace/supply/choose-dependencies.js";
import type { WantedSetup } from "../workspace/supply/copies.js";
import { hasInstalled, type Originals } from "../workspace/supply/dependencies.js";
import {
  droppedEarlier,
  findDropped,
  installedButDropped,
  manifestsBefore,
  mergeDropped,
} from "../workspace/supply/dropped-packages.js";
import { fetchesItself, isLockfile, needsNoInstall } from "../workspace/supply/manifests.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CommandOwner } from "./owner.js";

/**
 * An install to run. Without a `command`, mfc runs the usual install for the project's languages, which `init` would
 * write.
 */
export interface Setup extends WantedSetup {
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

interface Chosen extends Pick<Dependencies, "instead" | "unsuited"> {
  setup?: Setup;
  /** What this change drops. */
  dropped?: Dropped[];
  /** What must be taken out of the copies, including what earlier changes dropped. */
  toUninstall?: Dropped[];
  /** What to compare with the packages that a check loads. If there is a set-up command, that is trusted instead. */
  packageChange?: PackageChange;
}

/** Decides where the workspace's dependencies come from: an install, another checkout, or the usual checkout. */
export async function dependenciesFor(
  { context, report }: CommandOwner,
  workspace: Workspace,
  at: TargetState,
  { tree, received, mayInstall }: Need,
): Promise<Chosen> {
  const { repository, session, config } = context;
  const { root, source: usual } = workspace;
  const command = config.worktree?.setup;
  const tracked = await workspace.tracked();
  if (command === undefined && tracked.manifests.every(fetchesItself)) return {};
  if (received) {
    const key = sha256(`${command}${tracked.manifestsKey}${received.key}`);
    const setup = command !== undefined || mayInstall(key) ? { command, key, needsOutput: true } : undefined;
    return { setup, packageChange: command === undefined ? { before: new Map(), dropped: [] } : undefined };
  }
  // Compare with the commit of the checkout that has the dependencies, and not with the change's base. A hook, the
  // remote or an earlier change in the queue may have changed a manifest too.
  const head = at.checkout ? at.head : await resolveCommit(repository.git, "HEAD");
  const changesSince = async (commit: string | null): Promise<EntryChange[]> =>
    (await compareTrees(repository, commit, tree, { allowsAnyName: true })).changes;
  const changes = await changesSince(head);
  const allChanged = await changedManifests(session, changes, command);
  // If the dependencies come from the work's own worktree, a commit there may already have changed a manifest.
  const tip = (await resolveRef(repository, at.target.ref)) ?? head;
  const before = await manifestsBefore(session, tip === head ? changes : [...changes, ...(await changesSince(tip))]);
  const folder = { root, manifests: tracked.manifests };
  const dropped = findDropped(before, folder);
  const earlier = droppedEarlier(repository.stateDir, at.target.ref, folder);
  const droppedFrom = (from: Originals | undefined): Dropped[] =>
    from && installedButDropped(folder, earlier, from.checkout.root, from.paths).length > 0
      ? mergeDropped([...earlier, ...dropped])
      : dropped;

  if (command === undefined) {
    const others = allCheckouts(repository, session.settings);
    const { instead, unsuited, ...chosen } = await chooseDependencies(repository.stateDir, {
      root,
      tracked,
      usual,
      others,
    });
    const toUninstall = droppedFrom(instead ?? usual);
    const key = keyWith(chosen.key, toUninstall);
    const packageChange = {
      before: new Map(before),
      dropped: [...earlier, ...dropped],
    };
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
      return { setup: { key, needsOutput: false, whyNeeded, mayMiss }, dropped, toUninstall, packageChange };
    if (changed.length > 0)
      report.warn(
        `The change touches ${listSome(changed)}, but nothing was installed for it. To install, set worktree.setup in .mfcrc.`,
      );
    return { instead, unsuited, dropped, toUninstall, packageChange };
  }
  const [changed] = allChanged;
  const knownReason = changed && `nothing has been installed in the checkout since ${changed} changed`;
  const need = { root, tracked, usual, others: [], knownReason };
  const { key, unsuited } = await chooseDependencies(repository.stateDir, need);
  const needsOutput = !usual || changed !== undefined;
  const toUninstall = droppedFrom(usual);
  const setup = { command, key: keyWith(sha256(command + key), toUninstall), needsOutput };
  return { setup: unsuited === undefined ? undefined : setup, dropped, toUninstall };
}

/** An install begins with the copies, so it counts only for the same dropped packages. */
function keyWith(key: string, dropped: Dropped[]): string {
  return dropped.length > 0 ? sha256(key + JSON.stringify(dropped)) : key;
}
