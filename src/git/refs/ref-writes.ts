// Most of git's ref locks are empty files that name no owner. So mfc notes when it starts a git that takes them.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ifPresent, listFolder, lstat, readText } from "../../system/files.js";
import { FileLock } from "../../system/lock.js";
import type { Git } from "../exec/git.js";
import { linkedGitFolders, type GitRepository } from "../repository.js";
import { runningCommands } from "../exec/running-commands.js";

const SUFFIX = ".refs";
/**
 * How long after the note git may have made a lock. It covers the time to start git, and to wait for another process's
 * lock.
 */
const WINDOW_MS = 5000;
/** Any command but those that are known to take no ref lock. */
const MAY_LOCK_REFS = /^(?!(log|show|diff.*|status|blame|grep|cat-file|ls-.*|rev-.*|check-.*|config|mktree|.*daemon)$)/;

function notesFolder({ stateDir }: GitRepository): string {
  return path.join(stateDir, "running");
}

/**
 * A note that git is writing `ref`, which is a path in the common git folder. The note is a kernel lock, so if nobody
 * holds it, the write was killed.
 */
export class RefWrite {
  private readonly note: FileLock;

  constructor(
    repository: GitRepository,
    private readonly ref: string = "",
  ) {
    let note: FileLock | undefined;
    // A recovery may hold a new note for an instant.
    while (!(note = FileLock.tryAcquire(path.join(notesFolder(repository), randomUUID() + SUFFIX))));
    this.note = note;
    this.renew();
  }

  /** Returns `git` with the note's lock, which it then holds for as long as it runs. */
  through(git: Git): Git {
    return git.withLock(this.note.fd);
  }

  /** Updates the note's time. Call this when git is about to take more locks. */
  renew(): void {
    this.note.label(`${this.ref}\n`);
  }

  end(): void {
    this.note.removeAndRelease();
  }
}

export async function writingRef<T>(
  repository: GitRepository,
  ref: string,
  write: (git: Git) => Promise<T>,
  git: Git = repository.git,
): Promise<T> {
  const noted = new RefWrite(repository, ref);
  return write(noted.through(git)).finally(() => noted.end());
}

/** Removes the locks that were made just after a killed write began, unless a live git could be holding them. */
export async function freeLocksOfKilledWrites(repository: GitRepository): Promise<void> {
  for (const name of listFolder(notesFolder(repository)).filter((one) => one.endsWith(SUFFIX))) {
    const file = path.join(notesFolder(repository), name);
    const note = FileLock.tryAcquire(file);
    if (!note) continue;
    let isSettled = false;
    try {
      const began = fs.fstatSync(note.fd).mtimeMs;
      const text = readText(file) ?? "";
      const isOurs = (lock: string): boolean => {
        const age = (lstat(lock)?.mtimeMs ?? -Infinity) - began;
        return age >= 0 && age <= WINDOW_MS;
      };
      // An empty note was never finished, so no git was started for it.
      const locks = text === "" ? [] : locksFor(repository, text.trim()).filter(isOurs);
      isSettled = locks.length === 0 || (await runningCommands(repository, MAY_LOCK_REFS)).length === 0;
      if (isSettled) for (const lock of locks.filter(isOurs)) ifPresent(() => fs.unlinkSync(lock));
    } finally {
      if (isSettled) note.removeAndRelease();
      else note.release();
    }
  }
}

function locksFor(repository: GitRepository, ref: string): string[] {
  const { commonDir } = repository;
  const tables = [commonDir, ...linkedGitFolders(repository)].map((folder) => path.join(folder, "reftable"));
  const packed = ref.startsWith("refs/") ? ["packed-refs.new", "packed-refs.lock"] : [];
  const loose = ref === "" ? [] : [`${ref}.lock`, ...packed];
  return [
    ...tables.flatMap((folder) =>
      listFolder(folder).flatMap((name) => (name.endsWith(".lock") ? path.join(folder, name) : [])),
    ),
    ...loose.map((name) => path.join(commonDir, name)),
  ];
}
