import fs from "node:fs";
import path from "node:path";
import { buildRecordSchema, type BuildRecord } from "../model/build.js";
import { lstat } from "../system/files.js";
import { FileLock } from "../system/lock.js";
import { share } from "../system/shared-files.js";
import { RecordStore } from "./record-store.js";

export class BuildStore extends RecordStore<BuildRecord> {
  constructor(stateDir: string, warn: (message: string) => void) {
    super(stateDir, { folder: "builds", format: 1, schema: buildRecordSchema, noun: "build" }, warn);
  }

  /**
   * Takes the lock that allows changing a build. If a record says `running` while nobody holds this lock, the build was
   * interrupted.
   */
  tryHold(id: string): FileLock | undefined {
    return FileLock.tryAcquire(path.join(this.folder, `${id}.held`));
  }

  isHeld(id: string): boolean {
    const lock = lstat(path.join(this.folder, `${id}.held`)) ? this.tryHold(id) : null;
    lock?.release();
    return lock === undefined;
  }

  /** Asks the process that holds a build to stop, or withdraws that request. */
  requestStop(id: string, isRequested: boolean): void {
    const file = path.join(this.folder, `${id}.stop`);
    if (!isRequested) return fs.rmSync(file, { force: true });
    fs.writeFileSync(file, "");
    share(file);
  }

  isStopRequested(id: string): boolean {
    return lstat(path.join(this.folder, `${id}.stop`)) !== undefined;
  }
}
