// The interface to where a job's checks run, which is a workspace on this machine or on a worker.
import type { TargetState } from "../git/refs/target.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { MfcError } from "../model/errors/errors.js";
import type { Content } from "../workspace/check-out.js";
import type { Workspace } from "../workspace/workspace.js";
import { ChangesList } from "./changes-list.js";
import { runCheckCommand, type ChangedFiles, type CheckCommand } from "./check-command.js";
import { ownVariables } from "./environment.js";
import type { CommandOwner } from "./owner.js";
import { noticeRewrites } from "./run-command.js";
import { assertRightPackagesUsed } from "./setup.js";

/** One commit's files, on which checks run one after another. */
export interface Site {
  /** Everything that a verdict here depends on, besides the check and its files. */
  describe(): Promise<{ supply: unknown[]; variables: [name: string, value: string][] }>;
  /** Whether commands here may read files that mfc does not know. A worker can only tell after it has run one. */
  readonly readsOutside: boolean;
  /** Whether the last check read the list of changed files, if that is known. */
  readonly hasReadList: boolean | undefined;
  /**
   * Logs the check's result, and throws unless it passed. Each check starts with the tracked files as the commit has
   * them.
   */
  runCheck(check: CheckCommand, change: ChangedFiles): Promise<void>;
}

export interface CheckRunner extends CommandOwner {
  /** Calls `action` as one of the repository's runs. */
  run<T>(action: () => Promise<T>): Promise<T>;
  /** Within a run, gives `use` a runner whose results are neither logged nor announced. */
  aside<T>(use: (runner: CheckRunner) => Promise<T>): Promise<T>;
  /** Within a run, checks the files out again. An earlier site must not be used after this. */
  siteFor(at: TargetState, content: Content): Promise<Site>;
}

export class WorkspaceSite implements Site {
  hasReadList: boolean | undefined;
  private isUsed = false;

  /** A check may rewrite the files `mayFix` without a warning. */
  constructor(
    private readonly owner: CommandOwner,
    readonly workspace: Workspace,
    private readonly mayFix: string[] = [],
  ) {}

  get readsOutside(): boolean {
    return this.workspace.readsOutside;
  }

  async describe(): ReturnType<Site["describe"]> {
    const { workspace } = this;
    const { manifestsKey } = await workspace.tracked();
    const supply = [workspace.supply.copies.key, manifestsKey, workspace.conversions];
    return { supply, variables: ownVariables(this.owner.context.env) };
  }

  async runCheck(check: CheckCommand, change: ChangedFiles): Promise<void> {
    const { owner, workspace } = this;
    if (this.isUsed) await workspace.restoreTracked();
    this.isUsed = true;
    const list = new ChangesList(workspace, change.paths);
    this.hasReadList = undefined;
    try {
      await runCheckCommand(owner, workspace, check, { base: change.base, list: list.file });
    } catch (error) {
      if (error instanceof MfcError && isCheckFailure(error)) this.hasReadList = await list.wasRead({ mustKnow: true });
      throw error;
    }
    this.hasReadList = await list.wasRead({ mustKnow: change.isBatch ?? false });
    await noticeRewrites(owner, workspace, "A check", { except: this.mayFix });
    await assertRightPackagesUsed(workspace);
  }
}
