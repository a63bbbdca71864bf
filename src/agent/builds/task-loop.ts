import { listSome, unique } from "../../base/collections.js";
import { changesBetween, tipOf } from "../../engine/index.js";
import type { Ask, TaskExecution } from "../../model/build.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import { newTask, type Task } from "../../model/task.js";
import { repairUntilDone } from "../repair-loop.js";
import { concurrencyOf, isRetryable, retriesOf } from "../retry.js";
import { applyAttempt, endAttempt, eventFacts, generateAttempt, recordResult } from "./attempts.js";
import { ownFixHint } from "./hints.js";
import { landBuild } from "./landing.js";
import { attemptByHand } from "./own-fix.js";
import { catchUp } from "./replay.js";
import type { BuildSession } from "./session.js";
import { branchOf, FINAL_ID, hasOpenQuestion, isFinished, lastAttempt, toExecution } from "./summary.js";
import { needsCode } from "./templates.js";

/** The last step is a task too, so that a failure of the project's checks is repaired in the same way as a task's. */
const FINAL_TASK = newTask({
  id: FINAL_ID,
  title: "Make the project's checks pass",
  action: "VERIFY",
  description: "Every task is done. The whole result must now pass the project's checks, its type check and its hooks.",
});

const REPAIR_WARNING = "To make the project's checks pass, a repair changed";

/** Thrown once a question is stored and nobody is there to answer it. */
export class Unanswered extends Error {}

/**
 * Applies the tasks one by one, in order. A later task is generated early if the tasks that it depends on are finished.
 */
export class TaskLoop {
  private readonly ahead = new Map<string, Promise<TaskExecution>>();
  private readonly stopAhead = new AbortController();

  constructor(
    private readonly session: BuildSession,
    private readonly ask: Ask | undefined,
  ) {}

  async run(): Promise<void> {
    const { record } = this.session;
    const due = record.tasks.filter(({ id }) => !isFinished(record, id));
    try {
      for (const [index, task] of due.entries()) {
        this.generateAhead(due.slice(index));
        await this.finish(task);
      }
    } finally {
      this.stopAhead.abort();
      await Promise.allSettled(this.ahead.values());
    }
    await this.finish(FINAL_TASK);
  }

  private generateAhead(due: Task[]): void {
    const { session, ahead } = this;
    const dueIds = new Set(due.map(({ id }) => id));
    // A new task may come before finished ones. A task that depends on those must then wait for the new one too.
    for (const { id, dependsOn } of session.record.tasks) if (dependsOn.some((one) => dueIds.has(one))) dueIds.add(id);
    const signal = AbortSignal.any([session.signal, this.stopAhead.signal]);
    for (const task of session.generator ? due.filter(needsCode) : []) {
      if (ahead.size >= concurrencyOf(session.config)) return;
      const last = lastAttempt(session.record, task.id);
      const isUntried = !ahead.has(task.id) && (!last || last.error?.code === "INTERRUPTED");
      if (!isUntried || task.dependsOn.some((id) => dueIds.has(id))) continue;
      const generating = generateAttempt(session, task, "generator", signal);
      generating.catch(() => {});
      ahead.set(task.id, generating);
    }
  }

  private async finish(task: Task): Promise<void> {
    this.session.record.currentTaskId = task.id;
    for (let question; (question = await this.tryUntilBlocked(task)) !== undefined;) {
      await this.askUser(task, question);
      // The user may have committed a fix while the question waited.
      await catchUp(this.session);
    }
  }

  /** Returns the question that blocks the task, or `undefined` once the task is finished. */
  private async tryUntilBlocked(task: Task): Promise<string | undefined> {
    const { session } = this;
    const { record } = session;
    const isAnswered = lastAttempt(record, task.id)?.question !== undefined;
    const early = await this.unfinishedAttempt(task);
    const byHand = early ? undefined : await attemptByHand(session, task);
    const first = early ?? byHand;
    const retries = this.retriesFor(task);
    const { question, error } = await repairUntilDone({
      config: session.config,
      signal: session.signal,
      retries: retries + (byHand && session.generator ? 1 : 0),
      begin: async (isFirst) => (isFirst && first) || this.begin(task, !isFirst || needsCode(task) || isAnswered),
      apply: (attempt) => this.apply(task, attempt),
      land: task === FINAL_TASK ? (attempt) => this.land(attempt) : undefined,
      ended: (attempt) => this.recordEnd(task, attempt),
      changesSince: (base) =>
        session.look(async (context) => changesBetween(context, base, await tipOf(context, branchOf(record)))),
    });
    if (byHand?.status === "completed")
      session.warn(`${task.id} passes its validation with your commits, so nothing was generated for it.`);
    if (!error) return question;
    record.error = error;
    const times = retries === 0 ? "once" : `${retries + 1} times`;
    const what = task === FINAL_TASK ? "The final checks have" : `${task.id} has`;
    return `${what} failed ${times}. ${error.message} What should be done differently? ${ownFixHint(record)}`;
  }

