import { unique } from "../../base/collections.js";
import { CheckLog } from "../../checks/check-log.js";
import { touchedBy } from "../../checks/job.js";
import { fileAtFault } from "../../formats/file-at-fault.js";
import { compareTrees } from "../../git/objects/diff.js";
import type { EntryChange } from "../../model/entry.js";
import { EXIT_CODES, isCheckFailure } from "../../model/errors/codes.js";
import type { ErrorReport } from "../../model/errors/error-report.js";
import type { MfcError } from "../../model/errors/errors.js";
import { addUsage, type Usage } from "../../model/generation.js";
import { sourcePathOf, touchedPathsOf, type ChangePlan } from "../../model/plan.js";
import type { QueueSummary } from "../../model/queue.js";
import type {
  CheckResult,
  ExecutionResult,
  FileStat,
  ImportsByFile,
  Outcome,
  PlanLog,
  ResolvedConflict,
  RollbackAction,
} from "../../model/results.js";
import { StaleWriteError } from "../../model/stale.js";
import type { PullRequest } from "../../model/team/pull-requests.js";
import type { OrderedPlan } from "../input/order.js";
import type { Base } from "../repo/base.js";
import type { Context } from "../repo/context.js";
import type { Step } from "../tree/bound-plan.js";
import { newRecord } from "./new-record.js";

export interface ReportFacts extends Pick<
  PlanLog,
  "undoes" | "requestedBranch" | "options" | "earlierFailures" | "skipped" | "fixes"
> {
  branch: string;

  suggestsFix?: boolean;
}

/** How far an attempt got. It has a commit once the hooks have passed. */
export interface Proposed {
  base: Base;
  tree: string;
  message: string;
  commit?: string;
  stats?: FileStat[];
}

/** Gathers what happens to one plan, for its result and its record. */
export class Report extends CheckLog {
  proposed: Proposed | undefined;
  resolvedConflicts: ResolvedConflict[] = [];
  /** Present once the remote has the commit on a request's branch. */
  pullRequest: PullRequest | undefined;
  /** What the failed attempt would have changed, if it got as far as writing a tree. */
  private discarded: EntryChange[] | undefined;
  private hasTree = false;
  readonly queue: QueueSummary = { waitedMs: 0, checkedAgain: [] };
  private imports: ImportsByFile | undefined;
  private onTopOf: string | undefined;
  private startedAt: string | undefined;
  private prelude: CheckResult[] = [];
  private original: ChangePlan | undefined;
  private usage: Usage | undefined;
  private resolved: { step: Step; at: string; changesNothing: boolean }[] = [];
  private failedStep: Step | undefined;
  private baseCommit: string | null = null;

  constructor(
    protected readonly context: Context,
    /** The plan as the log is to hold it. */
    public plan: ChangePlan,
    private readonly facts: ReportFacts,
  ) {
    super(context.emit, plan.id);
  }

  get hasBegun(): boolean {
    return this.startedAt !== undefined;
  }

  /** Replaces the plan's files. Returns the new plan with the id that it was first logged under. */
  adopt({ plan, imports = this.imports, notes = [], onTopOf }: OrderedPlan): ChangePlan {
    this.plan = { ...plan, id: this.plan.id, createdAt: this.plan.createdAt };
    this.imports = imports;
    this.onTopOf = onTopOf;
    for (const note of notes) this.warn(note);
    return this.plan;
  }

  /** Keeps the commands that have run so far in the report of every attempt, because they produced the plan. */
  keepChecks(): void {
    this.prelude = [...this.checks];
  }

  /**
   * If a plan that is adopted later fails its checks, the log keeps the present one, so that its text is generated
   * again next time.
   */
  keepContent(): void {
    this.original = this.plan;
  }

  addUsage(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
  }

  /** Forgets the previous attempt, because only the last one is reported. */
  beginAttempt(baseCommit: string | null): void {
    this.startedAt ??= new Date().toISOString();
    this.baseCommit = baseCommit;
    this.checks = [...this.prelude];
    this.resolved = [];
    this.resolvedConflicts = [];
    this.hasTree = false;
    this.failedStep = undefined;
    this.proposed &&= { ...this.proposed, commit: undefined, stats: undefined };
  }

  resolve(step: Step, changesNothing: boolean): void {
    this.resolved.push({ step, at: new Date().toISOString(), changesNothing });
    this.context.emit({ type: "file:applied", planId: this.plan.id, path: step.change.path, phase: step.phase });
  }

  failAt(step: Step): void {
    this.failedStep = step;
  }

  propose(proposed: Proposed): void {
    this.proposed = proposed;
    this.hasTree = true;
  }

  /** After a failure, finds out what was thrown away. A fixer or a hook may have changed more than the plan, or less. */
  async noteDiscarded(): Promise<void> {
    if (!this.hasTree || !this.proposed) return;
    const { base, tree } = this.proposed;
    this.discarded = (await compareTrees(this.context.repository, base.commit, tree)).changes;
  }

