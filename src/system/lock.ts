import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lstat, readText, sameInode } from "./files.js";
import { tryLock, unlock } from "./native.js";
import { ifPresent } from "./plain-files.js";
import { makeSharedFolder, share } from "./shared-files.js";
import { blockFor } from "./timers.js";

/** A kernel lock on a file. It ends by itself when every process that has its descriptor is dead. */
export class FileLock {
  private constructor(
    private readonly file: string,
    /** Pass this to a child that must keep the lock if mfc dies first. */
    readonly fd: number,
  ) {}

  static tryAcquire(file: string): FileLock | undefined {
    makeSharedFolder(path.dirname(file));
    for (;;) {
      const fd = fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_CREAT);
      let held = false;
      try {
        share(file);
        if (!tryLock(fd)) return undefined;
        // The last holder may have removed the file since it was opened, and a lock on a removed file excludes nobody.
        held = sameInode(fs.fstatSync(fd), lstat(file));
        if (held) return new FileLock(file, fd);
      } finally {
        if (!held) fs.closeSync(fd);
      }
    }
  }

  /** Whether somebody holds the lock. It does not create the file. */
  static isHeld(file: string): boolean {
    const fd = ifPresent(() => fs.openSync(file, "r"));
    if (fd === undefined) return false;
    try {
      return !tryLock(fd, { isShared: true });
    } finally {
      fs.closeSync(fd);
    }
  }

  /**
   * Waits for the lock. `onWait` is called with the holder's label each time that changes, and may throw to give up.
   */
  static async acquire(file: string, onWait: (holder: string) => void, signal?: AbortSignal): Promise<FileLock> {
    let holder: string | undefined;
    // The pause grows, because a long wait means that many processes are waiting, and one of them will take the lock
    // soon enough.
    for (let pause = 2; ; pause = Math.min(pause < 50 ? pause * 2 : pause * 1.1, 400)) {
      const lock = FileLock.tryAcquire(file);
      if (lock) return lock;
      const current = readText(file) ?? "";
      if (current !== holder) onWait((holder = current));
      await sleep(pause * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }

  /** For a lock that is only ever held for an instant. Blocks the thread, and gives up after `ms`. */
  static acquireBlocking(file: string, ms: number): FileLock | undefined {
    for (const deadline = Date.now() + ms; ; blockFor(1)) {
      const lock = FileLock.tryAcquire(file);
      if (lock || Date.now() >= deadline) return lock;
    }
  }

  /**
   * Tells waiting processes who holds the lock. It never throws, because the caller may not have arranged to release
   * the lock yet.
   */
  label(holder: string): void {
    try {
      fs.ftruncateSync(this.fd);
      if (holder !== "") fs.writeSync(this.fd, holder, 0);
    } catch {
      // Waiting processes then show no name.
    }
  }

  /** Ends the lock, even if a child still has the descriptor. */
  release(): void {
    unlock(this.fd);
    fs.closeSync(this.fd);
  }

  /** Closes this process's descriptor. The lock lasts as long as a child that inherited it is running. */
  leave(): void {
    fs.closeSync(this.fd);
  }

  removeAndRelease(): void {
    try {
      fs.rmSync(this.file, { force: true });
    } finally {
      this.release();
    }
  }
}
