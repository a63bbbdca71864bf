// Messages over a launcher's pipes. Each is a line of text, because srun holds back output until a line ends. Each
// starts with a mark, so that anything else that the launcher prints can be ignored, and a number, so that a lost or
// repeated line is noticed.
import { EventEmitter, once } from "node:events";
import readline from "node:readline";
import type { Readable, Writable } from "node:stream";
import type * as z from "zod";
import { bestEffort } from "../../system/plain-files.js";
import { afterRunningFor } from "../../system/timers.js";

export const MARKS = { hello: "<mfc-hello>", fromWorker: "<mfc-says>", toWorker: "<mfc-asks>" };
/** Reading pauses while this many messages are waiting. */
const MOST_WAITING = 64;
const BEATS_IN_A_SILENCE = 6;

/** The other side has gone, or cannot be understood. The message completes "The worker …". */
export class ConnectionLost extends Error {}

interface Ends<In> {
  input: Readable;
  output: Writable;
  hears: string;
  says: string;
  schema: z.ZodType<In>;
  onOtherLine?: (line: string) => void;
}

export class Channel<In, Out> {
  private readonly closing = new AbortController();
  private readonly arrivals = new EventEmitter();
  private readonly waiting: In[] = [];
  private readonly lines: readline.Interface;
  private heard = 0;
  private said = 0;
  private showsLife = (): void => {};

  constructor(private readonly ends: Ends<In>) {
    ends.output.on("error", () => {});
    this.lines = readline.createInterface({ input: ends.input, crlfDelay: Infinity });
    this.lines.on("line", (line) => this.read(line));
    ends.input.on("data", () => this.showsLife());
    for (const event of ["error", "close"]) this.lines.on(event, () => this.close(new ConnectionLost("ended")));
  }

  /** Fires when the channel closes. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** Starts to send heartbeats, and closes the channel if the other side sends nothing for `seconds`. */
  keepAlive(seconds: number): void {
    if (this.signal.aborted) return;
    const beats = setInterval(() => this.write(""), (seconds * 1000) / BEATS_IN_A_SILENCE);
    let clear = (): void => {};
    this.showsLife = (): void => {
      clear();
      if (this.signal.aborted) return;
      clear = afterRunningFor(seconds * 1000, () => this.close(new ConnectionLost(`was silent for ${seconds} s`)));
    };
    this.showsLife();
    this.signal.addEventListener("abort", () => (clearInterval(beats), clear()));
  }

  send(message: Out): void {
    this.write(JSON.stringify(message));
  }

  /** Waits until the other side has caught up with what was sent. */
  async drained(): Promise<void> {
    const { output } = this.ends;
    if (output.writableNeedDrain) await once(output, "drain", { signal: this.signal }).catch(() => {});
    this.signal.throwIfAborted();
    if (output.destroyed) throw new ConnectionLost("ended");
  }

  /** The next message. Messages that arrived before the channel closed are still returned. */
  async next(): Promise<In> {
    for (;;) {
      const message = this.waiting.shift();
      this.showsLife();
      if (!this.signal.aborted && this.waiting.length === 0) this.lines.resume();
      if (message !== undefined) return message;
      await once(this.arrivals, "message", { signal: this.signal }).catch(() => this.signal.throwIfAborted());
    }
  }

  /**
   * Only the first call has an effect. Later input is read and dropped, so that the other side never blocks in a write.
   */
  close(reason: unknown): void {
    if (this.signal.aborted) return;
    this.closing.abort(reason);
    this.lines.close();
    this.ends.input.resume();
  }

  private write(text: string): void {
    if (!this.signal.aborted) this.ends.output.write(`${this.ends.says}${(this.said += 1)} ${text}\n`);
  }

  private read(line: string): void {
    const { hears, schema, onOtherLine } = this.ends;
    if (this.signal.aborted) return;
    // Only the first mark in a line counts, because a check may print one, and a terminal echoes what it is sent.
    const start = line.indexOf("<mfc-");
    if (!line.startsWith(hears, start) || start === -1) return onOtherLine?.(line);
    const number = `${hears}${(this.heard += 1)} `;
    const text = line.startsWith(number, start) ? line.slice(start + number.length) : undefined;
    if (text === "") return;
    const { data } = schema.safeParse(bestEffort(() => JSON.parse(text ?? "") as unknown));
    if (data === undefined) return this.close(new ConnectionLost("sent a message that arrived damaged"));
    if (this.waiting.push(data) >= MOST_WAITING) this.lines.pause();
    this.arrivals.emit("message");
  }
}
