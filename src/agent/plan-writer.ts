import pLimit from "p-limit";
import { inspect } from "../engine/begin.js";
import type { Run } from "../engine/execution/execution.js";
import type { OrderedPlan } from "../engine/input/order.js";
import { orderInput } from "../engine/input/read-input.js";
import type { PlanRequest, Producer } from "../engine/input/request.js";
import { changesBetween, targetAt } from "../engine/repo/commits.js";
import { advance } from "../engine/tree/build-tree.js";
import { overwritesWholeFile } from "../engine/tree/stale.js";
import { MfcError, toMfcError } from "../model/errors/errors.js";
import type { Generation, GenerationContext, Generator } from "../model/generation.js";
import { filesOf, lacksContent, touchedPathsOf, type ChangePlan, type FileChange } from "../model/plan.js";
import type { Task } from "../model/task.js";
import { chooseGenerator } from "./choose-generator.js";
import type { FailedAttempt } from "./failed-attempts.js";
import { generate } from "./generate.js";
import { generatedFiles } from "./generated-files.js";
import { repairTask, writingTask } from "./plan-tasks.js";
import { backOff, concurrencyOf, isCheckFailure, isRetryable, retriesOf } from "./retry.js";

/** Lets a plan's files without content be written by the configured generator, if there is one. */
export function withWriter(request: PlanRequest): PlanRequest {
  const generator = request.options.generate ? undefined : chooseGenerator(request.context);
  if (!generator) return request;
  let writer: PlanWriter | undefined;
  const write: Producer = (run, failure) =>
    failure && writer ? writer.repair(failure) : (writer = new PlanWriter(request, run, generator)).write();
  return { ...request, write };
}

/** A question, which no retry answers. */
class Asked extends MfcError {
  constructor(task: Task, question: string) {
    const hint = "Put the answer in that file's reason, and apply the plan again.";
    super("GENERATOR_FAILED", `The generator asks about ${task.id}: ${question}`, { hint });
  }
}

/** Writes the files phase by phase on scratch commits, and gives their sum as the plan to check and land. */
class PlanWriter {
  private readonly plan: ChangePlan;
  private readonly written: GenerationContext["earlierTasks"];
  private readonly oneAtATime = pLimit(1);
  private base: string | null = null;
  private tip: string | null = null;
  private repairs = 0;

  constructor(
    private readonly request: PlanRequest,
    private readonly run: Run,
    private readonly generator: Generator,
  ) {
    this.plan = run.plan;
    this.written = filesOf(this.plan)
      .filter((file) => !lacksContent(file) && file.operation !== "delete")
      .map(({ path, reason }) => ({ id: path, title: reason ?? `Write ${path}`, files: [path] }));
  }

  async write(): Promise<OrderedPlan> {
    const files = filesOf(this.plan);
    // Nobody should pay for text that cannot land, so the plan is first tried with empty files.
    await this.catchUp();
    const blank = files.map((file) => (lacksContent(file) ? { ...file, content: "" } : file));
    await advance(this.request, this.base, blank, () => {});
    this.run.report.keepContent();

    await this.add(files.filter((file) => !lacksContent(file)));
    for (const phase of this.plan.phases) await this.writeTogether(phase.files.filter(lacksContent));
    const moded = files.filter((file) => lacksContent(file) && file.executable !== undefined);
    await this.add(moded.map(({ path, executable }) => ({ path, operation: "modify", executable })));
    return this.result();
  }

  /** Gives `undefined` where no further attempt is due. */
  async repair(error: MfcError): Promise<OrderedPlan | undefined> {
    const { config, signal } = this.request.context;
    if (!isCheckFailure(error) || (this.repairs += 1) > retriesOf(config)) return undefined;
    this.run.unlock();
    await backOff(config, this.repairs, signal);
    await this.catchUp();
    await this.complete(repairTask(this.plan), signal, [{ attempt: this.repairs, error: error.report() }]);
    return this.result();
  }

