// Runs a job's checks. It chooses them, reuses remembered passes, retries, and after a failure tries the check on the
// target.
import { required } from "../base/collections.js";
import { throwawayCommit } from "../git/objects/commit.js";
import type { TargetState } from "../git/refs/target.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { MfcError } from "../model/errors/errors.js";
import type { Check } from "../model/plan.js";
import { treeWithFiles } from "../workspace/capture.js";
import type { Content } from "../workspace/check-out.js";
import type { Dropped } from "../workspace/languages/language.js";
import { noteDropped } from "../workspace/supply/dropped-packages.js";
import { noteReading, readsChangesList } from "./changes-list.js";
import {
  checksAmong,
  describeChecks,
  filesAmong,
  judgesChange,
  selectChecks,
  touchedBy,
  type FullCheck,
  type Job,
} from "./job.js";
import type { CheckContext, CommandOwner } from "./owner.js";
import { runnerSettings } from "./remote/settings.js";
import type { Runner } from "./runner.js";
import { WorkspaceSite, type CheckRunner, type Site } from "./site.js";
import { needsTypeCheck, typeCheck } from "./types/type-check.js";
import { withKeys, type KeyedCheck } from "./verdict-key.js";
import { hasPassed, hasPassedForAnyone, noteVerdict } from "./verdicts.js";

/** A failed check is returned as a value. An error that keeps the checks from giving a verdict is thrown. */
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

/**
 * Runs the checks that have `fix`, each on the result of the one before. Returns the tree with their edits to the
 * changed files.
 */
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
  const reader = job.isBatch && checks.find((check) => readsChangesList(runner.context.repository, check));
  if (reader) return { failure: cannotJudgeBatch(reader) };
  await runner.pin(commit);
  const content = { head: commit, tree: job.tree };
  const checker = checks.length > 0 ? await runnerOfChecks(runner) : runner;
  let dropped: Dropped[] = [];
  const checkTypes = async (forCompiler: boolean): Promise<Site | undefined> => {
    const opened = await runner.open(job.at, content, { forCompiler, forChecks: !forCompiler });
    ({ dropped } = opened);
    const isUnchanged = !hasTypes || (await typeCheck(runner, job, commit, opened));
    return isUnchanged ? new WorkspaceSite(runner, opened.workspace) : undefined;
  };
  if (checker === runner)
    return judged(runner, job, async () => {
      await runAll(runner, job, content, checks, await checkTypes(checks.length === 0));
      noteDropped(runner.context.repository.stateDir, job.at.target.ref, dropped);
      return {};
    });
  // The type check stays here, with the warm compiler and the checkout's generated files.
  const { failure } = hasTypes ? await judged(runner, job, () => checkTypes(true).then(() => ({}))) : {};
  return failure ? { failure } : judged(checker, job, () => runAll(checker, job, content, checks));
}

/** The runner that uses workers if the user has configured them, and otherwise the local one. */
async function runnerOfChecks(runner: Runner): Promise<CheckRunner> {
  const settings = runnerSettings(runner.context);
  if (!settings) return runner;
  const { RemoteRunner } = await import("./remote/remote-runner.js");
  return new RemoteRunner(runner, settings);
}

/** The first attempt uses `ready`, which already has the files. */
async function runAll(
  runner: CheckRunner,
  job: Job,
  content: Content,
  checks: FullCheck[],
  ready?: Site,
): Promise<object> {
  const logged = runner.report.checks.length;
  const attempt = async (): Promise<void> => {
    const site = ready ?? (await runner.siteFor(job.at, content));
    ready = undefined;
    runner.report.checks.splice(logged);
    await runInOrder(runner, site, job, await withKeys(runner, site, job, checks));
  };
  if (checks.length > 0) await retrying(runner, attempt);
  return {};
}

/**
 * Runs checks on a commit as it is, ignoring remembered passes. There is no change, so checks that look at one are
 * skipped.
 */
export async function judgeCommit(
  runner: Runner,
  at: TargetState,
  commit: string | null,
  given: Check[],
): Promise<Judged> {
  const job = await jobWithoutChange(runner, at, commit);
  const all = describeChecks(given);
  for (const check of all.filter(judgesChange)) runner.report.addSkipped(check);
  const checks = all.filter((check) => !judgesChange(check));
  const [checker, content] = [await runnerOfChecks(runner), { head: commit, tree: job.tree }];
  return judged(checker, job, async () => runAll(checker, job, content, checks, await checker.siteFor(at, content)));
}

async function jobWithoutChange({ context }: CommandOwner, at: TargetState, base: string | null): Promise<Job> {
  const tree = await context.session.objects.treeOf(base);
  return { at, base, tree, stats: [], wanted: { project: false, own: [] }, runsAfresh: true };
}

/** Logs the checks that the change does not call for as skipped. */
async function choose({ context, report }: Runner, job: Job, fixes: boolean): Promise<FullCheck[]> {
  const ofStage = checksAmong(context.config, job.wanted).filter((check) => (check.fix ?? false) === fixes);
  const { chosen, others } = await selectChecks(context.session, job, ofStage);
  for (const check of others) report.addSkipped(check);
  return chosen;
}

/** Calls `action` as one run, and returns a failed check as a value. */
async function judged<Result extends object>(
  runner: CheckRunner,
  job: Job,
  action: () => Promise<Result>,
): Promise<Judged<Result>> {
  const blaming = async (thrown: unknown): Promise<never> => {
    if (!(thrown instanceof FailedCheck)) throw thrown;
    throw (await failsOnBase(runner, job, thrown)) ? asTargetsFailure(runner, thrown.error) : thrown.error;
  };
  return runner
    .run(() => action().catch(blaming))
    .catch((thrown: unknown) => {
      if (thrown instanceof MfcError && isCheckFailure(thrown) && !runner.context.signal?.aborted)
        return { failure: thrown };
      throw thrown;
    });
}

