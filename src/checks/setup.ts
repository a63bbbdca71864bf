// When `worktree.setup` has to run: once for each set of manifests that the checkout's own dependencies do not suit.
import { listSome } from "../base/collections.js";
import { isDiskFile } from "../git/checkout/disk.js";
import type { PathStatus } from "../git/checkout/path-status.js";
import { compareTrees } from "../git/objects/diff.js";
import { resolveCommit } from "../git/refs/refs.js";
import { isDetached, type TargetState } from "../git/refs/target.js";
import { installStamp } from "../workspace/supply/dependencies.js";
import type { WantedSetup } from "../workspace/supply/loans.js";
import { essenceOf, isLockfile, isManifest, needsNoInstall } from "../workspace/supply/manifests.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Worktree, WorktreeContent } from "../workspace/workspace.js";
import { isRegular, type EntryChange } from "../model/entry.js";
import { Cache } from "../store/cache.js";
import { shellCommand } from "../system/command.js";
import { sha256 } from "../system/files.js";
import type { Context } from "../engine/repo/context.js";
import { readRepoState } from "../engine/repo/state.js";
import { noticeRewrites, runInWorktree, type CommandOwner } from "./run-command.js";

const MOST_REMEMBERED = 50;
/** A command that reads the manifests, and none of the sources. */
const READS_NO_SOURCE =
  /^((npm|pnpm|bun|yarn|poetry|pdm|bundle|composer|uv|cargo)( (install|i|ci|sync|fetch))?( -\S+)*|go mod download|.*\bpip3? install( -[er] \S+| -\S+)+|(echo|mkdir|touch) [^$`<|]*(\$\w+[^$`<|]*)*|)$/;

type Setup = WantedSetup & { command: string };

/** The keys that have needed a set-up. After such a plan has landed they still do, until the user installs too. */
function knownSetups({ repository }: Context): Cache<string[]> {
  return new Cache(repository.stateDir, "setups", 1);
}

/** The manifests that ask for other dependencies in `tree` than in the commit `head`. */
export async function changedManifests(context: Context, head: string | null, tree: string): Promise<EntryChange[]> {
  const changes = (await compareTrees(context.repository, head, tree)).changes.filter(({ path }) => isManifest(path));
  const isNew = async ({ path, before, after }: EntryChange): Promise<boolean> => {
    if (isLockfile(path) || !before || !after || !isRegular(before.mode) || !isRegular(after.mode)) return true;
    const texts = await Promise.all([before, after].map(({ id }) => context.session.objects.reader.read(id)));
    return new Set(texts.map((text) => essenceOf(path, text.toString()))).size > 1;
  };
  const verdicts = await Promise.all(changes.map(isNew));
  return changes.filter((_, at) => verdicts[at]);
}

/** The set-up that the worktree's files need, if any. Warns if they need one and none is configured. */
export async function setupFor(
  owner: CommandOwner,
  { source, equipment }: Worktree,
  at: TargetState,
  tree: string,
): Promise<Setup | undefined> {
  const { context } = owner;
  // Compared with the checkout that has the dependencies: a hook, the remote or earlier plans may have changed one too.
  const head = source === at.checkout ? at.head : await resolveCommit(context.repository.git, "HEAD");
  const changed = await changedManifests(context, head, tree);
  const command = context.config.worktree?.setup;
  if (command === undefined) return warnOfOldDependencies(owner, { ...at, head, checkout: source }, changed);

  const needsOutput = !source || changed.length > 0;
  const known = knownSetups(context).read() ?? [];
  if (!needsOutput && known.length === 0) return undefined;
  const { manifestsKey } = await equipment.survey();
  const key = sha256([command, manifestsKey, source && installStamp(source.root, equipment.offered)].join("\0"));
  if (needsOutput && !known.includes(key)) knownSetups(context).write([...known, key].slice(-MOST_REMEMBERED));
  return needsOutput || known.includes(key) ? { command, key, needsOutput } : undefined;
}

/** In a private repository, since installers set up git hooks, which would lead to the worktree's programs. */
export async function runSetup(
  owner: CommandOwner,
  worktree: Worktree,
  { target, checkout }: TargetState,
  { head, tree }: Pick<WorktreeContent, "head" | "tree">,
  { command, key }: Setup,
): Promise<void> {
  const { session, repository } = owner.context;
  const place = { ref: isDetached(target) ? undefined : target.ref, commit: head, git: (checkout ?? repository).git };
  await withPrivateRepository(session, worktree, place, () =>
    runInWorktree(owner, worktree, { kind: "setup", name: "setup", command, argv: shellCommand(command) }),
  );
  await noticeRewrites(owner, worktree, "The set-up command");
  await worktree.restoreTracked();
  const { generates } = await worktree.equipment.survey();
  const readsSources = generates || !command.split(/&&|;|\n/).every((step) => READS_NO_SOURCE.test(step.trim()));
  await worktree.equipment.noteInstallation({ key, tree, readsSources });
}

async function warnOfOldDependencies(
  { context, report }: CommandOwner,
  at: TargetState,
  changed: EntryChange[],
): Promise<undefined> {
  const manifests = changed.filter(({ path }) => !needsNoInstall(path));
  if (manifests.length === 0) return;
  // Whoever has the new manifest in the checkout already has installed there too.
  const { statuses } = await readRepoState(
    context,
    at,
    manifests.map(({ path }) => path),
  );
  const unseen = manifests.filter((change) => !isOnDisk(statuses.get(change.path), change)).map(({ path }) => path);
  const advice = "Set worktree.setup in .mfcrc to install them first.";
  if (unseen.length > 0)
    report.warn(`The change touches ${listSome(unseen)}, but the checks ran with your old dependencies. ${advice}`);
}

function isOnDisk(status: PathStatus | undefined, { after }: EntryChange): boolean {
  return status !== undefined && (isDiskFile(status.disk) ? status.disk.blobId : undefined) === after?.id;
}
