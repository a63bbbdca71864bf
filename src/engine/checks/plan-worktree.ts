import { listSome } from "../../base/collections.js";
import { compareTrees } from "../../git/objects/diff.js";
import { resolveCommit } from "../../git/refs/refs.js";
import type { TargetState } from "../../git/refs/target.js";
import { isManifest } from "../../git/worktree/dependencies.js";
import { Worktree, type WorktreeContent } from "../../git/worktree/worktree.js";
import { shellCommand } from "../../system/command.js";
import type { Run } from "../execution/execution.js";
import { noticeRewrites, runInWorktree } from "./run-in-worktree.js";

type Content = Omit<WorktreeContent, "source">;

/** A plan's worktree, taken only when something must run on files, with dependencies that suit the plan. */
export class PlanWorktree {
  /** The set-up command has run for what the worktree now holds. */
  hasInstalled = false;
  private worktree: Worktree | undefined;

  constructor(private readonly run: Run) {}

  /** The worktree as the last command left it, if there is one. */
  get current(): Worktree | undefined {
    return this.worktree;
  }

  /** Makes the worktree hold `content`, ready for commands. `staged` lists the paths of a change that the user made. */
  async show(site: TargetState, content: Content, staged?: string[]): Promise<Worktree> {
    const command = staged ? this.setupForStaged(staged) : await this.setupFor(site, content.tree);
    const worktree = await this.fill(site, command === undefined ? content : { ...content, copiesDependencies: true });
    this.hasInstalled = command !== undefined;
    if (command !== undefined) {
      await runInWorktree(this.run, worktree, { kind: "setup", name: "setup", command, argv: shellCommand(command) });
      await noticeRewrites(this.run, worktree, "The set-up command", true);
    }
    return worktree;
  }

  /** The same, without running anything. */
  async fill(site: TargetState, content: Content): Promise<Worktree> {
    const { context, plan, report } = this.run;
    context.emit({ type: "plan:progress", planId: plan.id, message: "Preparing the worktree" });
    const worktree = (this.worktree ??= new Worktree(context.session, context.config.worktree ?? {}, context.signal));
    const source = site.checkout ?? context.repository.checkout;
    for (const warning of await worktree.show({ ...content, source })) report.warn(warning);
    return worktree;
  }

  release(): void {
    this.worktree?.release();
    this.worktree = undefined;
  }

  /** Whoever edits a manifest in the checkout has installed there too, so the lack of a set-up needs no warning. */
  private setupForStaged(paths: string[]): string | undefined {
    return paths.some(isManifest) ? this.run.context.config.worktree?.setup : undefined;
  }

  /** The set-up command, if this tree needs it. */
  private async setupFor(site: TargetState, tree: string): Promise<string | undefined> {
    const { context, report } = this.run;
    const { repository } = context;
    // Against the commit of the checkout that lends them: a hook, the remote or earlier plans may have changed one too.
    const lender = site.checkout || !repository.checkout ? site.head : await resolveCommit(repository.git, "HEAD");
    const { changes } = await compareTrees(repository, lender, tree);
    const manifests = changes.map((change) => change.path).filter(isManifest);
    const command = context.config.worktree?.setup;
    const hasNothingToCopy = !site.checkout && !context.repository.checkout;
    if (command !== undefined) return manifests.length > 0 || hasNothingToCopy ? command : undefined;
    if (manifests.length > 0) {
      const advice = "Set worktree.setup in .mfcrc to install them first.";
      report.warn(`The plan changes ${listSome(manifests)}, but the checks ran with your old dependencies. ${advice}`);
    }
    return undefined;
  }
}
