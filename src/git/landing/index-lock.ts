import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MfcError } from "../../model/errors/errors.js";
import { linkOrCopy, lstat, syncToDisk, tolerate } from "../../system/files.js";

const TOKEN = "mfc landing ";

export interface LockTimeout {
  /** How long to wait for a lock that a git command holds. */
  ms: number;
  signal?: AbortSignal;
  /** Is called with what mfc waits for, in words that can follow "Waiting for". */
  onWait?: (what: string) => void;
}

export function lockedBy(file: string): MfcError {
  return new MfcError("LOCKED", `Another git process holds ${file}.`, {
    hint: "Let it finish, then try again. If no git process is running, one has crashed: remove that file.",
  });
}

function lockFile(gitDir: string): string {
  return path.join(gitDir, "index.lock");
}

/** The plan whose token is in `index.lock`. Any other lock is git's, and is never removed. */
export function indexLockOwner(gitDir: string): string | undefined {
  const file = lockFile(gitDir);
  const stat = lstat(file);
  if (!stat?.isFile() || stat.size > 200) return undefined;
  const text = tolerate(["ENOENT", "EACCES"], () => fs.readFileSync(file, "utf8"));
  return text?.startsWith(TOKEN) ? text.slice(TOKEN.length).trim() : undefined;
}

/**
 * Takes `index.lock` by linking a file that already holds the token, so that the lock names its owner from its first
 * moment.
 */
export async function takeIndexLock(
  gitDir: string,
  planId: string,
  folder: string,
  timeout: LockTimeout,
): Promise<void> {
  if (indexLockOwner(gitDir) === planId) return;
  const token = path.join(folder, "token");
  fs.rmSync(token, { force: true });
  fs.writeFileSync(token, `${TOKEN}${planId}\n`);
  await syncToDisk([token]);
  const deadline = performance.now() + timeout.ms;
  for (let tries = 0; !tolerate(["EEXIST"], () => (linkOrCopy(token, lockFile(gitDir)), true)); tries += 1) {
    if (performance.now() >= deadline) throw lockedBy(lockFile(gitDir));
    if (tries === 0) timeout.onWait?.(`a git process to release ${lockFile(gitDir)}`);
    await sleep(20, undefined, { signal: timeout.signal });
  }
}

export function releaseIndexLock(gitDir: string, planId: string): void {
  if (indexLockOwner(gitDir) === planId) fs.unlinkSync(lockFile(gitDir));
}
