import { unique } from "../../base/collections.js";
import { fileAtFault } from "../../formats/file-at-fault.js";
import type { MfcError } from "../../model/errors/errors.js";
import { addUsage, type Usage } from "../../model/generation.js";
import { sourcePathOf, touchedPathsOf, type ChangePlan } from "../../model/plan.js";
import type {
  CheckResult,
  ExecutionResult,
  FileStat,
  ImportsByFile,
  Outcome,
  PlanLog,
  RollbackAction,
} from "../../model/results.js";
import { StaleWriteError } from "../../model/stale.js";
import { touchedBy } from "../checks/check-target.js";
import type { Context } from "../repo/context.js";
import type { Step } from "../tree/bound-plan.js";

export function newRecord(
  plan: ChangePlan,
  imported: ImportsByFile | undefined,
  facts: Pick<PlanLog, "undoes" | "requestedBranch">,
): PlanLog {
  const files = plan.phases.flatMap((phase, index) =>
    phase.files.map(({ path, from, operation, dependencies = [], reason = "" }) => {
      const imports = imported?.get(path);
      return { path, from, operation, phase: index, dependencies, imports, reason, executed: false, rolledBack: false };
    }),
  );
  const { id: planId, featureId, createdAt } = plan;
  const { undoes, requestedBranch } = facts;
  return { planId, featureId, createdAt, status: "planned", undoes, requestedBranch, files, planContent: plan };
}

/** Gathers what happens to one plan, for its result and its record. */
export class Report {
  imports: ImportsByFile | undefined;
  private readonly warnings = new Set<string>();
  private startedAt: string | undefined;
  private checks: CheckResult[] = [];
  /** What ran to produce the plan, and so belongs to every round. */
  private prelude: CheckResult[] | undefined;
  private original: ChangePlan | undefined;
  private usage: Usage | undefined;
  private staged: { step: Step; at: string }[] = [];
  private failedStep: Step | undefined;
  private baseCommit: string | null = null;
  private candidate: { commit: string; stats: FileStat[] } | undefined;

  constructor(
    private readonly context: Context,
    /** The plan as the log is to hold it. */
    public plan: ChangePlan,
    private readonly facts: { branch: string; dryRun: boolean; undoes?: string; requestedBranch?: string },
  ) {}

  get undoes(): string | undefined {
    return this.facts.undoes;
  }

  get hasBegun(): boolean {
    return this.startedAt !== undefined;
  }

  warn(message: string): void {
    this.warnings.add(message);
  }

  adopt(plan: ChangePlan): void {
    this.plan = plan;
    this.prelude ??= [...this.checks];
  }

  /** If the plan that is adopted later fails its checks, the log keeps this one, to be generated afresh. */
  keepContent(): void {
    this.original = this.plan;
  }

  addUsage(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
  }

  /** Forgets the last round: only the one that decides is reported. */
  beginRound(baseCommit: string | null): void {
    this.startedAt ??= new Date().toISOString();
    this.baseCommit = baseCommit;
    this.checks = [...(this.prelude ?? [])];
    this.staged = [];
    this.failedStep = this.candidate = undefined;
  }

  stage(step: Step): void {
    this.staged.push({ step, at: new Date().toISOString() });
    this.context.emit({ type: "file:applied", planId: this.plan.id, path: step.change.path, phase: step.phase });
  }

  failAt(step: Step): void {
    this.failedStep = step;
  }

  built(commit: string, stats: FileStat[]): void {
    this.candidate = { commit, stats };
  }

  addCheck(check: CheckResult): void {
    this.checks.push(check);
    this.context.emit({ type: "check:finished", planId: this.plan.id, check });
  }

