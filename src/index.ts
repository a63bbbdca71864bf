// The public API.
export { ChangePlanExecutor, executeChangePlan } from "./api/change-plan-executor.js";
export { DependencyGraphBuilder } from "./api/dependency-graph-builder.js";
export { FileAnalyzer, createChangePlan } from "./api/file-analyzer.js";
export type { Repository } from "./api/methods.js";
export { openRepository } from "./api/repository.js";
export { planJsonSchema } from "./api/schema.js";
export { serveWorker, type WorkerOptions } from "./operations/worker.js";
export { MfcError, type ErrorCode, type ErrorReport, type Problem } from "./model/errors/errors.js";
export { StaleWriteError, type StaleFile } from "./model/stale.js";

export type { PlanSource } from "./formats/read-plan.js";
export type {
  AnswerOptions,
  Ask,
  BuildExecution,
  BuildOptions,
  ResumeOptions,
  TaskExecution,
  TaskSummary,
} from "./model/build.js";
export type { Config, DirtyMode } from "./model/config.js";
export type { EventType, MfcEvent } from "./model/events.js";
export type { GenerationRequest, Usage } from "./model/generation.js";
export type { GlancedPlan, GlancedWorktree, GlanceResult, Verdict } from "./model/views/glance.js";
export type {
  HooksOptions,
  HooksResult,
  StagedOptions,
  StagedResult,
  StaleWork,
  TurnOptions,
  TurnResult,
} from "./model/hooks.js";
export type { ImpactResult, ImpactedFile } from "./model/impact.js";
export type { LoggedEvent } from "./model/logged-event.js";
export type {
  ApplyOptions,
  BranchOptions,
  DoctorOptions,
  EventsOptions,
  GcOptions,
  Generate,
  ImpactOptions,
  InputFormat,
  LandOptions,
  Page,
  PlanOptions,
  ReadOptions,
  RunOptions,
  ShowOptions,
} from "./model/options.js";
export type {
  ChangePhase,
  ChangePlan,
  Check,
  Edit,
  FileChange,
  PlanInput,
  PlanValidation,
  Refactor,
} from "./model/plan.js";
export type { CancelResult, QueueSummary } from "./model/queue.js";
export type { FeatureRequirement } from "./model/requirement.js";
export type {
  CheckResult,
  ExecutionResult,
  FileRow,
  FileStat,
  PlanLog,
  PlanStatus,
  RecoveryReport,
  QueuedResult,
  RollbackAction,
  WaitResult,
} from "./model/results.js";
export type {
  DiffResult,
  ForgetResult,
  RestoreResult,
  SnapshotDiff,
  SnapshotsResult,
  WhyResult,
  WorktreeSnapshot,
} from "./model/snapshots.js";
export type {
  DiffOptions,
  LandWorkOptions,
  LogFilter,
  RemoveOptions,
  RestoreOptions,
  SnapshotDiffOptions,
  SnapshotsOptions,
  StartOptions,
  SyncOptions,
  UndoOptions,
  WhyOptions,
} from "./model/work-options.js";
export type {
  QueuedPlan,
  RemoveResult,
  StartResult,
  StatusResult,
  SyncedWorktree,
  SyncResult,
  WorktreeState,
  WorktreeStatus,
} from "./model/worktrees.js";
export type { PullRequest } from "./model/team/pull-requests.js";
export type { DoctorReport } from "./operations/doctor.js";
export type { GcResult } from "./operations/gc.js";
export type { InitResult } from "./operations/init.js";
export type { ShownPlan } from "./operations/log.js";
export type { FileReading } from "./operations/read.js";
export type { DependencyGraph } from "./plan/order/graph.js";
