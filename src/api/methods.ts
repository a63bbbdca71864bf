// What a program can do with an open repository.
import type { PlanSource } from "../formats/read-plan.js";
import type { AnswerOptions, BuildExecution, BuildOptions, ResumeOptions } from "../model/build.js";
import type { EventType, MfcEvent } from "../model/events.js";
import type {
  HooksOptions,
  HooksResult,
  StagedOptions,
  StagedResult,
  StaleWork,
  TurnOptions,
  TurnResult,
} from "../model/hooks.js";
import type { ImpactResult } from "../model/impact.js";
import type { LoggedEvent } from "../model/logged-event.js";
import type * as schemas from "../model/options.js";
import type {
  ApplyOptions,
  BranchOptions,
  DoctorOptions,
  GcOptions,
  LandOptions,
  PlanOptions,
  RunOptions,
  ShowOptions,
} from "../model/options.js";
import type { ChangePlan } from "../model/plan.js";
import type { CancelResult } from "../model/queue.js";
import type { FeatureRequirement } from "../model/requirement.js";
import type { ExecutionResult, PlanLog, QueuedResult, RecoveryReport, WaitResult } from "../model/results.js";
import type {
  DiffResult,
  ForgetResult,
  RestoreResult,
  SnapshotDiff,
  SnapshotsResult,
  WhyResult,
} from "../model/snapshots.js";
import type { GlanceResult } from "../model/views/glance.js";
import type * as workOptions from "../model/work-options.js";
import type { RemoveResult, StartResult, StatusResult, SyncResult } from "../model/worktrees.js";
import type { DoctorReport } from "../operations/doctor.js";
import type { GcResult } from "../operations/gc.js";
import type { InitResult } from "../operations/init.js";
import type { ShownPlan } from "../operations/log.js";
import type { FileReading } from "../operations/read.js";

export interface Abortable {
  signal?: AbortSignal;
}

/**
 * The methods mirror the commands. `land`, `apply`, `applyById`, `run` and `undo` resolve with a result even when
 * nothing lands, but they reject with a `StaleWriteError` for a stale file. Every other failure rejects with an
 * `MfcError`.
 */