/**
 * Repeats `attempt` as often as the `retries` of the failed check allow. Each attempt must check the files out again.
 */
async function retrying<T>({ report }: CommandOwner, attempt: () => Promise<T>): Promise<T> {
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
  const { workspace } = await runner.open(job.at, { head, tree: job.tree }, { forChecks: true });
  const files = await filesAmong(session, job.tree, touchedBy(job));
  const site = new WorkspaceSite(runner, workspace, files);
  const keyOn = async (tree: string): Promise<KeyedCheck> =>
    required((await withKeys(runner, site, { ...job, tree }, [check]))[0]);
  const keyed = await keyOn(job.tree);
  if (isRemembered(runner, job, keyed)) {
    runner.report.addRemembered(check);
    return job.tree;
  }
  await runOne(runner, site, job, keyed);
  const tree = await treeWithFiles(workspace, files);
  workspace.supply.copies.holdFor(tree);
  // The pass is remembered for the files as the check has left them.
  notePass(runner, tree === job.tree ? keyed : await keyOn(tree));
  return tree;
}

/** Skips each check that has a remembered pass, unless a check that runs may need what it builds. */
async function runInOrder(owner: CommandOwner, site: Site, job: Job, all: KeyedCheck[]): Promise<void> {
  const running = new Set(all.flatMap((one) => (isRemembered(owner, job, one) ? [] : [...one.needs, one.check])));
  for (const keyed of all) {
    if (running.has(keyed.check)) {
      await runOne(owner, site, job, keyed);
      if (!site.readsOutside) notePass(owner, keyed);
    } else {
      owner.report.addRemembered(keyed.check);
    }
  }
}

function isRemembered({ context }: CommandOwner, job: Job, { key }: KeyedCheck): boolean {
  return !job.runsAfresh && key !== undefined && hasPassed(context.repository, key);
}

async function runOne({ context }: CommandOwner, site: Site, job: Job, keyed: KeyedCheck): Promise<void> {
  const { check, key } = keyed;
  const change = { base: job.base, paths: touchedBy(job), isBatch: job.isBatch };
  const failure = await site.runCheck(check, change).catch((error: unknown) => {
    if (error instanceof MfcError && isCheckFailure(error)) return error;
    throw error;
  });
  const { hasReadList } = site;
  // A check that failed may have stopped before it read the list.
  if (hasReadList || (hasReadList === false && !failure)) noteReading(context.repository, check, hasReadList);
  if (hasReadList && job.isBatch) throw cannotJudgeBatch(check);
  if (!failure) return;
  // Wrong packages, or a failure of the set-up that a worker runs before the first check, are not the check's verdict.
  if (key && failure.code !== "SETUP_FAILED") noteVerdict(context.repository, check.name, key, false);
  throw new FailedCheck(keyed, failure);
}

function notePass({ context, report }: CommandOwner, { check: { name }, key }: KeyedCheck): void {
  if (key && noteVerdict(context.repository, name, key, true)) report.markFlaky(name);
}

/** Whether the job's base fails the same check. It is run there only if it has no recent pass. */
async function failsOnBase(
  runner: CheckRunner,
  { at, base, triesBase }: Job,
  { keyed: { check, needs }, error }: FailedCheck,
): Promise<boolean> {
  if (!triesBase || base === null || !check.isProjects || judgesChange(check)) return false;
  const { context, planId, target } = runner;
  if (readsChangesList(context.repository, check)) return false;
  const job = await jobWithoutChange(runner, at, base);
  const checks = [...needs.filter((one) => !judgesChange(one)), check];
  return runner.aside(async (quiet) => {
    try {
      const site = await quiet.siteFor(at, { head: base, tree: job.tree });
      const keyed = await withKeys(quiet, site, job, checks);
      const key = keyed.at(-1)?.key;
      if (key && hasPassedForAnyone(context.repository, key)) return false;
      context.emit({ type: "plan:progress", planId, message: `Trying "${check.name}" on ${target.name} itself` });
      await runInOrder(quiet, site, job, keyed);
      return false;
    } catch (thrown) {
      context.signal?.throwIfAborted();
      // Whatever else goes wrong here must not hide the change's own failure.
      if (!(thrown instanceof FailedCheck)) return false;
      const inSetup = [error, thrown.error].filter(({ code }) => code === "SETUP_FAILED").length;
      return inSetup === 2 || (inSetup === 0 && thrown.keyed.check === check);
    }
  });
}

/** The queue then splits the batch, so no user sees this. */
function cannotJudgeBatch({ name }: FullCheck): MfcError {
  return new MfcError(
    "CHECK_FAILED",
    `The check "${name}" reads the list of changed files, so it cannot judge a batch.`,
  );
}

/**
 * Says that the target fails the check too. A hint that names a cause, such as a package that is not installed, is
 * kept, because the target's files may then be fine.
 */
function asTargetsFailure(
  { target: { name } }: CommandOwner,
  { code, message, hint: cause, hasGeneralHint, problems }: MfcError,
): MfcError {
  const hint = hasGeneralHint ? `Fix ${name} first. A change that makes the check pass can land.` : cause;
  const told = `${message} It fails on ${name} too, without this change.`;
  const failed = problems.map((problem) => ({ ...problem, message: told, hint }));
  return new MfcError(code, told, { hint, problems: failed, failsOnTarget: true });
}
