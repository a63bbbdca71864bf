import { fileURLToPath } from "node:url";
import pLimit, { type LimitFunction } from "p-limit";
import { MfcError } from "../index.js";
import { toMfcError } from "../model/errors/errors.js";
import { forkNode, type Forked } from "../system/process.js";
import { failure, serverError, type Answer } from "./answer.js";
import type { Queue, RawRequest, Route } from "./routes/route.js";

export interface Job {
  root: string;
  route: string;
  request: RawRequest;
  isAtBuildLimit: boolean;
}
export type ToWorker = Job | "stop";
/** An answer's body is its JSON, as bytes. */
export type FromWorker = { answer: Answer } | { warning: string } | { isReusable: boolean };

const AT_ONCE: Record<Queue, number> = { read: 4, edit: 4, land: 8 };
const MOST_WAITING = 256;
const MOST_BUILDS = 16;
const NO_REQUEST: RawRequest = { params: {}, query: { brief: "true" }, body: Buffer.of() };
const IDLE_MS = 60_000;

interface Worker {
  child: Forked;
  exited: Promise<unknown>;
  idleTimer?: NodeJS.Timeout;
}

/** A pool of processes that run the requests, because some of the library's work blocks the event loop. */
export class Workers {
  private readonly all = new Set<Worker>();
  private readonly idle: Worker[] = [];
  private readonly queues: Partial<Record<Queue, LimitFunction>> = {};
  /** The workers that have answered 202 and are still running their build. */
  private readonly building = new Set<Worker>();
  private isClosing = false;

  constructor(
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: (message: string) => void,
  ) {
    this.markIdle(this.spawn());
  }

  /** Resolves with the answer. The work goes on to its end whether or not anyone still waits for it. */
  async run({ name, queue }: Pick<Route, "name" | "queue">, request: RawRequest): Promise<Answer> {
    const limit = (this.queues[queue] ??= pLimit(AT_ONCE[queue]));
    if (limit.pendingCount >= MOST_WAITING)
      return serverError("SERVER_BUSY", `${MOST_WAITING} such requests are already waiting.`, "Try again later.");
    return limit(() => this.assign(name, request)).catch((error: unknown) => failure(toMfcError(error)));
  }

  /** Interrupts all work, and waits until it has cleaned up. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const worker of this.idle.slice()) this.disconnect(worker);
    for (const { child } of this.all) if (child.connected) child.send("stop" satisfies ToWorker, () => {});
    await Promise.all([...this.all].map((worker) => worker.exited));
  }

  private async assign(route: string, request: RawRequest): Promise<Answer> {
    if (this.isClosing) throw new MfcError("INTERRUPTED", "The server is stopping.");
    const worker = this.idle.pop() ?? this.spawn();
    const { child } = worker;
    clearTimeout(worker.idleTimer);
    return new Promise((resolve, reject) => {
      const died = (): void => {
        const message = `The process that ran ${route} died.`;
        reject(
          new MfcError("INTERNAL", message, { hint: "Look at the landing or the build, and run it again if needed." }),
        );
        this.log(message);
        this.building.delete(worker);
        // Listing the builds recovers whatever the dead process left unfinished, and sends the events for that.
        if (route !== "listBuilds") void this.run({ name: "listBuilds", queue: "read" }, NO_REQUEST);
      };
      const onMessage = (message: FromWorker): void => {
        if ("warning" in message) return this.log(message.warning);
        if ("answer" in message) {
          if (message.answer.status === 202) this.building.add(worker);
          return resolve(message.answer);
        }
        child.off("message", onMessage).off("exit", died).off("error", died);
        this.building.delete(worker);
        if (message.isReusable) this.markIdle(worker);
        else this.disconnect(worker);
      };
      child.on("message", onMessage).on("exit", died).on("error", died);
      child.send(
        { root: this.root, route, request, isAtBuildLimit: this.building.size >= MOST_BUILDS } satisfies Job,
        () => {},
      );
    });
  }

  private spawn(): Worker {
    const child = forkNode(fileURLToPath(new URL("./serve-worker.js", import.meta.url)), this.root, this.env);
    const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    const worker = { child, exited };
    this.all.add(worker);
    void exited.then(() => (this.disconnect(worker), this.all.delete(worker)));
    return worker;
  }

  private markIdle(worker: Worker): void {
    if (this.isClosing) return this.disconnect(worker);
    this.idle.push(worker);
    worker.idleTimer = setTimeout(() => this.idle.length > 1 && this.disconnect(worker), IDLE_MS);
  }

  private disconnect(worker: Worker): void {
    clearTimeout(worker.idleTimer);
    if (this.idle.includes(worker)) this.idle.splice(this.idle.indexOf(worker), 1);
    if (worker.child.connected) worker.child.disconnect();
  }
}
