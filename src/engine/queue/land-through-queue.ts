import { required } from "../../base/collections.js";
import { NoWorkerError } from "../../checks/remote/no-worker.js";
import { isAncestor } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Ticket, TicketState } from "../../model/queue.js";
import { markFailed, markOvertaken } from "../../store/tickets.js";
import { bestEffort } from "../../system/plain-files.js";
import { publish, type PlanOutcome } from "../destinations/local-branch.js";
import { beforePush } from "../destinations/remote-branch.js";
import type { Draft, DraftOn } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { assertCheckoutCanFollow, isQuick } from "../prepare.js";
import type { Base } from "../repo/base.js";
import { tipOf } from "../repo/commits.js";
import { batchKeyOf, suspectsOf, wasCarried } from "./batch.js";
import { QueuePosition } from "./position.js";
import { asRefusal, attemptOn, type Attempt } from "./attempt.js";
import { checkWhileWanted } from "./watched-run.js";

/**
 * Waiting behind other plans uses none of these attempts. One is used when a user, another machine or an overtaking
 * plan moves the branch.
 */
const MOST_ATTEMPTS = 10;

/** Takes a place in the branch's queue, and does what the rules say until the plan has landed or has failed for good. */
export async function landThroughQueue(execution: Execution, draftOn: DraftOn): Promise<PlanOutcome> {
  // The plan is drafted before it joins the queue, so that the others know at once whether it is quick, and never wait
  // for its generator.
  const first = await draftOn().catch((thrown: unknown) => asRefusal(execution, thrown));
  const draft = first instanceof MfcError ? undefined : first;
  const quick = draft !== undefined && (await isQuick(execution, draft));
  const position = new QueuePosition(execution, {
    isQuick: quick,
    isMisfit: !draft,
    batchKey: quick ? undefined : batchKeyOf(execution, draft),
  });
  const queued = new QueuedLanding(execution, draftOn, position, draft);
  try {
    return await queued.land();
  } catch (error) {
    return (await queued.withdraw()) ?? Promise.reject(error);
  } finally {
    position.leave();
  }
}

class QueuedLanding {
  private attempt: Attempt | undefined;
  private members: Ticket[] = [];
  private attemptsOnTip = 0;
  private hasRunChecks = false;
  /** Why the last run of the checks did not count. */
  private reason = "";

  constructor(
    private readonly execution: Execution,
    private readonly draftOn: DraftOn,
    private readonly position: QueuePosition,
    /** The draft that the plan joined the queue with. It is dropped as soon as the plan has to wait. */
    private fresh: Draft | undefined,
  ) {}

  async land(): Promise<PlanOutcome> {
    for (;;) {
      this.execution.context.signal?.throwIfAborted();
      const step = await this.position.nextStep();
      let outcome: PlanOutcome | undefined;
      if (step.action === "fail") throw new MfcError(step.error.code, step.error.message, step.error);
      if (step.action === "wait") await this.wait(step.on, step.watches);
      if (step.action === "discard") outcome = await this.discard();
      if (step.action === "prepare") await this.prepare(step.after);
      if (step.action === "check") await this.check(step.carries);
      if (step.action === "finish") outcome = await this.finish(step.overtakes);
      if (outcome) return outcome;
    }
  }

  /** Takes the plan's commit off its ticket. Gives an outcome if a batch has landed it already. */
  async withdraw(): Promise<PlanOutcome | undefined> {
    const { batchKey, commit } = this.position.state;
    const { candidate } = this.attempt ?? {};
    bestEffort(() =>
      this.position.update({
        stage: "new",
        base: undefined,
        commit: undefined,
        carries: undefined,
        failedAsBatch: undefined,
      }),
    );
    if (!candidate || batchKey === undefined || commit === undefined || !(await wasCarried(this.execution, commit)))
      return undefined;
    return { base: candidate.planned.base, carried: candidate };
  }

