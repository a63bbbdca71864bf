import { setTimeout as sleep } from "node:timers/promises";
import type { Runner } from "../../checks/runner.js";
import { MfcError } from "../../model/errors/errors.js";
import { Claim } from "../../store/claims.js";
import type { FileLock } from "../../system/lock.js";
import type { PlanRequest } from "../input/request.js";
import { recoverUnderLock } from "../recovery/recover.js";
import type { ConfiguredContext } from "../repo/context.js";
import { waitForRepositoryLock } from "../repo/lock.js";
import type { Report } from "./report.js";

/**
 * The claim of a killed plan keeps its label for an instant after recovery has taken it, so it is looked at several
 * times.
 */
const CLAIM_TRIES = 10;

/**
 * Waits if a recovery holds the claim, which can happen even to a new plan. Refuses if another process is applying the
 * plan.
 */
export async function claimPlan(context: ConfiguredContext, planId: string): Promise<Claim> {
  const { stateDir } = context.repository;
  for (let looks = 0, tries = 0; tries < CLAIM_TRIES; looks += 1) {
    const claim = Claim.tryTake(stateDir, planId);
    claim?.markApplying();
    if (claim) return claim;
    if (Claim.isApplying(stateDir, planId)) tries += 1;
    if (looks === CLAIM_TRIES)
      context.emit({ type: "plan:waiting", planId, message: "Waiting for a recovery to finish" });
    await sleep(20, undefined, { signal: context.signal });
  }
  const hint = `Wait for it, then see \`git mfc show ${planId}\`.`;
  throw new MfcError("LOCKED", `Another process is applying plan ${planId}.`, { hint });
}

/** One run of a plan, with what it holds until it ends. */
export interface Execution extends PlanRequest {
  readonly planId: string;
  readonly runner: Runner;
  readonly report: Report;
  readonly claim: Claim;
  readonly lock: LandingLock;
  /** Aborts the plan's signal at once if `cancel` has asked for that. */
  noticeCancel: () => void;
  /** The plan that this one undoes. */
  readonly undoes?: string;
}

/** A plan's hold on the repository's lock. It lasts from the landing until the plan's record is safe. */
export class LandingLock {
  private held: FileLock | undefined;

  constructor(private readonly owner: Pick<Execution, "context" | "planId" | "report">) {}

  /** With `despiteInterruption`, it waits even if the plan has been told to stop. */
  async take({ despiteInterruption = false } = {}): Promise<FileLock> {
    if (this.held) return this.held;
    const { planId, report } = this.owner;
    const context = despiteInterruption ? { ...this.owner.context, signal: undefined } : this.owner.context;
    this.held = await waitForRepositoryLock(context, planId);
    // The lock's last holder may have been killed while this plan waited.
    for (const warning of (await recoverUnderLock(context, this.held)).warnings) report.warn(warning);
    return this.held;
  }

  release(): void {
    this.held?.release();
    this.held = undefined;
  }
}