  /** Puts what is written on the target's present commit, which is what the checks see. */
  private async catchUp(): Promise<void> {
    const { commit } = (await inspect(this.run)).base;
    if (commit === this.base) return;
    const changes = await changesBetween(this.request.context, this.base, this.tip);
    this.base = this.tip = commit;
    await this.add(changes);
  }

  private async add(files: FileChange[]): Promise<void> {
    if (files.length === 0) return;
    this.tip = await advance(this.request, this.tip, files, (text) => this.run.report.warn(text));
    if (this.tip !== null) await this.run.pin(this.tip);
  }

  /** The first failure stops the others. */
  private async writeTogether(files: FileChange[]): Promise<void> {
    const { config, signal: outer } = this.request.context;
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, ...(outer ? [outer] : [])]);
    const limit = pLimit(concurrencyOf(config));
    const writing = files.map((file) => limit(() => this.complete(writingTask(this.plan, file), signal, [])));
    try {
      await Promise.all(writing);
    } finally {
      stop.abort();
      await Promise.allSettled(writing);
    }
  }

  private async complete(task: Task, signal: AbortSignal | undefined, failedAttempts: FailedAttempt[]): Promise<void> {
    const { context, target } = this.request;
    for (let failures = 1; ; failures += 1) {
      const attempt = (failedAttempts.at(-1)?.attempt ?? 0) + 1;
      const from = this.tip;
      const request = { ...this.request, context: { ...context, signal }, target: targetAt(from, target.name) };
      let change: string | undefined;
      try {
        const reply = await this.ask(request, task, attempt, failedAttempts);
        if ("question" in reply) throw new Asked(task, reply.question);
        change = reply.change;
        const { files, warnings } = await generatedFiles(request, change, task);
        await this.oneAtATime(() => this.take(task, files, from));
        return warnings.forEach((warning) => this.run.report.warn(warning));
      } catch (thrown) {
        const error = toMfcError(thrown, signal);
        if (!isRetryable(error) || error instanceof Asked || failures > retriesOf(context.config)) throw error;
        failedAttempts.push({ attempt, error: error.report(), change });
        await backOff(context.config, failures, signal);
      }
    }
  }

  private ask(request: PlanRequest, task: Task, attempt: number, failedAttempts: FailedAttempt[]): Promise<Generation> {
    request.context.signal?.throwIfAborted();
    request.context.emit({ type: "plan:progress", planId: this.plan.id, message: `Generating: ${task.title}` });
    return generate(request, this.generator, {
      task,
      attempt,
      failedAttempts,
      base: this.base,
      earlierTasks: [...this.written],
      onUsage: (usage) => this.run.report.addUsage(usage),
    });
  }

  /** Adds files that were written for the commit `from`. */
  private async take({ id, title }: Task, files: FileChange[], from: string | null): Promise<void> {
    const meanwhile = new Set((await changesBetween(this.request.context, from, this.tip)).map((file) => file.path));
    const lost = files
      .filter(overwritesWholeFile)
      .flatMap(touchedPathsOf)
      .find((file) => meanwhile.has(file));
    if (lost) throw new MfcError("GENERATOR_FAILED", `${lost} was changed meanwhile, for another file of the plan.`);
    await this.add(files);
    this.written.push({ id, title, files: files.flatMap(touchedPathsOf) });
  }

  /** The planned files keep their reasons and their guards. */
  private async result(): Promise<OrderedPlan> {
    const { phases: _phases, validationResult: _result, ...fields } = this.plan;
    const planned = new Map(filesOf(this.plan).map((file) => [file.from ?? file.path, file]));
    const changes = await changesBetween(this.request.context, this.base, this.tip);
    const changed = new Set(changes.map((change) => change.path));
    const files = changes.map((change): FileChange => {
      const { reason, priority, dependencies, expectedHash, hashRecorded } = planned.get(change.path) ?? {};
      const kept = dependencies?.filter((file) => changed.has(file));
      return { ...change, reason, priority, dependencies: kept, expectedHash, hashRecorded };
    });
    return orderInput(this.request, { ...fields, files });
  }
}
