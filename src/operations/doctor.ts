import { tellWarmCompiler } from "../analysis/warm/client.js";
import type { CompilerStatus } from "../analysis/warm/protocol.js";
import { describeChecks } from "../engine/checks/run-checks.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";
import { configure, type Context } from "../engine/repo/context.js";
import { refuseOldGit } from "../git/exec/version.js";
import { COMMIT_HOOKS, Hooks } from "../git/hooks.js";
import { identity } from "../git/objects/commit.js";
import type { WriterName } from "../git/objects/writer.js";
import { chooseTarget, readIdleTarget } from "../git/refs/target.js";
import { worktreeHomes } from "../git/worktree/location.js";
import type { Config } from "../model/config.js";
import { MfcError } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import type { QueuedPlan } from "../model/worktrees.js";
import { ledgerPath } from "../store/ledger.js";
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
  identity: string | null;
  checks: string[];
  hooks: string[];
  worktreeDirectory: string | null;
  ledger: string;
  /** The warm compiler, if one is running. */
  compiler: CompilerStatus | null;
  /** The plans that are under way. */
  queue: QueuedPlan[];
  /** What would stop a plan now, each with its remedy. */
  problems: string[];
}

export async function doctor(context: Context): Promise<DoctorReport> {
  const { repository, session, root } = context;
  const problems: string[] = [];
  const noting = async <T>(look: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await look();
    } catch (error) {
      if (!(error instanceof MfcError)) throw error;
      problems.push([error.message, error.hint].filter(Boolean).join(" "));
      return undefined;
    }
  };
  const git = await session.version();
  await noting(() => refuseOldGit(git));
  await recoverBeforeReading(context);
  const config: Config = (await noting(() => configure(context)))?.config ?? {};
  await noting(async () => readIdleTarget(repository, session.settings, await chooseTarget(repository, config.branch)));
  const choice = await noting(() => session.objects.writerChoice());
  const hooks = await Hooks.find(repository.git, repository.commonDir, session.settings);
  const user = await identity(repository.git);
  if (user === null) problems.push("Git does not know who you are. Set user.name and user.email.");
  const queue = listQueued(context);
  for (const { planId, branch, state, since, pid } of queue) {
    const minutes = Math.floor((Date.now() - Date.parse(since)) / 60_000);
    const ending = `\`git mfc cancel ${planId}\` ends it.`;
    if (state === "suspended")
      problems.push(`Plan ${planId} is suspended, in process ${pid}. Resume it, or end that process.`);
    else if (state === "checking" && minutes >= LONG_CHECK_MINUTES)
      problems.push(
        `Plan ${planId} has been under way for ${minutes} minutes, and plans for ${branch} wait for its checks. ${ending}`,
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
    identity: user,
    checks: describeChecks(config.checks ?? []).map((check) => check.name),
    hooks: [...COMMIT_HOOKS, "post-merge" as const].filter((name) => hooks.command(name)),
    worktreeDirectory: (await noting(() => worktreeHomes(repository, config.worktree?.directory)))?.[0] ?? null,
    ledger: ledgerPath({ root, stateDir: repository.stateDir, configured: config.ledger }),
    compiler: await tellWarmCompiler("status", context.env),
    queue,
    problems,
  };
}
