import fs from "node:fs";
import path from "node:path";
import { listFolder, lstat, readText, removeTree, tolerate } from "../system/files.js";
import { FileLock } from "../system/lock.js";
import { appendIfPresent } from "../system/plain-files.js";
import { isIdLike } from "./ids.js";

/** The label of a claim that is held in order to apply the plan. Recovery holds claims too, with no label. */
const APPLYING = "applying";
/** Any process may add this to the label, to ask the plan to stop. */
const CANCELLED = " cancelled";

function claimFile(stateDir: string, id: string): string {
  return path.join(stateDir, "running", id);
}

/** The kernel lock that a running plan holds. A claim file that nobody holds marks a plan that was killed. */
export class Claim {
  private constructor(
    private readonly lock: FileLock,
    /** For the plan's temporary files. */
    readonly scratch: string,
  ) {}

  static all(stateDir: string): string[] {
    return listFolder(path.join(stateDir, "running")).filter(isIdLike);
  }

  static tryTake(stateDir: string, id: string): Claim | undefined {
    const lock = FileLock.tryAcquire(claimFile(stateDir, id));
    lock?.label("");
    return lock && new Claim(lock, Claim.scratchOf(stateDir, id));
  }

  static scratchOf(stateDir: string, id: string): string {
    return `${claimFile(stateDir, id)}.tmp`;
  }

  /** For a claim that is held: whether its holder is applying the plan, and not just tidying up after it. */
  static isApplying(stateDir: string, id: string): boolean {
    return readText(claimFile(stateDir, id))?.startsWith(APPLYING) ?? false;
  }

  static askToStop(stateDir: string, id: string): void {
    appendIfPresent(claimFile(stateDir, id), CANCELLED);
  }

  static isHeld(stateDir: string, id: string): boolean {
    if (!lstat(claimFile(stateDir, id))) return false;
    const claim = Claim.tryTake(stateDir, id);
    claim?.abandon();
    return claim === undefined;
  }

  /** A child that inherits this keeps recovery away from the plan for as long as it runs. */
  get fd(): number {
    return this.lock.fd;
  }

  get isCancelled(): boolean {
    return fs.fstatSync(this.fd).size > APPLYING.length;
  }

  markApplying(): void {
    this.lock.label(APPLYING);
  }

  /** Nothing is left to do for this plan. */
  finish(): void {
    try {
      // In a shared repository, what another user's killed plan left may be theirs alone to remove.
      tolerate(["EACCES", "EPERM"], () => removeTree(this.scratch));
    } finally {
      this.lock.removeAndRelease();
    }
  }

  /** Leaves the plan to the next command's recovery. */
  abandon(): void {
    this.lock.release();
  }
}
