import { fileURLToPath } from "node:url";
import pLimit, { type LimitFunction } from "p-limit";
import { MfcError } from "../index.js";
import { toMfcError } from "../model/errors/errors.js";
import { forkNode, type Forked } from "../system/process.js";
import { failure, turnedAway, type Answer } from "./answer.js";
import type { Lane, RawRequest, Route } from "./routes/route.js";

export interface Job {
  root: string;
  route: string;
  request: RawRequest;
  isFull: boolean;
}
export type ToWorker = Job | "stop";
/** An answer's body is its JSON, as bytes. */
export type FromWorker = { answer: Answer } | { warning: string } | { isReusable: boolean };

const AT_ONCE: Record<Lane, number> = { read: 4, edit: 4, land: 8 };
const MOST_WAITING = 256;
const MOST_BUILDS = 16;
const NO_REQUEST: RawRequest = { params: {}, query: { brief: "true" }, body: Buffer.of() };
const IDLE_MS = 60_000;

interface Worker {
  child: Forked;
  exited: Promise<unknown>;
  retirement?: NodeJS.Timeout;
}

/** The library does some of its work without yielding, so requests run in processes, which are kept warm. */
export class Workers {
  private readonly all = new Set<Worker>();
  private readonly idle: Worker[] = [];
  private readonly lanes: Partial<Record<Lane, LimitFunction>> = {};
  /** Those that have answered, and are still at work. */
  private readonly building = new Set<Worker>();
  private isClosing = false;

  constructor(
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: (message: string) => void,
  ) {
    this.rest(this.start());
  }

  /** Resolves with the answer. The work goes on to its end whether or not anyone still waits for it. */
  async run({ name, lane }: Pick<Route, "name" | "lane">, request: RawRequest): Promise<Answer> {
    const limit = (this.lanes[lane] ??= pLimit(AT_ONCE[lane]));
    if (limit.pendingCount >= MOST_WAITING)
      return turnedAway("SERVER_BUSY", `${MOST_WAITING} such requests are already waiting.`, "Try again later.");
    return limit(() => this.assign(name, request)).catch((error: unknown) => failure(toMfcError(error)));
  }

  /** Interrupts all work, and waits until it has cleaned up. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const worker of this.idle.slice()) this.retire(worker);
    for (const { child } of this.all) if (child.connected) child.send("stop" satisfies ToWorker, () => {});
    await Promise.all([...this.all].map((worker) => worker.exited));
  }

  private async assign(route: string, request: RawRequest): Promise<Answer> {
    if (this.isClosing) throw new MfcError("INTERRUPTED", "The server is stopping.");
    const worker = this.idle.pop() ?? this.start();
    const { child } = worker;
    clearTimeout(worker.retirement);
    return new Promise((resolve, reject) => {
      const died = (): void => {
        const message = `The process that ran ${route} died.`;
        reject(new MfcError("INTERNAL", message, { hint: "Look at the plan or the build: it can be run again." }));
        this.log(message);
        this.building.delete(worker);
        // Reading the builds settles what it left, and tells the clients.
        if (route !== "listBuilds") void this.run({ name: "listBuilds", lane: "read" }, NO_REQUEST);
      };
      const hear = (message: FromWorker): void => {
        if ("warning" in message) return this.log(message.warning);
        if ("answer" in message) {
          if (message.answer.status === 202) this.building.add(worker);
          return resolve(message.answer);
        }
        child.off("message", hear).off("exit", died).off("error", died);
        this.building.delete(worker);
        if (message.isReusable) this.rest(worker);
        else this.retire(worker);
      };
      child.on("message", hear).on("exit", died).on("error", died);
      child.send(
        { root: this.root, route, request, isFull: this.building.size >= MOST_BUILDS } satisfies Job,
        () => {},
      );
    });
  }

  private start(): Worker {
    const child = forkNode(fileURLToPath(new URL("./serve-worker.js", import.meta.url)), this.root, this.env);
    const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    const worker = { child, exited };
    this.all.add(worker);
    void exited.then(() => (this.retire(worker), this.all.delete(worker)));
    return worker;
  }

  private rest(worker: Worker): void {
    if (this.isClosing) return this.retire(worker);
    this.idle.push(worker);
    worker.retirement = setTimeout(() => this.idle.length > 1 && this.retire(worker), IDLE_MS);
  }

  private retire(worker: Worker): void {
    clearTimeout(worker.retirement);
    if (this.idle.includes(worker)) this.idle.splice(this.idle.indexOf(worker), 1);
    if (worker.child.connected) worker.child.disconnect();
  }
}
