import { listSome } from "../../base/collections.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import type { PathStatus } from "../../git/checkout/path-status.js";
import { compareTrees } from "../../git/objects/diff.js";
import { pinCommit, resolveCommit, unpinCommit } from "../../git/refs/refs.js";
import type { TargetState } from "../../git/refs/target.js";
import { isManifest } from "../../git/worktree/dependencies.js";
import { Worktree, type WorktreeContent } from "../../git/worktree/worktree.js";
import type { EntryChange } from "../../model/entry.js";
import type { Claim } from "../../store/claims.js";
import { shellCommand } from "../../system/command.js";
import { concurrencyOfQueue } from "../repo/context.js";
import { readRepoState } from "../repo/state.js";
import { noticeRewrites, runInWorktree, type CommandOwner } from "./run-in-worktree.js";

type Content = Omit<WorktreeContent, "source">;

/** A plan's worktree, taken only when something must run on files, with dependencies that suit the plan. */
export class PlanWorktree {
  /** The set-up command has run for what the worktree now holds. */
  hasInstalled = false;
  private worktree: Worktree | undefined;
  private pinned: string | undefined;

  constructor(
    private readonly owner: CommandOwner,
    private readonly claim: Claim,
  ) {}

  /** The worktree as the last command left it, if there is one. */
  get current(): Worktree | undefined {
    return this.worktree;
  }

  /** Makes the worktree hold `content`, ready for commands. */
  async show(at: TargetState, content: Content): Promise<Worktree> {
    const command = await this.setupFor(at, content.tree);
    const worktree = await this.fill(at, command === undefined ? content : { ...content, copiesDependencies: true });
    this.hasInstalled = command !== undefined;
    if (command !== undefined) {
      await runInWorktree(this.owner, worktree, { kind: "setup", name: "setup", command, argv: shellCommand(command) });
      await noticeRewrites(this.owner, worktree, "The set-up command", true);
    }
    return worktree;
  }

  /** The same, without running anything. */
  async fill(at: TargetState, content: Content): Promise<Worktree> {
    const { context, planId, report } = this.owner;
    context.emit({ type: "plan:progress", planId, message: "Preparing the worktree" });
    const worktree = (this.worktree ??= new Worktree(
      context.session,
      { ...context.config.worktree, concurrency: concurrencyOfQueue(context.config) },
      context.signal,
    ));
    const source = at.checkout ?? context.repository.checkout;
    for (const warning of await worktree.show({ ...content, source })) report.warn(warning);
    return worktree;
  }

  /** Keeps `git gc` from pruning `commit` while something slow runs on it. */
  async pin(commit: string): Promise<void> {
    if (commit === this.pinned) return;
    this.pinned = commit;
    const {
      context: { repository },
      planId,
    } = this.owner;
    // If mfc is killed now, git must not make the ref after recovery has looked for it.
    await pinCommit(repository, repository.git.withLock(this.claim.fd), planId, commit);
  }

  async unpin(): Promise<void> {
    if (this.pinned !== undefined) await unpinCommit(this.owner.context.repository, this.owner.planId);
  }

  release(): void {
    this.worktree?.release();
    this.worktree = undefined;
  }

  /** The set-up command, if this tree needs it. */
  private async setupFor(at: TargetState, tree: string): Promise<string | undefined> {
    const { context, report } = this.owner;
    const { repository } = context;
    const checkout = at.checkout ?? repository.checkout;
    const command = context.config.worktree?.setup;
    if (!checkout && command !== undefined) return command;
    // Compared with the checkout that has the dependencies: a hook, the remote or earlier plans may have changed one too.
    const head = checkout === at.checkout ? at.head : await resolveCommit(repository.git, "HEAD");
    const manifests = (await compareTrees(repository, head, tree)).changes.filter((change) => isManifest(change.path));
    if (manifests.length === 0) return undefined;
    if (command !== undefined) return command;
    // Whoever has the new manifest in the checkout already has installed there too.
    const { statuses } = await readRepoState(
      context,
      { ...at, head, checkout },
      manifests.map((change) => change.path),
    );
    const unseen = manifests
      .filter((change) => !isOnDisk(statuses.get(change.path), change))
      .map((change) => change.path);
    const advice = "Set worktree.setup in .mfcrc to install them first.";
    if (unseen.length > 0)
      report.warn(`The change touches ${listSome(unseen)}, but the checks ran with your old dependencies. ${advice}`);
    return undefined;
  }
}

function isOnDisk(status: PathStatus | undefined, { after }: EntryChange): boolean {
  return status !== undefined && (isDiskFile(status.disk) ? status.disk.blobId : undefined) === after?.id;
}

/** All that running checks and hooks needs. */
export interface CheckHost extends CommandOwner {
  readonly worktree: PlanWorktree;
}

export function checkHostFor<Owner extends CommandOwner>(owner: Owner, claim: Claim): Owner & CheckHost {
  return { ...owner, worktree: new PlanWorktree(owner, claim) };
}
