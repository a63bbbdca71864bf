import fs from "node:fs";
import path from "node:path";
import { systemCode } from "../model/errors/errors.js";
import type { UnnumberedEvent } from "../model/logged-event.js";
import { FileLock } from "../system/lock.js";
import { share } from "../system/shared-files.js";
import { EVENT_FORMAT, EventFiles } from "./event-files.js";

const SEGMENT_BYTES = 4 * 1024 * 1024;
const SEGMENTS_KEPT = 8;
const MOST_PENDING = 1000;
const BATCH_MS = 20;
/** The lock is held for one write. Only a holder that has been suspended keeps it for longer. */
const LOCK_PATIENCE_MS = 2000;

/** Numbers events and appends them to the log that all processes share. It never fails the work that it reports. */
export class EventWriter {
  private readonly files: EventFiles;
  private pending: UnnumberedEvent[] = [];
  private timer: NodeJS.Timeout | undefined;
  private patienceMs = LOCK_PATIENCE_MS;

  constructor(stateDir: string) {
    this.files = new EventFiles(stateDir);
  }

  add(event: UnnumberedEvent): void {
    this.pending.push(event);
    // These come by the thousand, and another event always follows them.
    if (event.type !== "file:applied" || this.pending.length >= MOST_PENDING) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), BATCH_MS).unref();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    let lock: FileLock | undefined;
    try {
      lock = FileLock.acquireBlocking(path.join(this.files.folder, "mutex"), this.patienceMs);
      this.patienceMs = lock ? LOCK_PATIENCE_MS : 0;
      if (lock) this.append(this.pending.splice(0));
    } catch (error) {
      if (systemCode(error) === undefined) throw error;
      this.pending = [];
    } finally {
      lock?.release();
    }
  }

  private append(events: UnnumberedEvent[]): void {
    const { files } = this;
    const { segment, size, seq, isTorn } = files.end();
    const lines = events.map(
      (event, at) => `${JSON.stringify({ format: EVENT_FORMAT, seq: seq + at + 1, ...event })}\n`,
    );
    const isFull = segment === undefined || size >= SEGMENT_BYTES;
    if (isTorn && segment !== undefined) fs.appendFileSync(files.file(segment), "\n");
    fs.appendFileSync(files.file(isFull ? seq + 1 : segment), lines.join(""));
    if (!isFull) return;
    share(files.file(seq + 1));
    for (const old of files.segments().slice(0, -SEGMENTS_KEPT)) fs.rmSync(files.file(old), { force: true });
  }
}
