import { pinCommit, unpinCommit } from "../git/refs/refs.js";
import type { TargetState } from "../git/refs/target.js";
import { Worktree, type WorktreeContent } from "../workspace/workspace.js";
import type { Claim } from "../store/claims.js";
import { concurrencyOfQueue } from "../engine/repo/context.js";
import type { CommandOwner } from "./run-command.js";
import { runSetup, setupFor } from "./setup.js";

type Content = Omit<WorktreeContent, "source">;

/** A plan's worktree, taken only when something must run on files, with dependencies that suit the plan. */
export class PlanWorktree {
  /** The worktree's dependencies are those of a set-up, and not the checkout's. */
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
    const worktree = await this.setFiles(at, content);
    const setup = await setupFor(this.owner, worktree, at, content.tree);
    this.hasInstalled = setup !== undefined;
    if (setup || content.copiesDependencies !== false) this.warn(await worktree.equip(setup));
    if (setup && !worktree.equipment.loans.isInstalled) await runSetup(this.owner, worktree, at, content, setup);
    return worktree;
  }

  /** The same, without running anything. */
  async fill(at: TargetState, content: Content): Promise<Worktree> {
    const worktree = await this.setFiles(at, content);
    this.warn(await worktree.equip());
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

  private async setFiles(at: TargetState, content: Content): Promise<Worktree> {
    const { context, planId } = this.owner;
    context.emit({ type: "plan:progress", planId, message: "Preparing the worktree" });
    const worktree = (this.worktree ??= new Worktree(
      context.session,
      { ...context.config.worktree, concurrency: concurrencyOfQueue(context.config) },
      context.signal,
    ));
    this.warn(await worktree.setFiles({ ...content, source: at.checkout ?? context.repository.checkout }));
    return worktree;
  }

  private warn(warnings: string[]): void {
    for (const warning of warnings) this.owner.report.warn(warning);
  }
}

/** All that running checks and hooks needs. */
export interface CheckHost extends CommandOwner {
  readonly worktree: PlanWorktree;
}

export function checkHostFor<Owner extends CommandOwner>(owner: Owner, claim: Claim): Owner & CheckHost {
  return { ...owner, worktree: new PlanWorktree(owner, claim) };
}
