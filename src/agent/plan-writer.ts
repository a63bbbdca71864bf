import pLimit from "p-limit";
import { required } from "../base/collections.js";
import {
  changesBetween,
  landPlan,
  orderInput,
  overwritesWholeFile,
  scratchCommit,
  startPlan,
  targetAt,
  type Execution,
  type LandPlan,
  type OrderedPlan,
  type PlanOutcome,
} from "../engine/index.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { MfcError, refuseIfAny, toMfcError } from "../model/errors/errors.js";
import type { Generation, GenerationContext, Generator, Usage } from "../model/generation.js";
import { filesOf, lacksContent, touchedPathsOf, type ChangePlan, type FileChange } from "../model/plan.js";
import type { Task } from "../model/task.js";
import { chooseGenerator } from "./choose-generator.js";
import type { FailedAttempt } from "./failed-attempts.js";
import { generate } from "./generate.js";
import { generatedFiles } from "./generated-files.js";
import { repairTask, writingTask } from "./plan-tasks.js";
import { attemptUntilDone, concurrencyOf, retriesOf, type Attempted } from "./retry.js";

/** Lands a plan, after the configured generator, if there is one, has written its files that have no content. */
export const generateAndLand: LandPlan = async (execution, ordered) => {
  const needsText = !execution.options.generate && filesOf(ordered.plan).some(lacksContent);
  const generator = needsText ? chooseGenerator(execution.context) : undefined;
  if (!generator) return landPlan(execution, ordered);
  refuseIfAny(ordered.problems);
  return new PlanWriter(execution, ordered, generator).writeAndLand();
};

/** Writes the files phase by phase on scratch commits, and gives their sum as the plan to check and land. */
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
    const { context } = this.execution;
    const failedAttempts: FailedAttempt[] = [];
    let outcome: PlanOutcome | undefined;
    await this.untilDone(context.signal, async (isFirst) => {
      if (!isFirst) {
        await this.catchUp();
        const repair = await this.attempt(repairTask(this.plan), context.signal, failedAttempts);
        if (repair.error) return repair;
      }
      try {
        outcome = await landPlan(this.execution, await this.result());
        return {};
      } catch (error) {
        if (!(error instanceof MfcError) || !isCheckFailure(error)) throw error;
        failedAttempts.push({ attempt: failedAttempts.length + 1, error: error.report() });
        return { error: error.report() };
      }
    });
    return required(outcome);
  }

  private async untilDone(
    signal: AbortSignal | undefined,
    attempt: (isFirst: boolean) => Promise<Attempted>,
  ): Promise<void> {
    const { config } = this.execution.context;
    const error = await attemptUntilDone({ config, signal, retries: retriesOf(config) }, attempt);
    if (error) throw new MfcError(error.code, error.message, error);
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
    const moded = files.filter((file) => lacksContent(file) && file.executable !== undefined);
    await this.add(moded.map(({ path, executable }) => ({ path, operation: "modify", executable })));
  }

  /** Puts what is written on the target's present commit, which is what the checks see. */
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
    if (this.tip !== null) await this.execution.worktree.pin(this.tip);
  }

  /** The first failure stops the others. */
  private async writeTogether(files: FileChange[]): Promise<void> {
    const { config, signal: outer } = this.execution.context;
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, ...(outer ? [outer] : [])]);
    const limit = pLimit(concurrencyOf(config));
    const writing = files.map((file) => {
      const failedAttempts: FailedAttempt[] = [];
      return limit(() =>
        this.untilDone(signal, () => this.attempt(writingTask(this.plan, file), signal, failedAttempts)),
      );
    });
    try {
      await Promise.all(writing);
    } finally {
      stop.abort();
      await Promise.allSettled(writing);
    }
  }

  /** Asks for one change and adds it. A failure joins `failedAttempts`; a question, which no retry answers, is thrown. */
  private async attempt(
    task: Task,
    signal: AbortSignal | undefined,
    failedAttempts: FailedAttempt[],
  ): Promise<Attempted> {
    const { context, target, options, planId, report } = this.execution;
    signal?.throwIfAborted();
    context.emit({ type: "plan:progress", planId, message: `Generating: ${task.title}` });
    const attempt = failedAttempts.length + 1;
    const from = this.tip;
    const request = { context: { ...context, signal }, target: targetAt(from, target.name), options };
    let reply: Generation | undefined;
    try {
      const onUsage = (usage: Usage): void => report.addUsage(usage);
      reply = await generate(request, this.generator, {
        task,
        attempt,
        failedAttempts,
        base: this.base,
        earlierTasks: [...this.written],
        onUsage,
      });
      if ("change" in reply) {
        const { files, warnings } = await generatedFiles(request, reply.change, task);
        // Whole content that was written beside other files must not wipe out what they have done since.
        await this.oneAtATime(() => this.add(files, (files.some(overwritesWholeFile) && from) || undefined));
        this.written.push({ id: task.id, title: task.title, files: files.flatMap(touchedPathsOf) });
        for (const warning of warnings) report.warn(warning);
        return {};
      }
    } catch (thrown) {
      const error = toMfcError(thrown, signal).report();
      failedAttempts.push({ attempt, error, change: reply && "change" in reply ? reply.change : undefined });
      return { error, changedSince: () => changesBetween(context, from, this.tip) };
    }
    const hint = "Put the answer in that file's reason, and apply the plan again.";
    throw new MfcError("GENERATOR_FAILED", `The generator asks about ${task.id}: ${reply.question}`, { hint });
  }

  /** The planned files keep their reasons and their guards. */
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
