import path from "node:path";
import type { LockTimeout } from "../../git/landing/index-lock.js";
import { landingFolder } from "../../git/landing/journal.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import { STAGED_PREFIX } from "../../model/hooks.js";
import { Claim } from "../../store/claims.js";
import { lstat, readText } from "../../system/files.js";
import { FileLock } from "../../system/lock.js";
import type { Context } from "./context.js";

/** Long enough for an editor's `git status`, short enough not to hang on a lock that a crash left. */
const GIT_LOCK_WAIT_MS = 2000;

function lockFile(context: Context): string {
  return path.join(context.repository.stateDir, "mutex");
}

export function tryRepositoryLock(context: Context): FileLock | undefined {
  const lock = FileLock.tryAcquire(lockFile(context));
  lock?.label("");
  return lock;
}

/**
 * The error for a command inside a check or a hook. It would wait for ever, because the plan ahead of it is waiting for
 * it.
 */
export function insidePlan(planId: string): MfcError {
  const message = `This command runs inside a check or a hook of landing ${planId}, which it would have to wait for.`;
  return new MfcError("LOCKED", message, { hint: "Do not land from a check or a hook." });
}

function refuseInsideHolder({ env }: Context, holder: string | undefined): void {
  if (holder && holder === env["MFC_PLAN_ID"]) throw insidePlan(holder);
}

/**
 * Refuses to change refs from inside a landing's own hook. That landing holds the locks until the hook ends, so waiting
 * is useless.
 */
export function refuseInsideLanding(context: Context): void {
  if (lstat(landingFolder(context.repository))) refuseInsideHolder(context, readText(lockFile(context)));
}

/** Waits for the right to land. `planId` is empty for a command that only recovers. */
export async function waitForRepositoryLock(context: Context, planId: string): Promise<FileLock> {
  const onWait = (holder: string): void => {
    refuseInsideHolder(context, holder);
    const message = `Waiting for ${holder === "" ? "another mfc process" : `landing ${holder}`} to finish`;
    context.emit({ type: "plan:waiting", planId, message });
  };
  const lock = await FileLock.acquire(lockFile(context), onWait, context.signal);
  lock.label(planId);
  return lock;
}

export function lockTimeoutOf(context: Context, planId: string): LockTimeout {
  const onWait = (what: string): void => context.emit({ type: "plan:waiting", planId, message: `Waiting for ${what}` });
  return { ms: GIT_LOCK_WAIT_MS, signal: context.signal, onWait };
}

/** Whether a `git commit` holds the checkout's index while mfc's pre-commit hook checks it. That may take minutes. */
export function isCommitBeingChecked({ repository: { stateDir }, env }: Context, checkout: Checkout | null): boolean {
  if (!checkout || !lstat(path.join(checkout.gitDir, "index.lock"))) return false;
  const hooks = Claim.all(stateDir).filter((id) => id.startsWith(STAGED_PREFIX) && id !== env["MFC_PLAN_ID"]);
  return hooks.some((id) => Claim.isApplying(stateDir, id) && Claim.isHeld(stateDir, id));
}
