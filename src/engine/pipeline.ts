import { MfcError, type ErrorCode } from "../model/errors/errors.js";
import type { ExecutionResult } from "../model/results.js";
import { inspect, resolveFiles } from "./begin.js";
import { check, checkUnchanged, type Checked } from "./checks/run-checks.js";
import type { Run } from "./execution/execution.js";
import { conclude, type Ending } from "./execution/finish.js";
import { commit } from "./prepare.js";
import { land } from "./publish.js";
import { write } from "./tree/write-tree.js";

/** Other plans cost one extra round at most, since the lock is kept. More are for users and other machines. */
const MOST_ROUNDS = 10;

/** Without the lock, these may only be another plan's landing seen half way. */
const UNCONFIRMED: ErrorCode[] = ["STALE_FILE", "UNCOMMITTED_CHANGES", "DIRTY_CONFLICT", "FILE_IN_THE_WAY"];

/** Settles the run's plan, or throws why it cannot run. After a failure, says whether there is a mended one to try. */
export type Admit = (failure?: MfcError) => Promise<boolean>;

/** The one engine: admit → inspect → resolve → write → commit → check → land → record. Only `land` changes anything. */
export async function execute(run: Run, admit: Admit): Promise<ExecutionResult> {
  return conclude(run, await attempts(run, admit).catch((error: unknown): Ending => ({ error })));
}

async function attempts(run: Run, admit: Admit): Promise<Ending> {
  for (await admit(); ;) {
    try {
      return await rounds(run);
    } catch (error) {
      if (!(error instanceof MfcError) || !(await admit(error))) throw error;
    }
  }
}

async function rounds(run: Run): Promise<Ending> {
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const checked = await build(run).catch(async (error: unknown) => {
      if (run.holdsLock || !(error instanceof MfcError) || !UNCONFIRMED.includes(error.code)) throw error;
      await run.lock();
      return build(run);
    });
    if (!checked || run.options.dryRun || (await land(run, checked))) return { checked };
  }
  const { remote, target } = run.bound;
  const message = `${target.name} or the planned files changed ${MOST_ROUNDS} times while the plan was being checked.`;
  throw new MfcError(remote ? "PUSH_REJECTED" : "BRANCH_MOVED", message, { hint: "Try again when it is quieter." });
}

/** Gives `undefined` for a plan that changes nothing. */
async function build(run: Run): Promise<Checked | undefined> {
  const preflight = await inspect(run);
  const resolved = await resolveFiles(run, preflight);
  const written = await write(run.context, preflight, resolved);
  const candidate = written && (await commit(run, written));
  if (!candidate && run.bound.checksUnchanged) await checkUnchanged(run, preflight);
  return candidate && check(run, candidate);
}