export interface Repository {
  /** The checkout's top folder, or the git folder of a bare repository. */
  readonly root: string;
  /** Listens to one type of event, or with "*" to all. Returns a function that stops listening. */
  on<Type extends EventType>(type: Type, listener: (event: MfcEvent<Type>) => void): () => void;
  on(type: "*", listener: (event: MfcEvent) => void): () => void;
  /** The events of every process that works on this repository, in order, until the signal fires. */
  events(options?: schemas.EventsOptions): AsyncIterable<LoggedEvent>;
  /** The `seq` of the latest event, or 0 if there is none. */
  lastEventSeq(): number;
  apply(source: PlanSource, options?: ApplyOptions): Promise<ExecutionResult>;
  /** Applies a logged plan. `planId` may be a unique prefix of its id. */
  applyById(planId: string, options?: ApplyOptions): Promise<ExecutionResult>;
  /** Lands the work of a branch, a worktree's folder or a commit. Default: the worktree that was opened. */
  land(source?: string, options?: workOptions.LandWorkOptions): Promise<ExecutionResult>;
  /**
   * Like `land`, in a background process. Resolves once the work has been read, or with the result if the landing ends
   * sooner.
   */
  landInBackground(source?: string, options?: workOptions.LandWorkOptions): Promise<QueuedResult | ExecutionResult>;
  applyByIdInBackground(
    planId: string,
    options?: Omit<ApplyOptions, "generate">,
  ): Promise<QueuedResult | ExecutionResult>;
  undoInBackground(
    planId?: string | string[],
    options?: workOptions.UndoOptions,
  ): Promise<QueuedResult | ExecutionResult>;
  /** Resolves once these plans have ended. Default: the background landings that nobody has waited for. */
  wait(planIds?: string[], options?: Abortable): Promise<WaitResult>;
  /** Makes the branch `name` and a worktree for it, ready to work in. */
  start(name: string, options?: workOptions.StartOptions): Promise<StartResult>;
  /** The queue, and what each worktree would land. */
  status(options?: workOptions.StatusOptions): Promise<StatusResult>;
  /**
   * What `status` last found, without waiting for git. Adds each worktree's last prompt and landing, and the running
   * checks.
   */
  glance(options?: Abortable): Promise<GlanceResult>;
  /**
   * Merges each worktree's target into it. Default: the worktree that was opened. A conflict resolves the promise too.
   */
  sync(names?: string[], options?: workOptions.SyncOptions): Promise<SyncResult>;
  /** What a source would land. Pass the result's `snapshot` to `land` to land exactly that. */
  diff(source?: string, options?: workOptions.DiffOptions): Promise<DiffResult>;
  /** How a snapshot's files differ from those of an earlier one, or else from its commit. */
  diffSnapshot(id: string, options?: workOptions.SnapshotDiffOptions): Promise<SnapshotDiff>;
  /** Removes worktrees, named by branch or folder, and their branches. If one of them cannot be removed, none is. */
  remove(names: string[], options?: workOptions.RemoveOptions): Promise<RemoveResult>;
  /** The snapshots of a worktree, even a removed one. Default: the worktree that was opened. */
  snapshots(name?: string, options?: workOptions.SnapshotsOptions): Promise<SnapshotsResult>;
  /** Deletes a worktree's snapshots, its prompts, and the files that `remove` kept. */
  forgetSnapshots(name?: string, options?: Abortable): Promise<ForgetResult>;
  /** Puts a snapshot's files back in its worktree, which is made again if it has been removed. */
  restore(id: string, options?: workOptions.RestoreOptions): Promise<RestoreResult>;
  /** The commit, landing, worktree, agent and prompts behind a file's latest change, or behind one line. */
  why(file: string, options?: workOptions.WhyOptions): Promise<WhyResult>;
  /** Stops a waiting or running plan, in whichever process it runs. */
  cancel(planId: string, options?: Abortable): Promise<CancelResult>;
  /** Checks or lands an agent's work, as its hook does at the end of a turn. */
  turn(options: TurnOptions): Promise<TurnResult>;
  /**
   * Validates and logs a plan. If it parses but is invalid, this resolves with `validationResult.valid` set to false.
   */
  plan(source: PlanSource | FeatureRequirement, options?: PlanOptions): Promise<ChangePlan>;
  /** Runs a program, given with its arguments, in a workspace, and lands what it changed. */
  run(command: string[], options?: RunOptions): Promise<ExecutionResult>;
  /** Moves a file or a folder, with what refers to it. Paths are relative to the folder that the repository was opened from. */
  move(from: string, to: string, options?: LandOptions): Promise<ExecutionResult>;
  /** Renames a top-level name or an `Outer.member` of `file`, wherever it is used. */
  rename(file: string, from: string, to: string, options?: LandOptions): Promise<ExecutionResult>;
  /** Reverses a landing. Several landings, or all those of a worktree or a session, are reversed in one commit. */
  undo(planId?: string | string[], options?: workOptions.UndoOptions): Promise<ExecutionResult>;
  log(filter?: workOptions.LogFilter): Promise<PlanLog[]>;
  show(planId: string, options?: ShowOptions): Promise<ShownPlan>;
  /** Paths are relative to the folder that the repository was opened from. */
  hash(paths: string[], options?: BranchOptions): Promise<Record<string, string>>;
  /** Reads each file as `hash` sees it. An ignored file is refused, and symbolic links are not followed. */
  read(paths: string[], options?: schemas.ReadOptions): Promise<FileReading[]>;
  /** Ranks the files of HEAD that the change described by `text` will probably touch. */
  impact(text: string, options?: schemas.ImpactOptions): Promise<ImpactResult>;
  /** Runs a task list. Resolves once the build has landed, failed or paused; rejects if it cannot start. */
  build(specPath: string, options?: BuildOptions): Promise<BuildExecution>;
  listBuilds(page?: schemas.Page): Promise<BuildExecution[]>;
  /** Default: the latest. */
  showBuild(buildId?: string, options?: Abortable): Promise<BuildExecution>;
  /** Default: the latest that has not ended. */
  resumeBuild(buildId?: string, options?: ResumeOptions): Promise<BuildExecution>;
  retryTask(buildId: string, taskId: string, options?: ResumeOptions): Promise<BuildExecution>;
  /** Only records the answer. Call `resumeBuild` to continue. */
  answerBuild(buildId: string, answer: string, options?: AnswerOptions): Promise<BuildExecution>;
  cancelBuild(buildId: string, options?: Abortable): Promise<BuildExecution>;
  installHooks(options?: HooksOptions): Promise<HooksResult>;
  uninstallHooks(options?: HooksOptions): Promise<HooksResult>;
  /** Checks what is staged, as the pre-commit hook does. Resolves even if a check fails. */
  checkStaged(options?: StagedOptions): Promise<StagedResult>;
  /** Lists the plans and builds that the last merge made stale, as the post-merge hook does. */
  staleAfterMerge(options?: Abortable): Promise<StaleWork>;
  recover(options?: Abortable): Promise<RecoveryReport>;
  gc(options?: GcOptions): Promise<GcResult>;
  init(options?: Abortable): Promise<InitResult>;
  doctor(options?: DoctorOptions): Promise<DoctorReport>;
}
