import { required } from "../base/collections.js";
import { pinCommit, unpinCommit } from "../git/refs/refs.js";
import type { Target, TargetState } from "../git/refs/target.js";
import type { Content } from "../workspace/check-out.js";
import type { Dropped } from "../workspace/languages/language.js";
import type { Received } from "../workspace/settings.js";
import { Workspace } from "../workspace/workspace.js";
import type { CheckLog } from "./check-log.js";
import { dependenciesFor } from "./choose-packages.js";
import { silenced, type CheckContext, type CommandOwner } from "./owner.js";
import { runsAtOnce, startRun, type RunsOn } from "./run-limit.js";
import { assertInstalled, runSetup, uninstallDropped } from "./setup.js";
import { WorkspaceSite, type CheckRunner, type Site } from "./site.js";

export interface RunnerOptions {
  /** The descriptor of the lock that keeps recovery away from the plan. */
  claim?: number;
  /** After a failure, the workspace stays as it is until `release`. */
  keepsFailure?: boolean;
  /** What a worker was sent. It is `undefined` on the user's machine. */
  received?: Received;
}

/** What one plan holds for its checks and hooks. */
interface Held {
  /**
   * The plan's signal, and not that of `stoppedBy`. A run that is stopped early lets git finish, so that the workspace
   * can be reused.
   */
  signal: AbortSignal | undefined;
  workspace?: Workspace;
  pinned?: string;
  /** The keys of the manifests for which the usual install has failed or does not exist. It is not tried again. */
  cannotInstall: Set<string>;
  /** When the present run began, by `Date.now`. */
  runSince?: number;
}

/** A workspace that is ready, and whether its dependencies differ from the checkout's. */
export interface Opened {
  workspace: Workspace;
  hasOwnDependencies: boolean;
  /** The packages that the commit takes out of the manifests. */
  dropped: Dropped[];
}

/** Gives one plan's checks and hooks a run and a workspace. It takes each only once a command has to run. */
export class Runner implements CheckRunner {
  readonly context: CheckContext;
  readonly planId: string;
  readonly target: Target;
  readonly report: CheckLog;

  constructor(
    owner: CommandOwner,
    private readonly options: RunnerOptions = {},
    private readonly held: Held = { signal: owner.context.signal, cannotInstall: new Set() },
  ) {
    ({ context: this.context, planId: this.planId, target: this.target, report: this.report } = owner);
  }

  get runSince(): number | undefined {
    return this.held.runSince;
  }

  /** The same runner, whose commands also stop when `signal` fires. */
  stoppedBy(signal: AbortSignal): Runner {
    const { context, planId, target, report } = this;
    return new Runner({ planId, target, report, context: { ...context, signal } }, this.options, this.held);
  }

  /** Waits until a run may start, and calls `action` in it. The workspace is released before the next run starts. */
  async run<T>(action: () => Promise<T>, place: RunsOn = "here"): Promise<T> {
    if (this.held.runSince !== undefined) return action();
    const end = await startRun(this, place, () => this.release());
    this.held.runSince = Date.now();
    let keeps = this.options.keepsFailure;
    try {
      const result = await action();
      keeps = false;
      return result;
    } finally {
      this.held.runSince = undefined;
      try {
        if (!keeps) this.release();
      } finally {
        end();
      }
    }
  }

  /** Within a run, gives `use` a runner whose results are neither logged nor announced. */
  async aside<T>(use: (runner: Runner) => Promise<T>): Promise<T> {
    if (!this.options.keepsFailure) this.release();
    const { signal, runSince, cannotInstall } = this.held;
    const other = new Runner(silenced(this), {}, { signal, runSince, cannotInstall });
    return use(other).finally(() => other.release());
  }

  /** Makes the workspace hold `content`, and nothing else. */
  async setFiles(at: Pick<TargetState, "checkout">, content: Content, { willSupply = false } = {}): Promise<Workspace> {
    const { session, repository, config, emit } = this.context;
    emit({ type: "plan:progress", planId: this.planId, message: "Preparing the workspace" });
    const settings = {
      ...config.worktree,
      concurrency: runsAtOnce(this.context, "here"),
      received: this.options.received,
    };
    const workspace = (this.held.workspace ??= new Workspace(session, settings, this.held.signal));
    this.warn(await workspace.setFiles(content, at.checkout ?? repository.checkout, { willSupply }));
    return workspace;
  }

  /**
   * Like `setFiles`, and also supplies matching dependencies. `forCompiler` skips copying the checkout's, because the
   * compiler reads those where they are. An install may run the commit's own scripts, so the usual install runs only
   * `forChecks`, or in a project that has checks.
   */
  async open(at: TargetState, content: Content, { forCompiler = false, forChecks = false } = {}): Promise<Opened> {
    const workspace = await this.setFiles(at, content, { willSupply: !forCompiler });
    const { cannotInstall } = this.held;
    const mayInstall = (key: string): boolean =>
      (forChecks || !!this.context.config.checks?.length) && !cannotInstall.has(key);
    const need = { tree: content.tree, received: this.options.received, mayInstall };
    const chosen = await dependenciesFor(this, workspace, at, need);
    const { setup, instead, dropped = [], toUninstall = [] } = chosen;
    const hasOwnDependencies = (setup ?? instead) !== undefined || toUninstall.length > 0;
    if (hasOwnDependencies || !forCompiler) this.warn(await workspace.supplyFiles({ setup, instead }));
    // This comes before the install, which brings a package back if it is still needed.
    if (!workspace.supply.copies.isInstalled) await uninstallDropped(this, workspace, toUninstall);
    if (setup && !workspace.supply.copies.isInstalled && !(await runSetup(this, workspace, at, content, setup))) {
      cannotInstall.add(setup.key);
      return this.open(at, content, { forCompiler });
    }
    if (setup) assertInstalled(workspace, setup);
    workspace.supply.unsuited = chosen.unsuited;
    workspace.supply.packageChange = chosen.packageChange;
    return { workspace, hasOwnDependencies, dropped };
  }

  async siteFor(at: TargetState, content: Content): Promise<Site> {
    return new WorkspaceSite(this, (await this.open(at, content, { forChecks: true })).workspace);
  }

  /**
   * Turns the workspace as the last command left it into a worktree on a new branch, and gives its path. If no command
   * ran, the worktree gets `content`.
   */
  async keepAs(branch: string, at: TargetState, content: Content & { head: string }): Promise<string> {
    if (!this.held.workspace) this.warn(await (await this.setFiles(at, content, { willSupply: true })).supplyFiles());
    return required(this.held.workspace).keepAs(branch, content.head);
  }

  /** Keeps `git gc` from pruning `commit` while something slow runs on it. */
  async pin(commit: string): Promise<void> {
    const { claim } = this.options;
    if (commit === this.held.pinned || claim === undefined) return;
    this.held.pinned = commit;
    const { repository } = this.context;
    // Git inherits the lock, so that if mfc is killed now, recovery cannot look for the ref before git has made it.
    await pinCommit(repository, repository.git.withLock(claim), this.planId, commit);
  }

  async unpin(): Promise<void> {
    if (this.held.pinned !== undefined) await unpinCommit(this.context.repository, this.planId);
  }

  release(): void {
    const { workspace } = this.held;
    this.held.workspace = undefined;
    workspace?.release();
  }

  private warn(warnings: string[]): void {
    for (const warning of warnings) this.report.warn(warning);
  }
}
