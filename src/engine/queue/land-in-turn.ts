import { required } from "../../base/collections.js";
import { isAncestor } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Ticket, TicketState } from "../../model/queue.js";
import { markOvertaken } from "../../store/tickets.js";
import { bestEffort } from "../../system/plain-files.js";
import { publish, type PlanOutcome } from "../destinations/local-branch.js";
import { beforePush } from "../destinations/remote-branch.js";
import type { Draft, DraftOn } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { assertCheckoutCanFollow, isQuick } from "../prepare.js";
import type { Base } from "../repo/base.js";
import { tipOf } from "../repo/commits.js";
import { batchKeyOf, suspectsOf, wasCarried } from "./batch.js";
import { Place } from "./place.js";
import { asRefusal, roundOf, type Round } from "./round.js";
import { checkWhileWanted } from "./watched-run.js";

/** Plans in the queue cost each other none of these rounds. They are for users, other machines and those that overtake. */
const MOST_ROUNDS = 10;

/** Takes a place in the branch's queue, and does what the rules say until the plan has landed or has failed for good. */
export async function landInTurn(execution: Execution, draftOn: DraftOn): Promise<PlanOutcome> {
  // Drafted before it has a place, so that the others know at once whether it is quick, and wait for no generator.
  const first = await draftOn().catch((thrown: unknown) => asRefusal(execution, thrown));
  const draft = first instanceof MfcError ? undefined : first;
  const quick = draft !== undefined && (await isQuick(execution, draft));
  const place = new Place(execution, {
    isQuick: quick,
    isMisfit: !draft,
    batchKey: quick ? undefined : batchKeyOf(execution, draft),
  });
  const queued = new QueuedLanding(execution, draftOn, place, draft);
  try {
    return await queued.land();
  } catch (error) {
    return (await queued.withdraw()) ?? Promise.reject(error);
  } finally {
    place.leave();
  }
}

class QueuedLanding {
  private round: Round | undefined;
  private members: Ticket[] = [];
  private roundsOnTip = 0;
  private hasRunChecks = false;
  /** Why the last run of the checks did not count. */
  private reason = "";

  constructor(
    private readonly execution: Execution,
    private readonly draftOn: DraftOn,
    private readonly place: Place,
    /** The draft that it arrived with, until it has had to wait. */
    private fresh: Draft | undefined,
  ) {}

