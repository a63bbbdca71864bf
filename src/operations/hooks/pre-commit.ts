import { listSome } from "../../base/collections.js";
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
import type { ErrorReport, MfcError } from "../../model/errors/errors.js";
import { STAGED_PREFIX, type StagedResult } from "../../model/hooks.js";
import { Claim } from "../../store/claims.js";
import { isIdLike } from "../../store/ids.js";
import { isInWorkspace, requireCheckout } from "../checkout.js";

/**
 * Whether the commit is made by mfc, or by a command that mfc is running. Checking such a commit could recurse for
 * ever.
 */
function isNested(context: Context): boolean {
  const id = context.env["MFC_PLAN_ID"] ?? "";
  return (
    isInWorkspace(context) ||
    id.startsWith(STAGED_PREFIX) ||
    (isIdLike(id) && Claim.isHeld(context.repository.stateDir, id))
  );
}

/**
 * Runs the checks on what is staged. Git may be holding its own locks, so this takes no lock that a landing needs, and
 * does not recover an interrupted landing.
 */
export async function checkStaged(unconfigured: Context, indexFile: string | undefined): Promise<StagedResult> {
  const checkout = requireCheckout(unconfigured);
  if (isNested(unconfigured)) return { status: "skipped", checks: [], warnings: [] };
  const context = await configure(unconfigured);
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

/** Replaces the engine's hint, which is about fixing a plan, with one about the commit. */
function forCommitter(error: MfcError): ErrorReport {
  if (!["CHECK_FAILED", "TYPE_ERROR", "SETUP_FAILED"].includes(error.code)) return error.report();
  const cause = error.code === "TYPE_ERROR" || error.hasGeneralHint ? "" : `${error.hint} `;
  const hint = cause + "Only what is staged was checked. Fix it and `git add` it, or use `git commit --no-verify`.";
  return { ...error.report(), hint, problems: error.problems.map((problem) => ({ ...problem, hint })) };
}