  /** `changed` is false for a plan that turned out to change nothing. */
  success(changed: boolean): ExecutionResult {
    const stats = changed ? (this.proposed?.stats ?? []) : [];
    const touched = new Set(touchedBy({ stats }));
    return {
      planId: this.plan.id,
      status: "completed",
      phasesCompleted: this.plan.phases.length,
      filesChanged: unique([...this.resolvedPaths().filter((path) => touched.has(path)), ...touched]),
      ...(changed && { commit: this.proposed?.commit }),
      ...this.common(),
      diffstat: stats,
    };
  }

  failure(error: MfcError): ExecutionResult {
    const planId = this.plan.id;
    const common = { ...this.common(), error: this.withFixHint(error) };
    if (!this.hasBegun) return { planId, status: "failed", phasesCompleted: 0, filesChanged: [], ...common };
    return {
      planId,
      status: "rolled_back",
      phasesCompleted: this.failedStep?.phase ?? (this.resolved.length > 0 ? this.plan.phases.length : 0),
      filesChanged: this.resolvedPaths(),
      failedAt: this.failedAt(error),
      rollbackLog: this.rollbackLog(),
      ...common,
    };
  }

  /** Writes the record: while the plan waits or runs, or once it has `result`. */
  save(result?: ExecutionResult, error?: MfcError): Promise<void> {
    return this.context.plans.save(this.plan.id, this.record(result, error));
  }

  protected record(result?: ExecutionResult, error?: MfcError): PlanLog {
    const record = this.plannedRecord();
    if (!result) {
      const { branch } = this.facts;
      return this.hasBegun ? { ...record, status: "executing", executionStartedAt: this.startedAt, branch } : record;
    }
    const { status } = result;
    const files = record.files.map((row, index) => {
      const at = this.resolved[index]?.at;
      return at ? { ...row, executed: true, executedAt: at, rolledBack: status === "rolled_back" } : row;
    });
    const times = { executionStartedAt: this.startedAt, executionCompletedAt: new Date().toISOString() };
    return { ...record, status, ...times, ...this.ending(result, error), files };
  }

  protected plannedRecord(): PlanLog {
    const { options, earlierFailures } = this.facts;
    return { ...newRecord(this.plan, this.imports, this.facts), options, earlierFailures, onTopOf: this.onTopOf };
  }

  /** The parts of the record that say how the run ended, apart from its status. */
  protected ending(result: ExecutionResult, error: MfcError | undefined): Partial<PlanLog> {
    const {
      planId: _id,
      status: _status,
      phasesCompleted: _phases,
      filesChanged: _files,
      diff: _diff,
      ...outcome
    } = result;
    return {
      ...(outcome satisfies Outcome),
      failureReason: error?.message,
      staleFiles: error instanceof StaleWriteError ? error.files : undefined,
      candidate: this.proposed?.commit,
      ...(this.original && error?.exitCode === 1 && { planContent: this.original }),
    };
  }

  private withFixHint(error: MfcError): ErrorReport {
    const report = error.report();
    const isCurable = (isCheckFailure(error) && !error.failsOnTarget) || error.exitCode === EXIT_CODES.NO_MATCH;
    if (!this.facts.suggestsFix || !isCurable || this.original) return report;
    const hint =
      `${error.hint ?? ""} To send only the correction, use \`git mfc apply FILE --fix ${this.plan.id}\`.`.trim();
    return {
      ...report,
      hint,
      problems: report.problems?.map((one) => (one.hint === error.hint ? { ...one, hint } : one)),
    };
  }

  protected common(): Outcome {
    const { waitedMs, checkedAgain, batch } = this.queue;
    return {
      branch: this.facts.branch,
      ...(this.facts.options?.pr && { via: "pr" as const }),
      ...(this.pullRequest && { pullRequest: this.pullRequest }),
      ...(this.resolvedConflicts.length > 0 && { resolved: this.resolvedConflicts }),
      ...(this.usage && { usage: this.usage }),
      ...((waitedMs > 0 || checkedAgain.length > 0 || batch) && { queue: this.queue }),
      checks: this.checks,
      warnings: this.warnings,
    };
  }

  private resolvedPaths(): string[] {
    return unique(this.resolved.flatMap(({ step }) => touchedPathsOf(step.change)));
  }

  private failedAt(error: MfcError): ExecutionResult["failedAt"] {
    const [problem] = error.problems;
    const steps = this.resolved.map(({ step }) => step);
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
    const steps = this.resolved.flatMap(({ step, changesNothing }) => (changesNothing ? [] : step.change));
    const planned = unique(steps.flatMap(touchedPathsOf));
    const read = new Set(steps.flatMap((change) => sourcePathOf(change) ?? []));
    const existed = new Map(
      this.discarded?.map(({ path, before }) => [path, before !== null]) ??
        planned.map((path) => [path, read.has(path)]),
    );
    const common = { gitRef: this.baseCommit ?? "HEAD", success: true, timestamp: new Date().toISOString() };
    return unique([...planned.filter((file) => existed.has(file)), ...existed.keys()])
      .toReversed()
      .map((file) => ({ file, action: existed.get(file) ? "restore_from_git" : "delete_file", ...common }));
  }
}
