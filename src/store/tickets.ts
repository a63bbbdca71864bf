import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { errorReportSchema, type ErrorReport } from "../model/errors/error-report.js";
import { ticketStateSchema, type Ticket, type TicketState } from "../model/queue.js";
import { FileLock } from "../system/lock.js";
import { tryLock } from "../system/native.js";
import { appendIfPresent, bestEffort, listFolder, lstat, readText, sha256, tolerate } from "../system/plain-files.js";

// The queue of a branch is a folder of tickets. Each is a file that its plan holds a kernel lock on, and adds a line to
// whenever its state changes. Tickets are not records: they decide who goes first, and never what may land.

/** A plan whose ticket has not been touched for this long has lost its place. */
const SUSPENDED_MS = 10_000;
export const HEARTBEAT_MS = 500;
/** The queue's lock is held for an instant. If its holder is suspended just then, the others go on without it. */
const LOCK_WAIT_MS = 500;
/** The lines that other plans may add to a ticket. */
const OVERTAKEN = "overtaken";
const DISMISSALS = ["suspect", "landed"] as const;
export type Dismissal = (typeof DISMISSALS)[number];
/** Followed by the error, as JSON. */
const FAILED = "failed ";

// The heartbeat runs on a thread of its own, because copying dependencies can keep the main thread busy for longer than
// SUSPENDED_MS.
const HEARTBEAT = `const fs = require("node:fs"), threads = require("node:worker_threads");
let files = threads.workerData;
threads.parentPort.on("message", (all) => (files = all));
setInterval(() => {
  for (const file of files) try {
    if (Date.now() - fs.statSync(file).mtimeMs < ${SUSPENDED_MS}) fs.utimesSync(file, new Date(), new Date());
  } catch {}
}, ${HEARTBEAT_MS});`;

/** The files of this process's tickets, and the thread that touches them. */
const own: { files: Set<string>; thread?: Worker } = { files: new Set() };

/**
 * Starts the heartbeat thread. Call this before filling a workspace. The thread runs until the process has no ticket
 * left.
 */
export function keepTicketsWhileBusy(): void {
  if (own.thread) return;
  own.thread = new Worker(HEARTBEAT, { eval: true, workerData: [...own.files], execArgv: [], env: {} });
  own.thread.on("error", () => {}).unref();
}

function tellThread(): void {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin
  own.thread?.postMessage([...own.files]);
  if (own.files.size > 0) return;
  void own.thread?.terminate();
  own.thread = undefined;
}

export function newTicketState(planId: string, branch: string): TicketState {
  return { planId, branch, pid: process.pid, since: new Date().toISOString(), stage: "new", isQuick: false };
}

function queuesFolder(stateDir: string): string {
  return path.join(stateDir, "queue");
}

/** `key` names the branch. */
export function queueFolder(stateDir: string, key: string): string {
  return path.join(queuesFolder(stateDir), sha256(key).slice(0, 16));
}

export function allQueueFolders(stateDir: string): string[] {
  return listFolder(queuesFolder(stateDir)).map((name) => path.join(queuesFolder(stateDir), name));
}

/** The files of the tickets, in their order. */
export function ticketFiles(folder: string): string[] {
  const names = listFolder(folder).filter((name) => /^\d+-/.test(name));
  return names.toSorted().map((name) => path.join(folder, name));
}

function isStale(stat: fs.Stats | undefined): boolean {
  return !stat || Date.now() - stat.mtimeMs >= SUSPENDED_MS;
}

/** A ticket only grows, so its size tells whether it must be read again. */
const parsed = new Map<string, Omit<Ticket, "isSuspended">>();
const MOST_PARSED = 2000;

function parseTicket(file: string, text: string): Omit<Ticket, "isSuspended"> | undefined {
  // What follows the last line end is still being written.
  const lines = text.split("\n").slice(0, -1);
  const { data } = ticketStateSchema.safeParse(JSON.parse(lines.findLast((line) => line.startsWith("{")) ?? "null"));
  const timesOvertaken = lines.filter((line) => line === OVERTAKEN).length;
  return data && { ...data, file, timesOvertaken, isDismissed: DISMISSALS.some((line) => lines.includes(line)) };
}

