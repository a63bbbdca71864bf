import fs from "node:fs";
import { setImmediate as breathe } from "node:timers/promises";
import type { LoggedEvent } from "../model/logged-event.js";
import { EventFiles } from "./event-files.js";

/** For a folder that is not there yet, and for file systems that report no changes. */
const POLL_MS = 250;

/** Stands for the events up to `seq` that the log no longer has. */
function lost(seq: number): LoggedEvent {
  return { seq, type: "events:lost", at: new Date().toISOString() };
}

export function lastSeq(stateDir: string): number {
  return new EventFiles(stateDir).end().seq;
}

/**
 * Yields every event after `since`, in order, until `signal` fires. It reads only as fast as the caller does, so a slow
 * caller uses no extra memory.
 */
export async function* followEvents(
  stateDir: string,
  since: number,
  signal?: AbortSignal,
): AsyncGenerator<LoggedEvent> {
  const files = new EventFiles(stateDir);
  const changes = new Changes(files.folder, signal);
  let last = since;
  let place: { segment: number; offset: number } | undefined;
  try {
    while (!signal?.aborted) {
      // The segments are listed before the read, so that one that has a successor is known to be complete.
      const segments = files.segments();
      if (!place) {
        const end = files.end();
        if (end.seq < last) yield lost((last = end.seq));
        const segment = segments.findLast((first) => first <= last + 1) ?? segments[0];
        const isAtEnd = end.seq === last && end.segment === segment && !end.isTorn;
        if (segment !== undefined) place = { segment, offset: isAtEnd ? end.size : 0 };
      }
      const from = place;
      const read = from && files.read(from.segment, from.offset);
      for (const event of read?.events ?? []) {
        if (event.seq <= last || signal?.aborted) continue;
        if (event.seq > last + 1) yield lost(event.seq - 1);
        last = event.seq;
        yield event;
      }
      const successor = from && segments.find((first) => first > from.segment);
      if (!from || !read) place = undefined;
      else if (read.next > from.offset) place = { ...from, offset: read.next };
      else if (successor !== undefined) place = { segment: successor, offset: 0 };
      await (place === from ? changes.next() : breathe());
    }
  } finally {
    changes.close();
  }
}

class Changes {
  private watcher: fs.FSWatcher | undefined;
  private hasChanged = false;
  private wake = (): void => {};
  private readonly notice = (): void => {
    this.hasChanged = true;
    this.wake();
  };

  constructor(
    private readonly folder: string,
    private readonly signal: AbortSignal | undefined,
  ) {
    signal?.addEventListener("abort", this.notice);
  }

  /** Resolves once the folder may have changed since the last call. */
  async next(): Promise<void> {
    if (!this.watcher) this.watch();
    let timer: NodeJS.Timeout | undefined;
    if (!this.hasChanged) await new Promise<void>((resolve) => (timer = setTimeout((this.wake = resolve), POLL_MS)));
    clearTimeout(timer);
    this.hasChanged = false;
  }

  close(): void {
    this.watcher?.close();
    this.signal?.removeEventListener("abort", this.notice);
  }

  private watch(): void {
    try {
      this.watcher = fs.watch(this.folder, this.notice).on("error", this.notice);
      this.hasChanged = true;
    } catch {
      // Polling goes on.
    }
  }
}
