import fs from "node:fs";
import path from "node:path";
import { MfcError } from "../../model/errors/errors.js";
import type { Dialogue } from "../../system/dialogue.js";
import { ifPresent, linkOrCopy, lstat, readText, sameInode } from "../../system/files.js";
import { Git } from "../exec/git.js";
import { RefWrite } from "../refs/ref-writes.js";
import { currentBranch, resolveCommit } from "../refs/refs.js";
import type { GitRepository } from "../repository.js";
import { lockedBy, type LockTimeout } from "./index-lock.js";
import { landingFolder, type Journal } from "./journal.js";

/** The fields of a journal that identify its ref locks. */
type Transaction = Pick<Journal, "planId" | "ref" | "gitDir"> & { newCommit: string | undefined };

/** An empty lock counts as ours if it was made within this time of a marker's lock. */
const SAME_TRANSACTION_MS = 250;
const HOOK_GRACE_MS = 1000;

/**
 * Git's lock on HEAD is always empty, and so is its lock on a branch for a moment. After a kill, neither shows whose it
 * is. So the transaction also verifies two marker refs that never exist, one before HEAD and one after. The names of
 * their locks contain the plan's id, and one of them exists whenever an empty lock of ours does.
 */
function markerRefs(journal: Transaction): [string, string] {
  return [`refs/mfc/${journal.planId}-first`, `refs/mfc/${journal.planId}-last`];
}

function lockFiles(repository: GitRepository, journal: Transaction): { refs: string[]; tables: string[] } {
  const { commonDir } = repository;
  const gitDir = path.resolve(commonDir, journal.gitDir);
  const branch = journal.ref === "HEAD" ? [] : [path.join(commonDir, `${journal.ref}.lock`)];
  const tables = [...new Set([commonDir, gitDir])].map((folder) => path.join(folder, "reftable/tables.list.lock"));
  return { refs: [path.join(gitDir, "HEAD.lock"), ...branch], tables };
}

function tableProof(repository: GitRepository, index: number): string {
  return path.join(landingFolder(repository), `table-lock-${index}`);
}

export interface RefUpdateOptions {
  git: Git;
  /** The reflog's message. */
  reason: string;
  timeout: LockTimeout;
}

/** A ref update that git has locked and verified, and that only waits for the command to commit. */
export class RefUpdate {
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;
  /**
   * A reference-transaction hook can hold git up for any time, so an interruption stops git and the hook after a
   * moment.
   */
  private readonly stopSoon = (): void => void (this.timer = setTimeout(() => this.dialogue.stop(), HOOK_GRACE_MS));