/** Returns `undefined` for a ticket that is gone or not yet written, and "dead" for one whose plan was killed. */
export function readTicket(file: string): Ticket | "dead" | undefined {
  const fd = tolerate(["ENOENT", "EACCES"], () => fs.openSync(file, "r"));
  if (fd === undefined) return undefined;
  try {
    if (tryLock(fd, { isShared: true })) return "dead";
    const stat = fs.fstatSync(fd);
    const version = `${file} ${stat.ino} ${stat.birthtimeMs} ${stat.size}`;
    if (parsed.size > MOST_PARSED) parsed.clear();
    const ticket = parsed.get(version) ?? parseTicket(file, fs.readFileSync(fd).toString("utf8", 0, stat.size));
    if (ticket) parsed.set(version, ticket);
    return ticket && { ...ticket, isSuspended: isStale(stat) };
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Those of the tickets that hold a place. The files of killed plans are removed. */
export function liveTickets(files: string[]): Ticket[] {
  return files.flatMap((file) => {
    const ticket = readTicket(file);
    if (ticket === "dead") bestEffort(() => fs.unlinkSync(file));
    return typeof ticket === "object" && !ticket.isSuspended && !ticket.isDismissed ? ticket : [];
  });
}

function addLine(file: string, line: string): void {
  // Writing would give a suspended plan its place back.
  if (!isStale(lstat(file))) appendIfPresent(file, `${line}\n`);
}

export function markOvertaken({ file }: Ticket): void {
  addLine(file, OVERTAKEN);
}

/** Takes a plan's place away, since it is to go to the end of the queue, or a batch has landed it. */
export function dismiss({ file }: Pick<Ticket, "file">, why: Dismissal): void {
  addLine(file, why);
}

/** Tells a plan to end with `error`. */
export function markFailed({ file }: Ticket, error: ErrorReport): void {
  addLine(file, FAILED + JSON.stringify(error));
}

/** Runs `action` while no other plan joins the queue or starts its checks. */
export function withQueueLock<T>(folder: string, action: () => T): T {
  const lock = FileLock.acquireBlocking(path.join(folder, "mutex"), LOCK_WAIT_MS);
  try {
    return action();
  } finally {
    lock?.release();
  }
}

/** The ticket of a plan of this process. */
export class OwnTicket {
  /** If set, the ticket gets its old place back after the process was suspended. Normally it is lost. */
  keepsPlace = false;
  private readonly timer: NodeJS.Timeout;

  private constructor(
    readonly file: string,
    private readonly lock: FileLock,
  ) {
    const beat = (): void => {
      if (this.keepsPlace || !this.isLost) bestEffort(() => fs.utimesSync(file, new Date(), new Date()));
    };
    this.timer = setInterval(beat, HEARTBEAT_MS).unref();
    own.files.add(file);
    tellThread();
  }

  /** Takes the last place. */
  static take(folder: string, state: TicketState): OwnTicket {
    return withQueueLock(folder, () => {
      for (;;) {
        const last = Number.parseInt(path.basename(ticketFiles(folder).at(-1) ?? "0"), 10);
        const file = path.join(folder, `${String(last + 1).padStart(12, "0")}-${state.planId}`);
        const lock = FileLock.tryAcquire(file);
        if (!lock) continue;
        const ticket = new OwnTicket(file, lock);
        try {
          ticket.write(state);
        } catch (error) {
          ticket.leave();
          throw error;
        }
        return ticket;
      }
    });
  }

  /** Whether the ticket has gone untouched for so long that the others ignore it. */
  get isLost(): boolean {
    return isStale(lstat(this.file));
  }

  get dismissal(): Dismissal | undefined {
    const lines = readText(this.file)?.split("\n");
    return DISMISSALS.find((line) => lines?.includes(line));
  }

  /** The error that another plan has given it with `markFailed`. */
  get failure(): ErrorReport | undefined {
    const line = readText(this.file)
      ?.split("\n")
      .find((one) => one.startsWith(FAILED));
    return line === undefined
      ? undefined
      : bestEffort(() => errorReportSchema.parse(JSON.parse(line.slice(FAILED.length))));
  }

  write(state: TicketState): void {
    addLine(this.file, JSON.stringify(state));
  }

  /** This ticket or, if it has lost its place, a new one in the last place. */
  renewed(state: TicketState): OwnTicket {
    if (!this.isLost && !this.dismissal) return this;
    const next = OwnTicket.take(path.dirname(this.file), state);
    this.leave();
    return next;
  }

  leave(): void {
    clearInterval(this.timer);
    own.files.delete(this.file);
    tellThread();
    this.lock.removeAndRelease();
  }
}
