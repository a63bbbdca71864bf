import type { Config } from "../model/config.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import { askThread } from "./thread.js";
import { askWarmCompiler } from "./warm/client.js";
import type { Tasks } from "./worker.js";

const DEFAULT_IDLE_SECONDS = 600;

/**
 * Runs a task in the warm compiler, or in a thread of this process if that is off or fails. Both give the same answer.
 */
export async function analyse<Task extends keyof Tasks>(
  task: Task,
  input: Parameters<Tasks[Task]>[0],
  { signal, env, config }: { signal: AbortSignal | undefined; env: NodeJS.ProcessEnv; config?: Config },
): Promise<ReturnType<Tasks[Task]>> {
  // A CI job runs once, so it has no use for a process that outlives it.
  const idleSeconds = config && (config.compiler?.idleSeconds ?? (env["CI"] ? 0 : DEFAULT_IDLE_SECONDS));
  const request = { task, input };
  const warm = idleSeconds ? await askWarmCompiler({ request, idleSeconds }, env, signal) : undefined;
  signal?.throwIfAborted();
  const reply = warm ?? (await askThread(request, signal));

  signal?.throwIfAborted();
  if ("result" in reply) return reply.result as ReturnType<Tasks[Task]>;
  if ("problems" in reply) throw refusal(reply.problems);
  throw new MfcError("ANALYSIS_FAILED", `TypeScript could not read this project: ${reply.crash}`, {
    hint: 'See whether `tsc` can read it. To skip the type check, set "typecheck": false in .mfcrc.',
  });
}