  private async wait(on: Ticket, watches = on): Promise<void> {
    const { context, planId, options, report, runner } = this.execution;
    this.fresh = undefined;
    if (!options.keep || !this.attempt?.refusal) runner.release();
    const waitingFor = `landing ${on.planId}`;
    if (this.position.state.waitingFor !== waitingFor && on.planId !== planId) {
      this.position.update({ waitingFor });
      context.emit({ type: "plan:waiting", planId, message: `Waiting for ${waitingFor} to finish` });
    }
    const since = performance.now();
    await this.position.waitFor(watches, context.signal);
    report.queue.waitedMs += Math.round(performance.now() - since);
  }

  private async discard(): Promise<PlanOutcome | undefined> {
    const { context, target } = this.execution;
    const outcome = await this.withdraw();
    const { on, after } = required(this.attempt);
    const tip = after === undefined || outcome ? null : await tipOf(context, target);
    const hasLanded =
      after === undefined || (on !== null && tip !== null && (await isAncestor(context.repository.git, on, tip)));
    this.reason ||= hasLanded ? `${target.name} moved` : `landing ${after}, which it was built on, changed or failed`;
    return outcome;
  }

  private async prepare(after: Ticket | undefined): Promise<void> {
    const { execution, position, fresh } = this;
    const { context, target } = execution;
    if (!after && (this.attemptsOnTip += 1) > MOST_ATTEMPTS) throw tooBusy(execution);
    this.fresh = undefined;
    const tip = await tipOf(context, target);
    const drafting = !after && fresh?.base.head === tip ? Promise.resolve(fresh) : this.draftOn(after?.commit);
    const draft = await drafting.catch((thrown: unknown) => asRefusal(execution, thrown));
    if (draft instanceof MfcError) {
      // If the plan does not fit the tip either, this throws, so the plan fails without waiting for its turn.
      if (after) await this.draftOn();
      return this.announce({ on: after?.commit ?? tip, after: after?.planId, refusal: draft, checks: [] });
    }
    const attempt: Attempt = {
      ...(await attemptOn(execution, draft, this.attempt)),
      on: after?.commit ?? draft.base.head,
      after: after?.planId,
    };
    const { candidate } = attempt;
    if (candidate && (after || !position.state.isQuick)) await execution.runner.pin(candidate.commit);
    if (candidate && !after && !attempt.checked && !attempt.refusal) {
      await assertCheckoutCanFollow(execution, candidate).catch(
        (thrown: unknown) => (attempt.refusal = asRefusal(execution, thrown)),
      );
    }
    this.announce(attempt, { batchKey: position.state.isQuick ? undefined : batchKeyOf(execution, draft) });
  }

  /** Keeps the attempt, and writes its stage and its commit on the ticket for the other plans to see. */
  private announce(attempt: Attempt, more: Partial<TicketState> = {}): void {
    this.attempt = attempt;
    const commit = attempt.refusal ? undefined : attempt.candidate?.commit;
    const stage = commit === undefined ? "refused" : attempt.checked ? "passed" : "ready";
    this.position.update({ stage, base: attempt.on, commit, carries: undefined, isMisfit: !attempt.draft, ...more });
  }

  private async check(members: Ticket[]): Promise<void> {
    const { execution, position } = this;
    const { report } = execution;
    const attempt = required(this.attempt);
    if (this.hasRunChecks) report.queue.checkedAgain.push(this.reason || "its files changed in the checkout");
    [this.members, this.reason, this.hasRunChecks] = [members, "", !position.state.isQuick];
    report.checks = [...attempt.checks];

    const ending = await checkWhileWanted(execution, position, attempt, members);
    if ("stoppedFor" in ending) {
      if (ending.stoppedFor?.action !== "let others join") return this.announce(attempt);
      this.reason = "more changes joined its batch";
      return this.announce(attempt, { lostMs: ending.stoppedFor.lostMs });
    }
    const checks = [...report.checks];
    if (!ending.failure)
      return this.announce({ ...attempt, checked: ending.checked, checks }, { carries: position.state.carries });
    if (ending.failure instanceof NoWorkerError) this.failWithoutWorker(ending.failure, members);
    if (members.length === 0) return this.announce({ ...attempt, refusal: ending.failure, checks });
    this.splitBatch(attempt, await suspectsOf(execution, members, position.state));
  }