  /** An attempt that was generated early or in an earlier run, and that still has to be applied or answered. */
  private async unfinishedAttempt({ id }: Task): Promise<TaskExecution | undefined> {
    const { record } = this.session;
    const generating = this.ahead.get(id);
    if (this.ahead.delete(id)) return generating;
    const last = lastAttempt(record, id);
    return last?.status === "pending" || hasOpenQuestion(record, id) ? last : undefined;
  }

  /**
   * If a task's first attempt does not use the generator, it needs one retry, or the generator would never see an
   * answer.
   */
  private retriesFor(task: Task): number {
    const { record, config } = this.session;
    const least = !needsCode(task) && record.answers.some(({ taskId }) => taskId === task.id) ? 1 : 0;
    return Math.max(least, retriesOf(config, record.settings.maxRetries));
  }

  private async begin(task: Task, wantsGenerator: boolean): Promise<TaskExecution> {
    // The checks ran on the target as it is now, so the repair must start from that commit too.
    if (task === FINAL_TASK && wantsGenerator) await catchUp(this.session);
    return generateAttempt(this.session, task, wantsGenerator ? "generator" : "task");
  }

  private async apply(task: Task, attempt: TaskExecution): Promise<void> {
    await applyAttempt(this.session, task, attempt).catch((thrown: unknown) => {
      const error = toMfcError(thrown, this.session.signal);
      // The change has been paid for and did not cause this error, so keep it for `resume`.
      if (!isRetryable(error) && error.code !== "INTERNAL") attempt.status = "pending";
      throw error;
    });
  }

  private async land(attempt: TaskExecution): Promise<void> {
    const { session } = this;
    const { record } = session;
    await this.warnAboutRepairs();
    attempt.status = "validating";
    try {
      const result = await landBuild(session);
      recordResult(session, attempt, result);
      record.commit = result.commit;
    } catch (thrown) {
      endAttempt(attempt, toMfcError(thrown, session.signal).report());
      throw thrown;
    }
    // If the final checks pass the first time, the build does not list an attempt for them.
    if (attempt.attempt === 1) record.attempts = record.attempts.filter((other) => other !== attempt);
  }

  private async recordEnd(task: Task, attempt: TaskExecution): Promise<void> {
    const { session } = this;
    const { error } = attempt;
    if (attempt.status !== "failed") endAttempt(attempt, error);
    await session.save();
    const facts = eventFacts(task, attempt);
    if (error) session.opened.emit({ type: "task:failed", ...facts, error });
    else if (task !== FINAL_TASK) session.opened.emit({ type: "task:completed", ...facts });
    if (error && !session.generator) throw new MfcError(error.code, error.message, error);
  }

  /** No task asked for these changes, so the user should look at them. */
  private async warnAboutRepairs(): Promise<void> {
    const { record } = this.session;
    const repairs = record.attempts.filter(
      ({ taskId, commit, isOutdated }) => taskId === FINAL_ID && commit && !isOutdated,
    );
    const plans = await this.session.look((context) =>
      Promise.all(repairs.map(({ planId = "" }) => context.plans.loadIfSound(planId))),
    );
    const files = unique(plans.flatMap((plan) => plan?.files.map(({ path }) => path) ?? []));
    record.warnings = record.warnings.filter((warning) => !warning.startsWith(REPAIR_WARNING));
    if (files.length > 0) record.warnings.push(`${REPAIR_WARNING} ${listSome(files, 20)}.`);
  }

  private async askUser(task: Task, question: string): Promise<void> {
    const { session } = this;
    const { record, opened, signal } = session;
    Object.assign(record, { status: "paused", question });
    await session.save();
    opened.emit({ type: "build:question", buildId: record.id, taskId: task.id, question, build: toExecution(record) });
    const answer = (await this.ask?.(question, signal))?.trim();
    if (!answer) throw new Unanswered();
    record.answers.push({ taskId: task.id, question, answer });
    Object.assign(record, { status: "running", question: undefined, error: undefined });
    await session.save();
  }
}
