// The event log is JSON Lines in segments, each named after the `seq` of its first event.
import fs from "node:fs";
import path from "node:path";
import type { LoggedEvent } from "../model/logged-event.js";
import { ifPresent, listFolder } from "../system/files.js";

export const EVENT_FORMAT = 1;
const NEWLINE = 10;
const READ_BYTES = 32 * 1024;

interface LogEnd {
  /** `undefined` while nothing has been logged. */
  segment: number | undefined;
  size: number;
  seq: number;
  /** The last write was cut short. */
  isTorn: boolean;
}

/** Skips a line that a crash or a full disk left unfinished. */
function parseLines(bytes: Buffer): LoggedEvent[] {
  return bytes
    .toString()
    .split("\n")
    .flatMap((line) => {
      if (!line.startsWith('{"format":')) return [];
      try {
        const { format: _format, ...event } = JSON.parse(line) as LoggedEvent & { format: number };
        return Number.isSafeInteger(event.seq) ? [event] : [];
      } catch {
        return [];
      }
    });
}

export class EventFiles {
  readonly folder: string;

  constructor(stateDir: string) {
    this.folder = path.join(stateDir, "events");
  }

  file(segment: number): string {
    return path.join(this.folder, `${segment}.jsonl`);
  }

  /** Oldest first. */
  segments(): number[] {
    const names = listFolder(this.folder).filter((name) => /^[1-9]\d*\.jsonl$/.test(name));
    return names.map((name) => Number.parseInt(name)).toSorted((a, b) => a - b);
  }

  end(): LogEnd {
    const segment = this.segments().at(-1);
    const found = this.reading(segment, (read, size): Omit<LogEnd, "segment"> => {
      for (let length = 1024; ; length *= 8) {
        const tail = read(Math.max(size - length, 0), length);
        const seq = parseLines(tail).at(-1)?.seq ?? (length >= size ? (segment ?? 1) - 1 : undefined);
        if (seq !== undefined) return { size, seq, isTorn: size > 0 && tail.at(-1) !== NEWLINE };
      }
    });
    return { segment, size: 0, seq: 0, isTorn: false, ...found };
  }

  /** Some whole lines from `offset` on, and where the next begin. `undefined` if that place no longer exists. */
  read(segment: number, offset: number): { events: LoggedEvent[]; next: number } | undefined {
    return this.reading(segment, (read, size) => {
      if (offset > size) return undefined;
      for (let length = READ_BYTES; ; length *= 4) {
        const bytes = read(offset, length);
        const whole = bytes.lastIndexOf(NEWLINE) + 1;
        if (whole > 0 || offset + length >= size)
          return { events: parseLines(bytes.subarray(0, whole)), next: offset + whole };
      }
    });
  }

  private reading<T>(
    segment: number | undefined,
    use: (read: (offset: number, most: number) => Buffer, size: number) => T,
  ): T | undefined {
    const fd = segment === undefined ? undefined : ifPresent(() => fs.openSync(this.file(segment), "r"));
    if (fd === undefined) return undefined;
    try {
      const { size } = fs.fstatSync(fd);
      return use((offset, most) => {
        const bytes = Buffer.allocUnsafe(Math.min(most, size - offset));
        return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, offset));
      }, size);
    } finally {
      fs.closeSync(fd);
    }
  }
}
