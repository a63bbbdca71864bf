import { splitPath } from "../base/paths.js";
import type { ReadPlan } from "../formats/read-plan.js";
import { EXIT_CODES } from "../model/errors/codes.js";
import type { Problem } from "../model/errors/error-report.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import { filesOf, touchedPathsOf, type FileChange } from "../model/plan.js";
import type { ExecutionResult, PlanLog } from "../model/results.js";
import { execute } from "./execute.js";
import { withTarget } from "./input/make-request.js";
import { orderInput } from "./input/read-input.js";
import type { PlanRequest } from "./input/request.js";
import { landPlan, type LandPlan } from "./pipeline.js";
import { refuseOwnChecks } from "./repo/command-config-files.js";
import { changesBetween, targetAt, tipOf } from "./repo/commits.js";
import type { Context } from "./repo/context.js";
import { withRepositoryPaths } from "./repo/paths.js";
import { scratchCommit } from "./tree/build-tree.js";

/** A plan's files on the target's commit, as far as they fit. */
interface PartialResult {
  tip: string | null;
  commit: string | null;
  /** Why the others did not fit. A later fix that touches a file clears that file's problems. */
  misfits: Problem[];
}

/**
 * Applies a logged plan to the target's commit, on top of any plans that it was meant to fix. Nothing lands or is
 * logged.
 */
export async function partialResultOf(request: PlanRequest, record: PlanLog): Promise<PartialResult> {
  const { context, target } = request;
  const { planContent: plan, onTopOf } = record;
  const tip = await tipOf(context, target);
  const earlier =
    onTopOf === undefined
      ? { tip, commit: tip, misfits: [] }
      : await partialResultOf(request, await context.plans.find(onTopOf));
  let files = filesOf(plan).map((file) => withRepositoryPaths(context.root, file));
  const misfits = withoutTouched(earlier.misfits, files);
  const apply = (some: FileChange[]): Promise<string | null> =>
    scratchCommit(request, earlier.commit, { files: some, base: plan.base }, () => {});
  for (;;) {
    try {
      return { tip: earlier.tip, commit: await apply(files), misfits };
    } catch (error) {
      const problems = isMisfit(error) ? error.problems : [];
      const isBlamed = (file: FileChange): boolean =>
        problems.some((problem) => [file.path, file.from].includes(problem.file));
      if (!files.some(isBlamed) || problems.some(({ file }) => misfits.some((known) => known.file === file)))
        throw error;
      misfits.push(...problems);
      const fitting: FileChange[] = [];
      for (const file of files) fitting.push(...(isBlamed(file) ? await partsThatFit(file, apply) : [file]));
      files = fitting;
    }
  }
}

function isMisfit(error: unknown): error is MfcError {
  return error instanceof MfcError && error.exitCode === EXIT_CODES.NO_MATCH;
}

function withoutTouched(problems: Problem[], files: FileChange[]): Problem[] {
  const touched = new Set(files.flatMap(touchedPathsOf));
  // A fix for a missing file usually has the same file name in another folder.
  const names = new Set([...touched].map((file) => splitPath(file)[1]));
  return problems.filter(
    ({ code, file = "" }) => !touched.has(file) && !(code === "FILE_MISSING" && names.has(splitPath(file)[1])),
  );
}

/** The change with only the edits or hunks that fit. The list is empty if none does. */
async function partsThatFit(file: FileChange, apply: (files: FileChange[]) => Promise<unknown>): Promise<FileChange[]> {
  const hunks = [file.patch ?? []].flat().flatMap((part): (typeof part)[] => {
    const [header = "", ...rest] = typeof part === "string" ? `\n${part}`.split(/^(?=@@)/m) : [];
    return rest.length > 1 ? rest.map((hunk) => header.slice(1) + hunk) : [part];
  });
  const keep = async <Part>(parts: Part[], made: (parts: Part[]) => FileChange): Promise<FileChange[]> => {
    const kept: Part[] = [];
    for (const part of parts) {
      try {
        await apply([made([...kept, part])]);
        kept.push(part);
      } catch (error) {
        if (!isMisfit(error)) throw error;
      }
    }
    return kept.length > 0 ? [made(kept)] : [];
  };
  return file.edits ? keep(file.edits, (edits) => ({ ...file, edits })) : keep(hunks, (patch) => ({ ...file, patch }));
}

export async function findFixable({ plans }: Context, prefix: string): Promise<PlanLog> {
  const record = await plans.find(prefix);
  const { planId, status, files } = record;
  if (status === "completed")
    throw new MfcError("ALREADY_APPLIED", `Plan ${planId} has landed, so there is nothing to fix.`, {
      hint: "Send the change as a plan of its own.",
    });
  if (status === "executing")
    throw new MfcError("LOCKED", `Plan ${planId} is still running.`, { hint: "Wait until it has ended." });
  if (files.length > 0) return record;
  throw new MfcError("INVALID_PLAN", `Plan ${planId} has no files to build on.`, {
    hint: "Send the whole change again.",
  });
}

/** Lands a failed plan's files and the correction that `read` gives as one commit, with that plan's message and checks. */
export async function applyFix(
  given: PlanRequest,
  failed: PlanLog,
  read: (on: PlanRequest) => Promise<ReadPlan>,
): Promise<ExecutionResult> {
  const { context, options } = given;
  const { featureId, message, author, checks } = failed.planContent;
  if (options.refuseCommands) refuseOwnChecks(failed.planContent);
  const request = await withTarget(context, {
    ...options,
    branch: options.branch ?? failed.requestedBranch,
    message: options.message ?? failed.options?.message,
    checks: [...(failed.options?.checks ?? []), ...(options.checks ?? [])],
  });
  const earlier = await partialResultOf(request, failed);
  // The caller's hashes describe the checkout, and not the failed plan's files.
  const onEarlier = {
    context,
    target: targetAt(earlier.commit, request.target.name),
    options: { ...request.options, expectedHashes: undefined },
  };
  const { input, warnings } = await read(onEarlier);
  const fields = {
    featureId,
    message: message ?? input.message,
    author,
    checks: checks || input.checks ? [...(checks ?? []), ...(input.checks ?? [])] : undefined,
  };
  const correction = {
    ...(await orderInput(onEarlier, { ...input, ...fields }, { warnings })),
    onTopOf: failed.planId,
  };

  const land: LandPlan = async (execution) => {
    const files = filesOf(correction.plan);
    refuseIfAny([...correction.problems, ...withoutTouched(earlier.misfits, files)]);
    const commit = await scratchCommit(execution, earlier.commit, { files }, (text) => execution.report.warn(text));
    const reasons = new Map(
      [...filesOf(failed.planContent), ...files].flatMap(({ path, reason }) => (reason ? [[path, reason]] : [])),
    );
    const changes = (await changesBetween(context, earlier.tip, commit)).map((file) => ({
      ...file,
      reason: reasons.get(file.path),
    }));
    return landPlan(execution, await orderInput(execution, { ...fields, phases: [{ files: changes }] }));
  };
  return execute(request, correction, { land, undoes: failed.undoes, fixes: failed.planId, suggestsFix: true });
}
