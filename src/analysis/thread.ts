import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf } from "../model/errors/errors.js";
import type { Reply, Request } from "./worker.js";

/** The thread that is kept between tasks, with the compiler loaded. It does not keep the process alive. */
let idle: Worker | undefined;

function takeWorker(): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 8192, stackSizeMb: 16 } };
  const worker = idle ?? new Worker(new URL("./analysis-worker.js", import.meta.url), options);
  idle = undefined;
  worker.ref();
  return worker;
}

/** Runs the compiler on another thread, where it can be stopped, blocks nothing and cannot crash this process. */
export async function askThread(request: Request, signal: AbortSignal | undefined): Promise<Reply> {
  const worker = takeWorker();
  worker.postMessage(request);
  const [reply] = (await once(worker, "message", { signal }).catch((error: unknown) => [
    { crash: messageOf(error) },
  ])) as [Reply];
  if (idle || "crash" in reply) void worker.terminate();
  else (idle = worker).unref();
  return reply;
}
