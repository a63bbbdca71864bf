import { isWithin } from "../../base/paths.js";
import { CheckLog } from "../../engine/checks/check-log.js";
import { hasJustPassed } from "../../engine/checks/pass-cache.js";
import { checkHostFor, type CheckHost } from "../../engine/checks/plan-worktree.js";
import { hasChecks, runChecks, selectChecks } from "../../engine/checks/run-checks.js";
import { claimPlan } from "../../engine/execution/execution.js";
import { configure, type Context } from "../../engine/repo/context.js";
import { stagedTree } from "../../git/checkout/staged-tree.js";
import { createCommit } from "../../git/objects/commit.js";
import { diffstat } from "../../git/objects/diff.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { chooseTarget } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { withScratch } from "../../git/session.js";
import { MfcError, type ErrorReport } from "../../model/errors/errors.js";
import { STAGED_PREFIX, type StagedResult } from "../../model/hooks.js";
import { Claim } from "../../store/claims.js";
import { isIdLike, newId } from "../../store/ids.js";

export function requireCheckout({ repository }: Context): Checkout {
  if (repository.checkout) return repository.checkout;
  const hint = "Run this in a checkout of it.";
  throw new MfcError("USAGE", "A bare repository has no commits or merges for these hooks to see.", { hint });
}

/** Whether the repository was opened from one of the worktrees that checks run in. */
export function isInOwnWorktree({ repository }: Context): boolean {
  return isWithin(repository.gitDir, repository.stateDir);
}

/** Whether mfc, or a command that it waits for, is the one committing. Checking that could go on for ever. */
function isNested(context: Context): boolean {
  const id = context.env["MFC_PLAN_ID"] ?? "";
  return (
    isInOwnWorktree(context) ||
    id.startsWith(STAGED_PREFIX) ||
    (isIdLike(id) && Claim.isHeld(context.repository.stateDir, id))
  );
}

/**
 * The engine's check step alone, on what an index holds. Git may hold its own locks meanwhile, so this takes none that
 * a landing needs, and settles no interrupted one. Its claim lets recovery tidy up if it is killed.
 */
export async function checkStaged(bare: Context, indexFile: string | undefined): Promise<StagedResult> {
  const checkout = requireCheckout(bare);
  if (isNested(bare)) return { status: "skipped", checks: [], warnings: [] };
  const context = await configure(bare);
  const target = await chooseTarget(context.repository, undefined);
  const planId = STAGED_PREFIX + newId();
  const claim = await claimPlan(context, planId);
  const report = new CheckLog(context, planId);
  const session = withScratch(context.session, claim.scratch);
  const host = checkHostFor({ context: { ...context, session }, planId, target, report }, claim);
  let ending: Pick<StagedResult, "status" | "error">;
  try {
    ending = { status: await checkIndex(host, checkout, indexFile) };
  } catch (error) {
    if (!(error instanceof MfcError) || error.exitCode !== 1 || context.signal?.aborted) throw error;
    ending = { status: "failed", error: forCommitter(error) };
  } finally {
    host.worktree.release();
    await host.worktree.unpin();
    claim.finish();
  }
  return { ...ending, checks: report.checks, warnings: [...report.warnings] };
}

async function checkIndex(
  host: CheckHost,
  checkout: Checkout,
  indexFile: string | undefined,
): Promise<"passed" | "skipped"> {
  const { repository, session } = host.context;
  const [head, tree] = await Promise.all([
    resolveCommit(checkout.git, "HEAD"),
    stagedTree(session, checkout, indexFile),
  ]);
  const at = { target: host.target, head, checkout };
  const stats = await diffstat(repository, head, tree);
  const subject = { at, before: session.objects.at(head), tree, stats };
  const selected = await selectChecks(host, subject, { project: true, own: [] });
  if (!hasChecks(selected) || hasJustPassed(host.context, subject, selected)) return "skipped";
  const commit = await createCommit(checkout.git, { tree, parent: head, message: "Staged changes\n", sign: false });
  await runChecks(host, subject, selected, commit);
  return "passed";
}

/** The engine's advice is about fixing a plan, and here there is none. */
function forCommitter(error: MfcError): ErrorReport {
  if (!["CHECK_FAILED", "TYPE_ERROR", "SETUP_FAILED"].includes(error.code)) return error.report();
  const hint = "Only what is staged was checked. Fix it and `git add` it, or use `git commit --no-verify`.";
  return { ...error.report(), hint, problems: error.problems.map((problem) => ({ ...problem, hint })) };
}
