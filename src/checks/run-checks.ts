// A job's checks from start to end: chosen, remembered or run, retried, and tried on the target after a failure.
import { required } from "../base/collections.js";
import { throwawayCommit } from "../git/objects/commit.js";
import type { TargetState } from "../git/refs/target.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { MfcError } from "../model/errors/errors.js";
import type { Check } from "../model/plan.js";
import { treeWithFiles } from "../workspace/capture.js";
import type { Workspace } from "../workspace/workspace.js";
import { runCheckCommand } from "./check-command.js";
import {
  checksAmong,
  describeChecks,
  filesAmong,
  readsListOfChanges,
  selectChecks,
  touchedBy,
  treeOfCommit,
  type FullCheck,
  type Job,
} from "./job.js";
import type { CheckContext } from "./owner.js";
import { isUsualHint, noticeRewrites } from "./run-command.js";
import type { Opened, Runner } from "./runner.js";
import { needsTypeCheck, typeCheck } from "./types/type-check.js";
import { withKeys, type KeyedCheck } from "./verdict-key.js";
import { hasPassed, hasPassedForAnyone, noteVerdict } from "./verdicts.js";

const PASSED_EARLIER = "it has just passed on these files";

/** A failed check is a value. Whatever keeps the checks from giving a verdict is thrown. */
export type Judged<Result = object> = { failure: MfcError } | (Result & { failure?: undefined });

/** A failed check of the user's, as opposed to a failed set-up or type check. */
class FailedCheck extends Error {
  constructor(
    readonly keyed: KeyedCheck,
    readonly error: MfcError,
  ) {
    super(error.message);
  }
}

/** Whether the job has anything to run. */
export async function hasChecks(context: CheckContext, job: Job): Promise<boolean> {
  const { chosen } = await selectChecks(context.session, job, checksAmong(context.config, job.wanted));
  return chosen.length > 0 || (job.wanted.project && needsTypeCheck(context, job));
}

/** Runs each check with `fix` on what the last one left. Gives the tree with what they changed in the changed files. */
export async function fix(runner: Runner, job: Job, parent: string | null): Promise<Judged<{ tree: string }>> {
  const fixers = await choose(runner, job, true);
  if (fixers.length === 0) return { tree: job.tree };
  return judged(runner, job, async () => {
    let { tree } = job;
    for (const fixer of fixers) tree = await retrying(runner, () => runFixer(runner, { ...job, tree }, fixer, parent));
    return { tree };
  });
}

/** Runs the type check, then each other check, on `commit`, which has the job's tree. The first failure ends it. */
export async function judge(runner: Runner, job: Job, commit: string): Promise<Judged> {
  const checks = await choose(runner, job, false);
  const hasTypes = job.wanted.project && (await needsTypeCheck(runner.context, job));
  if (checks.length === 0 && !hasTypes) return {};
  await runner.pin(commit);
  const content = { head: commit, tree: job.tree };
  return judged(runner, job, async () => {
    let opened: Opened | undefined = await runner.open(job.at, content, { forCompiler: checks.length === 0 });
    if (hasTypes && !(await typeCheck(runner, job, commit, opened))) opened = undefined;
    const logged = runner.report.checks.length;
    const attempt = async (): Promise<void> => {
      const { workspace } = opened ?? (await runner.open(job.at, content));
      opened = undefined;
      runner.report.checks.splice(logged);
      await runInOrder(runner, workspace, job, await withKeys(runner, workspace, job, checks));
    };
    if (checks.length > 0) await retrying(runner, attempt);
    return {};
  });
}

/** Runs `checks` afresh on a commit, where there is no change to judge. Those that need changed files are skipped. */
export async function judgeCommit(
  runner: Runner,
  at: TargetState,
  commit: string | null,
  given: Check[],
): Promise<Judged> {
  const job = await jobWithoutChange(runner, at, commit);
  const all = describeChecks(given);
  for (const check of all.filter(({ passFiles }) => passFiles)) runner.report.addSkipped(check);
  const checks = all.filter(({ passFiles }) => !passFiles);
  const attempt = async (): Promise<object> => {
    const { workspace } = await runner.open(at, { head: commit, tree: job.tree });
    await runInOrder(runner, workspace, job, await withKeys(runner, workspace, job, checks));
    return {};
  };
  return judged(runner, job, () => retrying(runner, attempt));
}

async function jobWithoutChange({ context }: Runner, at: TargetState, base: string | null): Promise<Job> {
  const tree = await treeOfCommit(context.session, base);
  return { at, base, tree, stats: [], wanted: { project: false, own: [] }, runsAfresh: true };
}

/** Logs the checks that the change does not call for as skipped. */
async function choose({ context, report }: Runner, job: Job, fixes: boolean): Promise<FullCheck[]> {
  const ofStage = checksAmong(context.config, job.wanted).filter((check) => (check.fix ?? false) === fixes);
  const { chosen, others } = await selectChecks(context.session, job, ofStage);
  for (const check of others) report.addSkipped(check);
  return chosen;
}

/** Does `action` as one run, and gives its failure as a value. */
async function judged<Result extends object>(
  runner: Runner,
  job: Job,
  action: () => Promise<Result>,
): Promise<Judged<Result>> {
  const blaming = async (thrown: unknown): Promise<never> => {
    if (!(thrown instanceof FailedCheck)) throw thrown;
    throw (await failsOnBase(runner, job, thrown.keyed)) ? asTargetsFailure(runner, thrown.error) : thrown.error;
  };
  return runner
    .run(() => action().catch(blaming))
    .catch((thrown: unknown) => {
      if (thrown instanceof MfcError && isCheckFailure(thrown) && !runner.context.signal?.aborted)
        return { failure: thrown };
      throw thrown;
    });
}