  async land(): Promise<PlanOutcome> {
    for (;;) {
      this.execution.context.signal?.throwIfAborted();
      const step = await this.place.nextStep();
      let outcome: PlanOutcome | undefined;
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
    const { batchKey, commit } = this.place.state;
    const { candidate } = this.round ?? {};
    bestEffort(() =>
      this.place.update({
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
    if (!options.keep || !this.round?.refusal) runner.release();
    const waitingFor = `plan ${on.planId}`;
    if (this.place.state.waitingFor !== waitingFor && on.planId !== planId) {
      this.place.update({ waitingFor });
      context.emit({ type: "plan:waiting", planId, message: `Waiting for ${waitingFor} to finish` });
    }
    const since = performance.now();
    await this.place.waitFor(watches, context.signal);
    report.queue.waitedMs += Math.round(performance.now() - since);
  }

  private async discard(): Promise<PlanOutcome | undefined> {
    const { context, target } = this.execution;
    const outcome = await this.withdraw();
    const { on, after } = required(this.round);
    const tip = after === undefined || outcome ? null : await tipOf(context, target);
    const hasLanded =
      after === undefined || (on !== null && tip !== null && (await isAncestor(context.repository.git, on, tip)));
    this.reason ||= hasLanded ? `${target.name} moved` : `plan ${after}, which it was built on, did not land as it was`;
    return outcome;
  }

  private async prepare(after: Ticket | undefined): Promise<void> {
    const { execution, place, fresh } = this;
    const { context, target } = execution;
    if (!after && (this.roundsOnTip += 1) > MOST_ROUNDS) throw tooBusy(execution);
    this.fresh = undefined;
    const tip = await tipOf(context, target);
    const drafting = !after && fresh?.base.head === tip ? Promise.resolve(fresh) : this.draftOn(after?.commit);
    const draft = await drafting.catch((thrown: unknown) => asRefusal(execution, thrown));
    if (draft instanceof MfcError) {
      // A plan that fits neither the tip nor what is expected to follow it need not wait to hear that.
      if (after) await this.draftOn();
      return this.offer({ on: after?.commit ?? tip, after: after?.planId, refusal: draft, checks: [] });
    }
    const round: Round = {
      ...(await roundOf(execution, draft, this.round)),
      on: after?.commit ?? draft.base.head,
      after: after?.planId,
    };
    const { candidate } = round;
    if (candidate && (after || !place.state.isQuick)) await execution.runner.pin(candidate.commit);
    if (candidate && !after && !round.checked && !round.refusal) {
      await assertCheckoutCanFollow(execution, candidate).catch(
        (thrown: unknown) => (round.refusal = asRefusal(execution, thrown)),
      );
    }
    this.offer(round, { batchKey: place.state.isQuick ? undefined : batchKeyOf(execution, draft) });
  }

  private offer(round: Round, more: Partial<TicketState> = {}): void {
    this.round = round;
    const commit = round.refusal ? undefined : round.candidate?.commit;
    const stage = commit === undefined ? "refused" : round.checked ? "passed" : "ready";
    this.place.update({ stage, base: round.on, commit, carries: undefined, isMisfit: !round.draft, ...more });
  }

  private async check(members: Ticket[]): Promise<void> {
    const { execution, place } = this;
    const { report } = execution;
    const round = required(this.round);
    if (this.hasRunChecks) report.queue.checkedAgain.push(this.reason || "the planned files changed");
    [this.members, this.reason, this.hasRunChecks] = [members, "", !place.state.isQuick];
    report.checks = [...round.checks];

    const ending = await checkWhileWanted(execution, place, round, members);
    if ("stoppedFor" in ending) {
      if (ending.stoppedFor?.action !== "let others join") return this.offer(round);
      this.reason = "more changes joined its batch";
      return this.offer(round, { lostMs: ending.stoppedFor.lostMs });
    }
    const checks = [...report.checks];
    if (!ending.failure)
      return this.offer({ ...round, checked: ending.checked, checks }, { carries: place.state.carries });
    if (members.length === 0) return this.offer({ ...round, refusal: ending.failure, checks });
    this.splitBatch(round, await suspectsOf(execution, members, place.state));
  }

  /** No plan fails for what a batch did. The suspects go last, or else smaller batches are tried, until one plan fails alone. */
  private splitBatch(round: Round, suspects: (Ticket | undefined)[] = []): void {
    this.reason = "its batch failed";
    this.execution.runner.release();
    for (const suspect of suspects) this.place.dismiss(suspect, "suspect");
    this.offer({ ...round, checked: undefined }, { failedAsBatch: suspects.length === 0 });
  }

  private async finish(overtaken: Ticket[]): Promise<PlanOutcome | undefined> {
    const { execution, place } = this;
    const round = required(this.round);
    if (place.state.carries?.length) return this.publishBatch(round);
    // The checkout and the remote were not asked about a base that was only expected.
    if (round.after !== undefined) {
      await this.prepare(undefined);
      return undefined;
    }
    if (round.refusal) throw round.refusal;
    const { checked } = round;
    if (!checked) return { base: required(round.draft).base };
    const { base } = checked.planned;
    await beforePush(execution, checked);
    const published = await publish(execution, checked);
    if (published) {
      for (const ticket of overtaken) bestEffort(() => markOvertaken(ticket));
      return { base, checked, published };
    }
    return this.startAgain(base);
  }

  private async publishBatch(round: Round): Promise<PlanOutcome | undefined> {
    const { execution, place, members } = this;
    const planIds = members.map(({ planId }) => planId);
    try {
      const draft = await this.draftOn(round.on ?? undefined);
      const { checked } = await roundOf(execution, draft, round);
      if (!checked || draft.base.head !== members[0]?.base || batchKeyOf(execution, draft) === undefined)
        return await this.startAgain(draft.base);
      const published = await publish(execution, checked, { planIds, areWilling: () => place.stillOffer(members) });
      if (!published) return await this.startAgain(draft.base);
      // Those behind need not wait for each of them to notice.
      for (const member of members) place.dismiss(member, "landed");
      execution.report.queue.batch = [...planIds, execution.planId];
      return { base: draft.base, checked, published };
    } catch (thrown) {
      asRefusal(execution, thrown);
      execution.lock.release();
      this.splitBatch(round);
      return undefined;
    }
  }

  /** After a landing that found the branch, a file or an object changed. */
  private async startAgain(base: Base): Promise<PlanOutcome | undefined> {
    const { context, target, options, lock } = this.execution;
    lock.release();
    const outcome = await this.withdraw();
    const hasMoved = (await tipOf(context, target)) !== base.head;
    this.reason = hasMoved
      ? `${target.name} moved`
      : options.push === undefined
        ? "a planned file changed"
        : `${options.push} moved`;
    this.round = undefined;
    return outcome;
  }
}

function tooBusy({ target, options }: Execution): MfcError {
  const message = `${target.name} or the planned files changed ${MOST_ROUNDS} times while the plan was being checked.`;
  return new MfcError(options.push === undefined ? "BRANCH_MOVED" : "PUSH_REJECTED", message, {
    hint: "Try again when it is quieter.",
  });
}