  /** `changed` is false for a plan that turned out to change nothing. */
  success(changed: boolean): ExecutionResult {
    const stats = changed ? (this.candidate?.stats ?? []) : [];
    const touched = new Set(touchedBy({ stats }));
    return {
      planId: this.plan.id,
      status: "completed",
      phasesCompleted: this.plan.phases.length,
      filesChanged: unique([...this.stagedPaths().filter((path) => touched.has(path)), ...touched]),
      ...(changed && !this.facts.dryRun && { commit: this.candidate?.commit }),
      ...this.common(),
      diffstat: stats,
    };
  }

  failure(error: MfcError): ExecutionResult {
    const planId = this.plan.id;
    const common = { ...this.common(), error: error.report() };
    if (!this.hasBegun) return { planId, status: "failed", phasesCompleted: 0, filesChanged: [], ...common };
    return {
      planId,
      status: "rolled_back",
      phasesCompleted: this.failedStep?.phase ?? (this.staged.length > 0 ? this.plan.phases.length : 0),
      filesChanged: this.stagedPaths(),
      failedAt: this.failedAt(error),
      rollbackLog: this.rollbackLog(),
      ...common,
    };
  }

  /** The record while the plan waits or runs, or once it has `result`. A dry run stays planned. */
  record(result?: ExecutionResult, error?: MfcError): PlanLog {
    const record = newRecord(this.plan, this.imports, this.facts);
    const { dryRun, branch } = this.facts;
    if (!result) {
      const running = this.hasBegun && !dryRun;
      return running ? { ...record, status: "executing", executionStartedAt: this.startedAt, branch } : record;
    }
    const { planId: _id, status, phasesCompleted: _phases, filesChanged: _files, diff: _diff, ...outcome } = result;
    const ending = {
      ...(outcome satisfies Outcome),
      failureReason: error?.message,
      staleFiles: error instanceof StaleWriteError ? error.files : undefined,
      candidate: this.candidate?.commit,
      ...(this.original && error?.exitCode === 1 && { planContent: this.original }),
    };
    if (dryRun && this.plan.validationResult.valid) return { ...record, ...ending };
    const files = record.files.map((row, index) => {
      const at = this.staged[index]?.at;
      return at ? { ...row, executed: true, executedAt: at, rolledBack: status === "rolled_back" } : row;
    });
    const times = { executionStartedAt: this.startedAt, executionCompletedAt: new Date().toISOString() };
    return { ...record, status, ...times, ...ending, files };
  }

  private common(): Outcome {
    const { branch, dryRun } = this.facts;
    return {
      branch,
      ...(dryRun && { dryRun }),
      ...(this.usage && { usage: this.usage }),
      checks: this.checks,
      warnings: [...this.warnings],
    };
  }

  private stagedPaths(): string[] {
    return unique(this.staged.flatMap(({ step }) => touchedPathsOf(step.change)));
  }

  private failedAt(error: MfcError): ExecutionResult["failedAt"] {
    const [problem] = error.problems;
    const steps = this.staged.map(({ step }) => step);
    const paths = steps.map(({ change }) => change.path);
    const stale = error instanceof StaleWriteError ? error.file_path : "";
    const blamed =
      problem?.file ??
      paths.filter((path) => stale.endsWith(`/${path}`)).toSorted((a, b) => b.length - a.length)[0] ??
      fileAtFault(problem?.detail ?? "", paths);
    const step = this.failedStep ?? steps.find(({ change }) => change.path === blamed);
    const phase = step?.phase ?? Math.max(this.plan.phases.length - 1, 0);
    return { phase, file: step?.change.path ?? problem?.file ?? "", error: error.message };
  }

  private rollbackLog(): RollbackAction[] {
    const existed = new Set(this.staged.flatMap(({ step }) => sourcePathOf(step.change) ?? []));
    const common = { gitRef: this.baseCommit ?? "HEAD", success: true, timestamp: new Date().toISOString() };
    return this.stagedPaths()
      .toReversed()
      .map((file) => ({ file, action: existed.has(file) ? "restore_from_git" : "delete_file", ...common }));
  }
}