  private constructor(
    private readonly dialogue: Dialogue,
    private readonly write: RefWrite | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {
    if (signal?.aborted) this.stopSoon();
    signal?.addEventListener("abort", this.stopSoon);
  }

  /** Returns `undefined` if the ref no longer has its old value, or the checkout has left the branch. */
  static async prepare(
    repository: GitRepository,
    journal: Journal,
    options: RefUpdateOptions,
  ): Promise<RefUpdate | undefined> {
    const { git, reason, timeout } = options;
    const waitMs = timeout.ms;
    const { ref, oldCommit, newCommit, checkout } = journal;
    const none = "0".repeat(newCommit.length);
    const settings = [`core.filesRefLockTimeout=${waitMs}`, `reftable.lockTimeout=${waitMs}`, "core.fsync=reference"];
    // Detached, git outlives a kill of mfc's process group, sees its input end, and aborts cleanly.
    const write = lstat(path.join(repository.commonDir, "reftable")) && new RefWrite(repository);
    const updater = (write?.through(git) ?? git).with({ detached: true, hooks: true, settings });
    const dialogue = updater.converse(["update-ref", "-m", reason, "--stdin"]);
    const [first, last] = markerRefs(journal);
    const commands = [
      "start",
      `verify ${first} ${none}`,
      `update ${checkout ? "HEAD" : ref} ${newCommit} ${oldCommit ?? none}`,
      `verify ${last} ${none}`,
      "prepare\n",
    ];
    const update = new RefUpdate(dialogue, write, timeout.signal);
    const gitDir = path.resolve(repository.commonDir, journal.gitDir);
    const onBranch = async (): Promise<boolean> =>
      !checkout || ((await currentBranch(repository, gitDir)) ?? "HEAD") === ref;
    try {
      await dialogue.ask([commands.join("\n")], async () => [await dialogue.line(), await dialogue.line()]);
      // A reftable lock has no room for a token either, but a second link to it proves that it is the same file.
      for (const [index, lock] of lockFiles(repository, journal).tables.entries()) {
        ifPresent(() => linkOrCopy(lock, tableProof(repository, index)));
      }
      if (await onBranch()) return update;
      await update.close();
      return undefined;
    } catch (error) {
      await update.close();
      if ((await resolveCommit(git, ref)) !== oldCommit || !(await onBranch())) return undefined;
      throw explain(error, repository, journal);
    }
  }

  async commit(): Promise<void> {
    // Git takes a reftable's lock once more, to compact it.
    this.write?.renew();
    await this.dialogue.ask(["commit\n"], () => this.dialogue.line());
    await this.close();
  }

  /** Aborts the update, unless it has been committed. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await this.dialogue.close().catch(() => {});
    clearTimeout(this.timer);
    this.signal?.removeEventListener("abort", this.stopSoon);
    this.write?.end();
  }
}

function explain(error: unknown, repository: GitRepository, journal: Journal): unknown {
  if (!(error instanceof MfcError) || error.code === "IO_ERROR") return error;
  const [held] = foreignRefLocks(repository, journal);
  if (held !== undefined) return lockedBy(held);
  if (!/\bhook\b/i.test(error.message)) return error;
  const hint = "Fix what the hook reports, then try again.";
  return new MfcError("HOOK_FAILED", `The reference-transaction hook refused the update. ${error.message}`, { hint });
}

export function foreignRefLocks(repository: GitRepository, journal: Journal): string[] {
  const { refs, tables } = lockFiles(repository, journal);
  return [...refs, ...tables].filter((lock) => lstat(lock));
}

/** Removes the locks that a killed ref update left, if they prove to be its own. */
export function removeOwnRefLocks(repository: GitRepository, journal: Transaction): void {
  const { refs, tables } = lockFiles(repository, journal);
  const marks = markerRefs(journal).map((ref) => path.join(repository.commonDir, `${ref}.lock`));
  const times = marks.flatMap((mark) => lstat(mark)?.mtimeMs ?? []);
  const isOurs = (lock: string): boolean => {
    const stat = lstat(lock);
    if (!stat) return false;
    if (stat.size > 0) return journal.newCommit !== undefined && readText(lock)?.trim() === journal.newCommit;
    return times.some((time) => Math.abs(stat.mtimeMs - time) <= SAME_TRANSACTION_MS);
  };
  const proven = tables.filter((lock, index) => sameInode(lstat(lock), lstat(tableProof(repository, index))));
  // The markers' locks are removed last, so that this can be killed and run again.
  for (const lock of [...refs.filter(isOurs), ...proven, ...marks]) ifPresent(() => fs.unlinkSync(lock));
}

/**
 * Git in the checkout or git folder that the journal names. MFC_PLAN_ID tells its hooks and filters which landing is
 * waiting for them.
 */
export function gitFor(repository: GitRepository, journal: Journal, lock: number): Git {
  const gitDir = path.resolve(repository.commonDir, journal.gitDir);
  const root = journal.checkout ? path.resolve(repository.commonDir, journal.checkout.root) : undefined;
  return repository.git.at({
    cwd: root ?? gitDir,
    gitDir,
    workTree: root,
    locks: [lock],
    env: { MFC_PLAN_ID: journal.planId },
  });
}
