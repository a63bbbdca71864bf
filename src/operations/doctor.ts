import { tellWarmCompiler } from "../analysis/warm/client.js";
import type { CompilerStatus } from "../analysis/warm/protocol.js";
import { describeChecks, judgesChange } from "../checks/job.js";
import { runnerSettings } from "../checks/remote/settings.js";
import { judgeCommit } from "../checks/run-checks.js";
import { flakyChecks } from "../checks/verdicts.js";
import { checkUnlogged } from "../engine/execution/unlogged.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";
import { baseAt } from "../engine/repo/base.js";
import { configure, type Context } from "../engine/repo/context.js";
import { refuseOldGit } from "../git/exec/version.js";
import { COMMIT_HOOKS, Hooks } from "../git/hooks.js";
import { identity } from "../git/objects/commit.js";
import type { WriterName } from "../git/objects/writer.js";
import { chooseTarget, readIdleTarget, readTarget } from "../git/refs/target.js";
import type { Config } from "../model/config.js";
import { MfcError, type ErrorReport } from "../model/errors/errors.js";
import type { DoctorOptions } from "../model/options.js";
import type { CheckResult } from "../model/results.js";
import { VERSION } from "../model/version.js";
import type { QueuedPlan } from "../model/worktrees.js";
import { ledgerPath } from "../store/ledger.js";
import { workspaceHomes } from "../workspace/location.js";
import { connectedAgents, type ConnectedAgent } from "./hooks/connect-agent.js";
import { missingPrograms } from "./missing-programs.js";
import { listQueued } from "./queue.js";

const LONG_CHECK_MINUTES = 10;

export interface DoctorReport {
  version: string;
  node: string;
  git: string;
  root: string;
  bare: boolean;
  objectWriter: WriterName;
  /** Why git writes the objects, when it does. */
  objectWriterReason?: string;
  /** How to get nodegit, if it is wanted and does not load. */
  objectWriterHint?: string;
  identity: string | null;
  checks: string[];
  /** The command that starts workers, if the checks run on other machines. */
  runner?: string;
  hooks: string[];
  /** The coding agents that call `turn` from this checkout's settings. */
  agents: ConnectedAgent[];
  worktreeDirectory: string | null;
  ledger: string;
  /** The warm compiler, if one is running. */
  compiler: CompilerStatus | null;
  /** The landings that are under way. */
  queue: QueuedPlan[];
  /** The checks that have both passed and failed on the same files in the last week. */
  flaky: string[];
  /** What would stop a landing now, each with how to fix it. */
  problems: string[];
  /** With the option `checks`, the result of running them on the target's tip. */
  checkRun?: { passed: boolean; checks: CheckResult[]; warnings: string[]; error?: ErrorReport };
}

export async function doctor(context: Context, options: DoctorOptions = {}): Promise<DoctorReport> {
  const { repository, session, root } = context;
  const problems: string[] = [];
  /** Turns an `MfcError` into one of the report's problems. */
  const orProblem = async <T>(look: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await look();
    } catch (error) {
      if (!(error instanceof MfcError)) throw error;
      problems.push([error.message, error.hint].filter(Boolean).join(" "));
      return undefined;
    }
  };
  const git = await session.version();
  await orProblem(() => refuseOldGit(git));
  await recoverBeforeReading(context);
  const config: Config = (await orProblem(() => configure(context)))?.config ?? {};
  await orProblem(async () =>
    readIdleTarget(repository, session.settings, await chooseTarget(repository, config.branch)),
  );
  const choice = await orProblem(() => session.objects.writerChoice());
  const hooks = await Hooks.find(repository.git, repository.commonDir, session.settings);
  const user = await identity(repository.git);
  if (user === null) problems.push("Git does not know who you are. Set user.name and user.email.");
  const runner = await orProblem(() => runnerSettings({ ...context, config }));
  const checks = describeChecks(config.checks ?? []);
  // Look only for programs that run on this machine. After the first check, a path may be one that an earlier check
  // builds.
  const commands = checks
    .filter(({ run, fix }, at) => (fix || !runner) && (at === 0 || !/^\S*\//.test(run)))
    .map(({ run }) => run);
  const missing = repository.checkout ? await missingPrograms(context, commands) : [];
  problems.push(...missing);
  const checkRun = options.checks
    ? await tryChecks(
        context,
        checks.some((check) => judgesChange(check) && missing.some((one) => one.includes(check.run))),
      )
    : undefined;
  if (checkRun?.error) problems.push(`${checkRun.error.message} No change is at fault, so every landing would fail.`);
  const queue = listQueued(context);
  for (const { planId, branch, state, since, pid } of queue) {
    const minutes = Math.floor((Date.now() - Date.parse(since)) / 60_000);
    const ending = `\`git mfc cancel ${planId}\` ends it.`;
    if (state === "suspended")
      problems.push(`Landing ${planId} is suspended, in process ${pid}. Resume it, or end that process.`);
    else if (state === "checking" && minutes >= LONG_CHECK_MINUTES)
      problems.push(
        `Landing ${planId} has been under way for ${minutes} minutes, and other landings on ${branch} wait for its checks. ${ending}`,
      );
  }
  return {
    version: VERSION,
    node: process.versions.node,
    git: git.text,
    root,
    bare: repository.checkout === null,
    objectWriter: choice?.writer.name ?? "git",
    objectWriterReason: choice?.reason,
    objectWriterHint: choice?.hint,
    identity: user,
    checks: checks.map((check) => check.name),
    ...(runner && { runner: runner.shown }),
    hooks: [...COMMIT_HOOKS, "post-merge" as const].filter((name) => hooks.command(name)),
    agents: connectedAgents(context),
    worktreeDirectory: (await orProblem(() => workspaceHomes(repository, config.worktree?.directory)))?.[0] ?? null,
    ledger: ledgerPath({ root, stateDir: repository.stateDir, configured: config.ledger }),
    compiler: await tellWarmCompiler("status", context.env),
    queue,
    flaky: flakyChecks(repository),
    problems,
    ...(checkRun && { checkRun }),
  };
}

/**
 * `cannotStart` means that a check's program is missing. The run may not show that, as it skips checks that need
 * changed files.
 */
async function tryChecks(unconfigured: Context, cannotStart: boolean): Promise<DoctorReport["checkRun"]> {
  const context = await configure(unconfigured);
  const { repository, session, config } = context;
  const base = baseAt(await readTarget(repository, session.settings, await chooseTarget(repository, config.branch)));
  const run = await checkUnlogged(context, base.target, (runner) =>
    judgeCommit(runner, base, base.commit, config.checks ?? []).catch((thrown: unknown) => {
      if (thrown instanceof MfcError && thrown.code === "RUNNER_FAILED") return { failure: thrown };
      throw thrown;
    }),
  );
  const { checks, warnings, error = run.result?.failure } = run;
  const hint = error?.hasGeneralHint
    ? "See whether it passes in your checkout. If so, it needs something that no commit has."
    : error?.hint;
  const problems = error?.problems.map((problem) => ({ ...problem, hint }));
  return {
    passed: !error && !cannotStart,
    checks,
    warnings,
    ...(error && { error: { ...error.report(), hint, problems } }),
  };
}
