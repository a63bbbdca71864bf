import { listSome } from "../../base/collections.js";
import { isWithin } from "../../base/paths.js";
import type { Job } from "../../checks/job.js";
import { fix, judge } from "../../checks/run-checks.js";
import type { Runner } from "../../checks/runner.js";
import { checkUnlogged } from "../../engine/execution/unlogged.js";
import { configure, type Context } from "../../engine/repo/context.js";
import { restage } from "../../git/checkout/restage.js";
import { stagedTree } from "../../git/checkout/staged-tree.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { compareTrees, diffstat } from "../../git/objects/diff.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { chooseTarget } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError, type ErrorReport } from "../../model/errors/errors.js";
import { STAGED_PREFIX, type StagedResult } from "../../model/hooks.js";
import { Claim } from "../../store/claims.js";
import { isIdLike } from "../../store/ids.js";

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
 * a landing needs, and settles no interrupted one.
 */
export async function checkStaged(bare: Context, indexFile: string | undefined): Promise<StagedResult> {
  const checkout = requireCheckout(bare);
  if (isNested(bare)) return { status: "skipped", checks: [], warnings: [] };
  const context = await configure(bare);
  const target = await chooseTarget(context.repository, undefined);
  const { result, error, checks, warnings } = await checkUnlogged(context, target, (runner) =>
    checkIndex(runner, checkout, indexFile),
  );
  return { status: result ?? "failed", ...(error && { error: forCommitter(error) }), checks, warnings };
}

async function checkIndex(
  runner: Runner,
  checkout: Checkout,
  indexFile: string | undefined,
): Promise<"passed" | "skipped"> {
  const { repository, session } = runner.context;
  const [head, tree] = await Promise.all([
    resolveCommit(checkout.git, "HEAD"),
    stagedTree(session, checkout, indexFile),
  ]);
  const jobFor = async (one: string): Promise<Job> => ({
    at: { target: runner.target, head, checkout },
    base: head,
    tree: one,
    stats: await diffstat(repository, head, one),
    wanted: { project: true, own: [] },
  });
  const staged = await jobFor(tree);
  const fixed = await fix(runner, staged, head);
  if (fixed.failure) throw fixed.failure;
  const commit = await throwawayCommit(checkout.git, fixed.tree, head);
  const { failure } = await judge(runner, fixed.tree === tree ? staged : await jobFor(fixed.tree), commit);
  if (failure) throw failure;
  if (fixed.tree === tree) return runner.report.checks.some(({ status }) => status === "passed") ? "passed" : "skipped";

  const left = await restage(session, checkout, indexFile, (await compareTrees(repository, tree, fixed.tree)).changes);
  if (left.length > 0)
    runner.report.warn(
      `The commit has a fix for ${listSome(left)} that would disturb what is not staged, so your copy lacks it.`,
    );
  return "passed";
}

/** The engine's advice is about fixing a plan, and here there is none. */
function forCommitter(error: MfcError): ErrorReport {
  if (!["CHECK_FAILED", "TYPE_ERROR", "SETUP_FAILED"].includes(error.code)) return error.report();
  const cause = error.code === "TYPE_ERROR" || error.hasGeneralHint ? "" : `${error.hint} `;
  const hint = cause + "Only what is staged was checked. Fix it and `git add` it, or use `git commit --no-verify`.";
  return { ...error.report(), hint, problems: error.problems.map((problem) => ({ ...problem, hint })) };
}
