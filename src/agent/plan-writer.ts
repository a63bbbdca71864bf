import pLimit from "p-limit";
import { required } from "../base/collections.js";
import {
  changesBetween,
  landPlan,
  orderInput,
  scratchCommit,
  startPlan,
  targetAt,
  type Execution,
  type LandPlan,
  type OrderedPlan,
  type PlanOutcome,
  type PlanRequest,
} from "../engine/index.js";
import { MfcError, refuseIfAny, toMfcError } from "../model/errors/errors.js";
import type { GenerationContext, Generator } from "../model/generation.js";
import { filesOf, lacksContent, touchedPathsOf, type ChangePlan, type FileChange } from "../model/plan.js";
import type { Task } from "../model/task.js";
import { chooseGenerator } from "./choose-generator.js";
import { generate } from "./generate.js";
import { generatedFiles } from "./generated-files.js";
import { repairTask, writingTask } from "./plan-tasks.js";
import { repairUntilDone, type Attempt } from "./repair-loop.js";
import { concurrencyOf, retriesOf } from "./retry.js";

/**
 * Lands a plan. If some of its files have no content and a generator is configured, the generator writes them first.
 */
export const generateAndLand: LandPlan = async (execution, ordered) => {
  const needsText = !execution.options.generate && filesOf(ordered.plan).some(lacksContent);
  const generator = needsText ? chooseGenerator(execution.context) : undefined;
  if (!generator) return landPlan(execution, ordered);
  refuseIfAny(ordered.problems);
  return new PlanWriter(execution, ordered, generator).writeAndLand();
};

/** Writes the files phase by phase in temporary commits, and then lands all their changes as one plan. */
class PlanWriter {
  private readonly plan: ChangePlan;
  private readonly written: GenerationContext["earlierTasks"];
  private readonly oneAtATime = pLimit(1);
  private base: string | null = null;
  private tip: string | null = null;

  constructor(
    private readonly execution: Execution,
    private readonly ordered: OrderedPlan,
    private readonly generator: Generator,
  ) {
    this.plan = ordered.plan;
    this.written = filesOf(this.plan)
      .filter((file) => !lacksContent(file) && file.operation !== "delete")
      .map(({ path, reason }) => ({ id: path, title: reason ?? `Write ${path}`, files: [path] }));
  }

  /** A result that fails its checks goes back to the generator for repair. */
  async writeAndLand(): Promise<PlanOutcome> {
    await this.write();
    let outcome: PlanOutcome | undefined;
    await this.finish(repairTask(this.plan), this.execution.context.signal, async () => {
      outcome = await landPlan(this.execution, await this.result());
    });
    return required(outcome);
  }

  /**
   * Makes attempts at a task until one succeeds. A question fails the plan, because nobody is there to answer it. If
   * `land` is given, the generator is used only after that has failed.
   */
  private async finish(task: Task, signal: AbortSignal | undefined, land?: () => Promise<void>): Promise<void> {
    const { context, target, options, planId, report } = this.execution;
    const attempts: Attempt[] = [];
    const requestOn = (commit: string | null = null): PlanRequest => ({
      context: { ...context, signal },
      target: targetAt(commit, target.name),
      options,
    });
    const begin = async (isFirst: boolean): Promise<Attempt> => {
      signal?.throwIfAborted();
      if (land && !isFirst) await this.catchUp();
      const attempt: Attempt = { attempt: attempts.length + 1, base: this.tip, generatedCode: null };
      attempts.push(attempt);
      if (land && isFirst) return attempt;
      context.emit({ type: "plan:progress", planId, message: `Generating: ${task.title}` });
      await generate(requestOn(attempt.base), this.generator, attempt, {
        task,
        earlierAttempts: attempts,
        base: this.base,
        earlierTasks: [...this.written],
        onUsage: (usage) => report.addUsage(usage),
      }).catch((error: unknown) => void (attempt.error = toMfcError(error, signal).report()));
      return attempt;
    };
    const apply = async (attempt: Attempt): Promise<void> => {
      if (attempt.generatedCode === null) return;
      const { files, base, warnings } = await generatedFiles(requestOn(attempt.base), attempt, task);
      await this.oneAtATime(() => this.add(files, base));
      attempt.commit = this.tip ?? undefined;
      this.written.push({ id: task.id, title: task.title, files: files.flatMap(touchedPathsOf) });
      for (const warning of warnings) report.warn(warning);
    };
    const { question, error } = await repairUntilDone({
      config: context.config,
      signal,
      retries: retriesOf(context.config),
      begin,
      apply,
      land,
      changesSince: (base) => changesBetween(context, base, this.tip),
    });
    if (error) throw new MfcError(error.code, error.message, error);
    if (question === undefined) return;
    const hint = "Put the answer in that file's reason, and apply the plan again.";
    throw new MfcError("GENERATOR_FAILED", `The generator asks about ${task.id}: ${question}`, { hint });
  }

  private async write(): Promise<void> {
    const files = filesOf(this.plan);
    // Nobody should pay for text that cannot land, so the plan is first tried with empty files.
    await this.catchUp();
    const blank = files.map((file) => (lacksContent(file) ? { ...file, content: "" } : file));
    await scratchCommit(this.execution, this.base, { files: blank }, () => {});
    this.execution.report.keepContent();

    await this.add(files.filter((file) => !lacksContent(file)));
    for (const phase of this.plan.phases) await this.writeTogether(phase.files.filter(lacksContent));
    const withMode = files.filter((file) => lacksContent(file) && file.executable !== undefined);
    await this.add(withMode.map(({ path, executable }) => ({ path, operation: "modify", executable })));
  }

  /** Rebases the written files onto the target's current commit, because that is what the checks will see. */
  private async catchUp(): Promise<void> {
    const commit = await startPlan(this.execution, this.ordered);
    if (commit === this.base) return;
    const changes = await changesBetween(this.execution.context, this.base, this.tip);
    this.base = this.tip = commit;
    await this.add(changes);
  }

  private async add(files: FileChange[], base?: string): Promise<void> {
    if (files.length === 0) return;
    this.tip = await scratchCommit(this.execution, this.tip, { files, base }, (text) =>
      this.execution.report.warn(text),
    );
    if (this.tip !== null) await this.execution.runner.pin(this.tip);
  }

  /** The first failure stops the others. */
  private async writeTogether(files: FileChange[]): Promise<void> {
    const { config, signal: outer } = this.execution.context;
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, ...(outer ? [outer] : [])]);
    const limit = pLimit(concurrencyOf(config));
    const writing = files.map((file) => limit(() => this.finish(writingTask(this.plan, file), signal)));
    try {
      await Promise.all(writing);
    } finally {
      stop.abort();
      await Promise.allSettled(writing);
    }
  }

  /** The plan to land. Each planned file keeps its reason, its order and its expected hash. */
  private async result(): Promise<OrderedPlan> {
    const { phases: _phases, validationResult: _result, ...fields } = this.plan;
    const planned = new Map(filesOf(this.plan).map((file) => [file.from ?? file.path, file]));
    const changes = await changesBetween(this.execution.context, this.base, this.tip);
    const changed = new Set(changes.map((change) => change.path));
    const files = changes.map((change): FileChange => {
      const { reason, priority, dependencies, expectedHash, hashRecorded } = planned.get(change.path) ?? {};
      const kept = dependencies?.filter((file) => changed.has(file));
      return { ...change, reason, priority, dependencies: kept, expectedHash, hashRecorded };
    });
    return orderInput(this.execution, { ...fields, files });
  }
}
