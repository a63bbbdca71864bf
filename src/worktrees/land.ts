import path from "node:path";
import { execute } from "../engine/execute.js";
import { makeRequestFor } from "../engine/input/make-request.js";
import { makePlan } from "../engine/input/order.js";
import type { PlanRequest } from "../engine/input/request.js";
import { landPlan, type LandPlan } from "../engine/pipeline.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import { committedConfig, readConfig, withCheckout, type Context } from "../engine/repo/context.js";
import { refuseInsideLanding } from "../engine/repo/lock.js";
import type { LandedWork } from "../engine/tree/keep-edits.js";
import { CONFIG_FILE } from "../formats/settings/config-document.js";
import { isAncestor } from "../git/refs/refs.js";
import { isDetached, readTarget, type Target } from "../git/refs/target.js";
import type { Config } from "../model/config.js";
import { MfcError, toMfcError } from "../model/errors/errors.js";
import type { LandWorkOptions } from "../model/options.js";
import type { ExecutionResult, SourceSummary } from "../model/results.js";
import { pathFault } from "../plan/path-rules.js";
import { Claim } from "../store/claims.js";
import { lstat, realPath } from "../system/files.js";
import { moveSource, stagedOnly } from "./move-source.js";
import { forgetSource, noteSource, sourceNotes } from "./notes.js";
import { planFromWork, type WorkToLand } from "./plan-for-base.js";
import { removeSource } from "./remove.js";
import { allowanceFor } from "./screen/allowance.js";
import { findSource, mainCheckout, targetFor, usualTarget, type Source } from "./source.js";
import { keepLandedSubmodules, rescueSubmodules } from "./submodules.js";
import { updateSupplied } from "./supplied.js";
import { takeWork, type Work } from "./take.js";

/** Lands what a worktree, a branch or a commit holds as one checked commit, then moves the source to it. */
export async function landWork(
  context: Context,
  given: string | undefined,
  options: LandWorkOptions,
): Promise<ExecutionResult> {
  // A killed landing may have left half a plan in the source's files.
  refuseInsideLanding(context);
  await recoverBeforeWriting(context);
  const source = await findSource(context, given);
  const target = await (given === undefined
    ? usualTarget(context, options.branch)
    : targetFor(context, source, options.branch));
  const only = await chosenPaths(context, source, options);
  const allowance = allowanceFor(context, source.checkout, ["land", ...(given ? [given] : [])], options);
  return withTargetRules(context, target, source, only, async (there, config) => {
    const { message, only: _only, committed: _committed, keepCommits = false, remove, ...others } = options;
    const request = await makeRequestFor(there, target, others, config);
    return landFrom({ ...request, reusesPasses: !options.dryRun }, source, {
      only,
      message,
      keepCommits,
      remove,
      allowance,
    });
  });
}

/**
 * Runs `operation` from the target's checkout, with the target's .mfcrc: the file there, unless that is part of the work
 * or the target has no checkout. Then it is the committed one, if there is one.
 */
export async function withTargetRules<T>(
  context: Context,
  target: Target,
  source: Source | undefined,
  only: string[] | undefined,
  operation: (context: Context, config: Config) => Promise<T>,
): Promise<T> {
  const { checkout, head } = await readTarget(context.repository, context.session.settings, target);
  const isInWork =
    checkout?.gitDir === source?.checkout?.gitDir && (!only || only.includes(".") || only.includes(CONFIG_FILE));
  const committed = head !== null && (!checkout || isInWork) ? await committedConfig(context, head) : undefined;
  const home = checkout ?? mainCheckout(context);
  const config = committed ?? (home ? readConfig(home.root) : {});
  return withCheckout(context, home, (there) => operation(there, config));
}

/** The paths of `--only`, from the source's top. They are given from the current folder, if that is in the source. */
async function chosenPaths(
  context: Context,
  { checkout, head, name }: Source,
  { only, committed }: LandWorkOptions,
): Promise<string[] | undefined> {
  if (committed && only)
    throw new MfcError("USAGE", "--only chooses among uncommitted work, and --committed takes none.", {
      hint: "Give one of them.",
    });
  if (committed || !only) return committed ? [] : undefined;
  if (!checkout)
    throw new MfcError("USAGE", `${name} has no worktree, so there is nothing for --only to choose.`, {
      hint: "Leave it out.",
    });
  const from = checkout.gitDir === context.repository.gitDir ? realPath(context.cwd) : checkout.root;
  const paths = only.map((given) => {
    const absolute = path.resolve(from, given);
    return path.relative(checkout.root, path.join(realPath(path.dirname(absolute)), path.basename(absolute))) || ".";
  });
  for (const [at, file] of paths.entries()) {
    const isInside = file === "." || pathFault(file) === undefined;
    if (isInside && (lstat(path.join(checkout.root, file)) || (await context.session.objects.at(head).exists(file))))
      continue;
    throw new MfcError("INVALID_PATH", `There is no ${only[at]} in ${checkout.root}.`, {
      hint: "Correct the path given to --only.",
    });
  }
  return paths;
}

