import type { WorkerOptions } from "../checks/worker/serve.js";

export type { WorkerOptions };

/** Runs checks for the mfc at the other end of `input` and `output`, until `input` ends. It needs no repository. */
export async function serveWorker(options: WorkerOptions): Promise<void> {
  return (await import("../checks/worker/serve.js")).serve(options);
}