  /**
   * Another base or a smaller batch would not help, so the plan fails now. After a time-out the whole batch does, since
   * each of its plans has waited that long. Otherwise the others try the launcher themselves: it fails quickly, and the
   * cause may lie in this process's environment, such as an ssh agent that has ended.
   */
  private failWithoutWorker(failure: NoWorkerError, members: Ticket[]): never {
    if (failure.timedOut) for (const member of members) bestEffort(() => markFailed(member, failure.report()));
    throw failure;
  }

  /**
   * A failed batch fails none of its plans. The suspects go to the end of the queue. If there are none, smaller batches
   * are tried until one plan fails alone.
   */
  private splitBatch(attempt: Attempt, suspects: (Ticket | undefined)[] = []): void {
    this.reason = "its batch failed";
    this.execution.runner.release();
    for (const suspect of suspects) this.position.dismiss(suspect, "suspect");
    this.announce({ ...attempt, checked: undefined }, { failedAsBatch: suspects.length === 0 });
  }

  private async finish(overtaken: Ticket[]): Promise<PlanOutcome | undefined> {
    const { execution, position } = this;
    const attempt = required(this.attempt);
    if (position.state.carries?.length) return this.publishBatch(attempt);
    // The attempt was made on the commit of a plan ahead, without looking at the checkout or the remote. That must be
    // done now.
    if (attempt.after !== undefined) {
      await this.prepare(undefined);
      return undefined;
    }
    if (attempt.refusal) throw attempt.refusal;
    const { checked } = attempt;
    if (!checked) return { base: required(attempt.draft).base };
    const { base } = checked.planned;
    await beforePush(execution, checked);
    const published = await publish(execution, checked);
    if (published) {
      for (const ticket of overtaken) bestEffort(() => markOvertaken(ticket));
      return { base, checked, published };
    }
    return this.startAgain(base);
  }

  private async publishBatch(attempt: Attempt): Promise<PlanOutcome | undefined> {
    const { execution, position, members } = this;
    const planIds = members.map(({ planId }) => planId);
    try {
      const draft = await this.draftOn(attempt.on ?? undefined);
      const { checked } = await attemptOn(execution, draft, attempt);
      if (!checked || draft.base.head !== members[0]?.base || batchKeyOf(execution, draft) === undefined)
        return await this.startAgain(draft.base);
      const published = await publish(execution, checked, {
        planIds,
        areWilling: () => position.stillWaiting(members),
      });
      if (!published) return await this.startAgain(draft.base);
      // Remove the members from the queue, so that the plans behind need not wait until each has noticed that it has
      // landed.
      for (const member of members) position.dismiss(member, "landed");
      execution.report.queue.batch = [...planIds, execution.planId];
      return { base: draft.base, checked, published };
    } catch (thrown) {
      asRefusal(execution, thrown);
      execution.lock.release();
      this.splitBatch(attempt);
      return undefined;
    }
  }

  /** Drops the attempt, after publishing has found that the branch, a file or an object has changed. */
  private async startAgain(base: Base): Promise<PlanOutcome | undefined> {
    const { context, target, options, lock } = this.execution;
    lock.release();
    const outcome = await this.withdraw();
    const hasMoved = (await tipOf(context, target)) !== base.head;
    this.reason = hasMoved
      ? `${target.name} moved`
      : options.push === undefined
        ? "one of its files changed in the checkout"
        : `${options.push} moved`;
    this.attempt = undefined;
    return outcome;
  }
}

function tooBusy({ target, options }: Execution): MfcError {
  const message = `${target.name} or the files to land changed ${MOST_ATTEMPTS} times during the checks.`;
  return new MfcError(options.push === undefined ? "BRANCH_MOVED" : "PUSH_REJECTED", message, {
    hint: "Try again when it is quieter.",
  });
}
