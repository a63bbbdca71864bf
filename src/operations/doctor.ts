import { identity } from "../git/objects/commit.js";
import { COMMIT_HOOKS, Hooks } from "../git/hooks.js";
import type { WriterName } from "../git/objects/writer.js";
import { chooseTarget, readIdleTarget } from "../git/refs/target.js";
import { refuseOldGit } from "../git/exec/version.js";
import { worktreeHomes } from "../git/worktree/location.js";
import type { Config } from "../model/config.js";
import { MfcError } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import { ledgerPath } from "../store/ledger.js";
import { describeChecks } from "../engine/checks/run-checks.js";
import { configure, type Context } from "../engine/repo/context.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";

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
    problems,
  };
}
