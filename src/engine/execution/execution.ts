import { setTimeout as sleep } from "node:timers/promises";
import type { Journal } from "../../git/landing/journal.js";
import { pinCommit } from "../../git/refs/refs.js";
import type { Target, TargetState } from "../../git/refs/target.js";
import { MfcError } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import type { ChangePlan } from "../../model/plan.js";
import type { PlanLog } from "../../model/results.js";
import { Claim } from "../../store/claims.js";
import type { FileLock } from "../../system/lock.js";
import type { Proposal } from "../checks/git-hooks.js";
import { PlanWorktree } from "../checks/plan-worktree.js";
import { recoverUnderLock } from "../recovery/recover.js";
import type { ConfiguredContext } from "../repo/context.js";
import { waitForRepositoryLock } from "../repo/lock.js";
import { jobFor, type BoundPlan, type Variation } from "../tree/bound-plan.js";
import { Report } from "./report.js";

/** A killed plan's label stays on its claim until an instant after recovery has taken it. */
const CLAIM_TRIES = 10;

/** Waits for a recovery, which may hold even a new plan's claim, but not for another run of the same plan. */
export async function claimPlan(context: ConfiguredContext, planId: string): Promise<Claim> {
  const { stateDir } = context.repository;
  for (let round = 0, tries = 0; tries < CLAIM_TRIES; round += 1) {
    const claim = Claim.tryTake(stateDir, planId);
    claim?.markApplying();
    if (claim) return claim;
    if (Claim.isApplying(stateDir, planId)) tries += 1;
    if (round === CLAIM_TRIES)
      context.emit({ type: "plan:waiting", planId, message: "Waiting for a recovery to finish" });
    await sleep(20, undefined, { signal: context.signal });
  }
  const hint = `Wait for it, then see \`git mfc show ${planId}\`.`;
  throw new MfcError("LOCKED", `Another process is applying plan ${planId}.`, { hint });
}

export interface Execution extends Variation {
  plan: ChangePlan;
  target: Target;
  options: ApplyOptions;
  claim: Claim;
  undoes?: string;
}

/** One execution of a plan, and everything that it holds until it ends. */
export class Run {
  readonly options: ApplyOptions;
  readonly claim: Claim;
  bound: BoundPlan;
  readonly report: Report;
  readonly workplace = new PlanWorktree(this);
  /** Generated text by path, so that building again does not ask again. */
  readonly generated = new Map<string, string>();
  /** The furthest that the latest round got, for `--keep`. */
  latest: (Proposal & { site: TargetState; parent: string | null; commit?: string }) | undefined;
  /** The journal of a landing that is done but not yet recorded. */
  journal: Journal | undefined;
  /** To run once the repository's lock is free again. */
  afterLanding: (() => Promise<void>) | undefined;
  isPinned = false;
  /** A dry run of a plan that has failed leaves the record of that failure as it is. */
  keepsRecord = false;
  private held: FileLock | undefined;

  constructor(
    readonly context: ConfiguredContext,
    { plan, target, options, claim, undoes, onto, checksUnchanged }: Execution,
  ) {
    this.options = options;
    this.claim = claim;
    this.bound = { ...jobFor(context, plan, target, options), onto, checksUnchanged };
    this.report = new Report(context, plan, {
      branch: target.name,
      dryRun: options.dryRun ?? false,
      undoes,
      requestedBranch: options.branch,
    });
    context.scratchRoot = claim.scratch;
  }

  get plan(): ChangePlan {
    return this.bound.plan;
  }

  /** For a run that had to do some work before it knew its files. The plan keeps its id. */
  adopt(produced: ChangePlan): void {
    const { id, createdAt } = this.plan;
    this.bound = {
      ...this.bound,
      ...jobFor(this.context, { ...produced, id, createdAt }, this.bound.target, this.options),
      origin: undefined,
    };
    this.report.adopt(this.plan);
  }

  async save(record: PlanLog): Promise<void> {
    if (!this.keepsRecord) await this.context.plans.save(this.plan.id, record);
  }

  get holdsLock(): boolean {
    return this.held !== undefined;
  }

  /** Takes the repository's lock, if it has not yet, and keeps it to the end. */
  async lock(): Promise<FileLock> {
    if (this.held) return this.held;
    this.held = await waitForRepositoryLock(this.context, this.plan.id);
    // Its last holder may have been killed while this plan waited.
    const { warnings } = await recoverUnderLock(this.context, this.held);
    for (const warning of warnings) this.report.warn(warning);
    return this.held;
  }

  unlock(): void {
    this.held?.release();
    this.held = undefined;
  }

  async pin(commit: string): Promise<void> {
    this.isPinned = true;
    // If mfc is killed now, git must not make the ref after recovery has looked for it.
    const { repository } = this.context;
    await pinCommit(repository, repository.git.withLock(this.claim.fd), this.plan.id, commit);
  }
}