async function landFrom(
  request: PlanRequest,
  source: Source,
  {
    only,
    remove,
    ...how
  }: Pick<WorkToLand, "message" | "keepCommits" | "allowance"> & { only?: string[]; remove?: boolean },
): Promise<ExecutionResult> {
  const { context, target, options } = request;
  const { repository } = context;
  const isOwn =
    source.target.ref === target.ref && (!isDetached(target) || source.checkout?.gitDir === repository.gitDir);
  const key = isOwn || options.dryRun ? undefined : source.key;
  const pending = makePlan(context, { featureId: `land ${source.name}`, phases: [] }, []);
  const planId = pending.plan.id;
  let taken: (Work & Partial<LandedWork>) | undefined;

  const land: LandPlan = async (execution) => {
    await rescueSubmodules(context);
    for (const warning of await updateSupplied(execution.context, source.checkout)) execution.report.warn(warning);
    const work = (taken = await takeWork(execution.context, source, await tipOf(context, target), only));
    for (const warning of work.warnings) execution.report.warn(warning);
    if (key !== undefined)
      await noteSource(repository, repository.git.withLock(execution.claim.fd), {
        planId,
        source: key,
        head: work.head,
        snapshot: work.snapshot,
      });
    try {
      const outcome = await landPlan(execution, planFromWork(execution, { source, work, ...how }));
      const { base, carried, checked = carried, published } = outcome;
      const landed = checked?.commit ?? base.commit ?? undefined;
      taken = { ...work, landed, before: work.landedEarlier && !checked ? undefined : base.commit };
      if (isOwn && published) for (const warning of stagedOnly(published)) execution.report.warn(warning);
      return outcome;
    } catch (error) {
      // Whether a landing that could not be put back, or a push with no answer, has landed is not known yet.
      if (!["RECOVERY_NEEDED", "REMOTE_UNREACHABLE"].includes(toMfcError(error).code))
        await forgetSource(repository, planId);
      throw error;
    }
  };
  const result = await execute(request, pending, { land });
  const warnings = [...(result.warnings ?? [])];
  const summary: SourceSummary = {
    branch: source.key === source.target.ref ? source.name : undefined,
    path: source.checkout?.root,
    commit: source.head ?? undefined,
    snapshot: taken?.snapshot,
    tree: taken?.tree,
    moved: false,
    removed: false,
  };
  if (key === undefined || taken?.landed === undefined || result.error) return { ...result, source: summary };

  const work = { ...taken, landed: taken.landed };
  const attempt = (what: string, action: () => Promise<void>): Promise<boolean> =>
    action().then(
      () => true,
      (error: unknown) => (
        warnings.push(`${source.name} was not ${what}. ${toMfcError(error, context.signal).message}`),
        false
      ),
    );
  if (result.commit) warnings.push(...(await keepLandedSubmodules(context, source.checkout, result.filesChanged)));
  // A branch that had nothing to give, such as an old release, is not moved by the way.
  const isUntouched =
    !result.commit &&
    work.paths.length === 0 &&
    work.head !== null &&
    (await isAncestor(repository.git, work.head, work.landed));
  summary.moved =
    !isUntouched &&
    (await attempt("moved to the landed commit; the next `land` brings only what is new", () =>
      moveSource(context, planId, source, work, (text) => warnings.push(text)),
    ));
  for (const note of sourceNotes(repository).filter((one) => one.source === key)) {
    const isSpent =
      note.planId === planId
        ? summary.moved || !result.commit
        : (summary.moved || isUntouched) && !Claim.isHeld(repository.stateDir, note.planId);
    if (isSpent) await forgetSource(repository, note.planId);
  }
  if (remove && (summary.moved || isUntouched))
    summary.removed = await attempt("removed", () => removeSource(context, source, work.landed));
  return { ...result, warnings, source: summary };
}
