import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf, MfcError, refusal } from "../model/errors/errors.js";
import type { Reply, Tasks } from "./worker.js";

/** A thread that is kept between tasks with the compiler loaded. It does not keep the process alive. */
let idle: Worker | undefined;

function takeWorker(): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 8192, stackSizeMb: 16 } };
  const worker = idle ?? new Worker(new URL("./analysis-worker.js", import.meta.url), options);
  idle = undefined;
  worker.ref();
  return worker;
}

/** Runs the compiler on another thread, where it can be stopped, blocks nothing and cannot crash mfc. */
export async function analyse<Task extends keyof Tasks>(
  task: Task,
  input: Parameters<Tasks[Task]>[0],
  signal: AbortSignal | undefined,
): Promise<ReturnType<Tasks[Task]>> {
  const worker = takeWorker();
  worker.postMessage({ task, input });
  const [reply] = (await once(worker, "message", { signal }).catch((error: unknown) => [
    { crash: messageOf(error) },
  ])) as [Reply];
  if (idle || "crash" in reply) void worker.terminate();
  else (idle = worker).unref();

  signal?.throwIfAborted();
  if ("result" in reply) return reply.result as ReturnType<Tasks[Task]>;
  if ("problems" in reply) throw refusal(reply.problems);
  throw new MfcError("ANALYSIS_FAILED", `TypeScript could not read this project: ${reply.crash}`, {
    hint: 'See whether `tsc` can read it. To skip the type check, set "typecheck": false in .mfcrc.',
  });
}