/** Repeats `attempt`, on files that are set anew, as often as the check that failed allows. */
async function retrying<T>({ report }: Runner, attempt: () => Promise<T>): Promise<T> {
  const failed: FullCheck[] = [];
  for (;;) {
    try {
      const result = await attempt();
      for (const { name } of failed) report.markFlaky(name);
      return result;
    } catch (thrown) {
      if (!(thrown instanceof FailedCheck)) throw thrown;
      const { check } = thrown.keyed;
      if (failed.filter((one) => one === check).length >= (check.retries ?? 0)) throw thrown;
      failed.push(check);
    }
  }
}

async function runFixer(runner: Runner, job: Job, check: FullCheck, parent: string | null): Promise<string> {
  const { repository, session } = runner.context;
  const head = await throwawayCommit(repository.git, job.tree, parent);
  await runner.pin(head);
  const { workspace } = await runner.open(job.at, { head, tree: job.tree });
  const keyOn = async (tree: string): Promise<KeyedCheck> =>
    required((await withKeys(runner, workspace, { ...job, tree }, [check]))[0]);
  const keyed = await keyOn(job.tree);
  if (isRemembered(runner, job, keyed)) {
    runner.report.addSkipped(check, PASSED_EARLIER);
    return job.tree;
  }
  await runOne(runner, workspace, job, keyed);
  const files = await filesAmong(session, job.tree, touchedBy(job));
  await noticeRewrites(runner, workspace, "A check", { except: files });
  const tree = await treeWithFiles(workspace, files);
  workspace.supply.copies.holdFor(tree);
  // The pass is true of the files as it has left them.
  notePass(runner, tree === job.tree ? keyed : await keyOn(tree));
  return tree;
}

/** A check that has passed is left out, unless one that runs may need what it builds. */
async function runInOrder(runner: Runner, workspace: Workspace, job: Job, all: KeyedCheck[]): Promise<void> {
  const running = new Set(all.flatMap((one) => (isRemembered(runner, job, one) ? [] : [...one.needs, one.check])));
  for (const keyed of all) {
    if (!running.delete(keyed.check)) {
      runner.report.addSkipped(keyed.check, PASSED_EARLIER);
      continue;
    }
    await runOne(runner, workspace, job, keyed);
    notePass(runner, keyed);
    await noticeRewrites(runner, workspace, "A check");
    if (running.size > 0) await workspace.restoreTracked();
  }
}

function isRemembered({ context }: Runner, job: Job, { key }: KeyedCheck): boolean {
  return !job.runsAfresh && key !== undefined && hasPassed(context.repository, key);
}

async function runOne(runner: Runner, workspace: Workspace, job: Job, keyed: KeyedCheck): Promise<void> {
  const { check, key } = keyed;
  try {
    await runCheckCommand(runner, workspace, check, job);
  } catch (error) {
    if (!(error instanceof MfcError) || !isCheckFailure(error)) throw error;
    if (key) noteVerdict(runner.context.repository, check.name, key, false);
    throw new FailedCheck(keyed, error);
  }
}

function notePass({ context, report }: Runner, { check: { name }, key }: KeyedCheck): void {
  if (key && noteVerdict(context.repository, name, key, true)) report.markFlaky(name);
}

/** Whether the job's base fails the same check. It is run there only if it has no recent pass. */
async function failsOnBase(
  runner: Runner,
  { at, base, triesBase }: Job,
  { check, needs }: KeyedCheck,
): Promise<boolean> {
  if (!triesBase || base === null || !check.isProjects || judgesChange(check)) return false;
  const { context, planId, target } = runner;
  const job = await jobWithoutChange(runner, at, base);
  const checks = [...needs.filter((one) => !judgesChange(one)), check];
  return runner.aside(async (quiet) => {
    try {
      const { workspace } = await quiet.open(at, { head: base, tree: job.tree });
      const keyed = await withKeys(quiet, workspace, job, checks);
      const key = keyed.at(-1)?.key;
      if (key && hasPassedForAnyone(context.repository, key)) return false;
      context.emit({ type: "plan:progress", planId, message: `Trying "${check.name}" on ${target.name} itself` });
      await runInOrder(quiet, workspace, job, keyed);
      return false;
    } catch (thrown) {
      context.signal?.throwIfAborted();
      // Whatever else goes wrong here must not hide the change's own failure.
      return thrown instanceof FailedCheck && thrown.keyed.check === check;
    }
  });
}

/** Such a check has nothing to say where nothing has changed. */
function judgesChange(check: FullCheck): boolean {
  return check.passFiles === true || readsListOfChanges(check) || check.run.includes("MFC_BASE");
}

/** A hint that names a cause, such as a package that is not installed, stays. The target's files may then be sound. */
function asTargetsFailure({ target: { name } }: Runner, { code, message, hint: cause, problems }: MfcError): MfcError {
  const hint = isUsualHint(cause) ? `Mend ${name} first. A change that makes the check pass can land.` : cause;
  const told = `${message} It fails on ${name} too, without this change.`;
  const failed = problems.map((problem) => ({ ...problem, message: told, hint }));
  return new MfcError(code, told, { hint, problems: failed, failsOnTarget: true });
}
