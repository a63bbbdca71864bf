// `git-mfc worker`: a workspace behind a pipe. It knows nothing of queues, verdicts or retries.
import { randomUUID } from "node:crypto";
import os from "node:os";
import type { Readable, Writable } from "node:stream";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { Emit } from "../../model/events.js";
import { LIMITS } from "../../model/limits.js";
import { VERSION } from "../../model/version.js";
import { sha256 } from "../../system/plain-files.js";
import { Channel, ConnectionLost, MARKS } from "../remote/channel.js";
import { LAUNCHER_MARK, toWorkerSchema, type Hello } from "../remote/protocol.js";
import type { WorkerChannel } from "./receive.js";
import { Worker } from "./worker.js";

/** `kubectl run -i` drops what is printed before it has attached, so the hello is repeated until mfc answers. */
const HELLO_MS = 1000;
const UNANSWERED_MS = 600_000;

export interface WorkerOptions {
  input: Readable;
  output: Writable;
  /** Default: this process's. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export async function serve({ input, output, env = process.env, signal }: WorkerOptions): Promise<void> {
  signal?.throwIfAborted();
  const ends = { input, output, hears: MARKS.toWorker, says: MARKS.fromWorker, schema: toWorkerSchema };
  const channel: WorkerChannel = new Channel(ends);
  const stop = (): void => channel.close(signal?.reason);
  signal?.addEventListener("abort", stop);
  const hello = `\n${MARKS.hello}${JSON.stringify(helloFrom(env))}\n`;
  const greeting = setInterval(() => output.write(hello), HELLO_MS);
  const patience = setTimeout(() => channel.close(new ConnectionLost("ended")), UNANSWERED_MS);
  output.write(hello);

  const emit: Emit = (event) => {
    if (event.type === "check:started") channel.send({ type: "started", name: event.name, command: event.command });
    // Output is dropped if a check prints faster than the connection can carry it. The check's result still has the end
    // of its output.
    if (event.type === "check:output" && output.writableLength < LIMITS.checkOutputBytes)
      channel.send({ type: "output", name: event.name, text: event.text });
  };
  let worker: Worker | undefined;
  let freesSpace = false;
  try {
    const start = await channel.next().finally(() => (clearInterval(greeting), clearTimeout(patience)));
    if (start.type !== "start") throw outOfTurn(start);
    channel.keepAlive(start.silenceSeconds);
    worker = new Worker(start, channel, env, emit);
    for (;;) {
      const order = await channel.next();
      if (order.type !== "open" && order.type !== "check") throw outOfTurn(order);
      channel.send(await worker.carryOut(order));
    }
  } catch (thrown) {
    if (thrown instanceof ConnectionLost && !worker) {
      const hint = "Its launcher must pass standard input on, as `docker run -i` does and `ssh -n` does not.";
      throw new MfcError("USAGE", "The worker heard nothing from mfc.", { hint });
    }
    if (!(thrown instanceof ConnectionLost)) {
      const error = toMfcError(thrown);
      freesSpace = error.code === "IO_ERROR";
      const isFinal = ["RUNNER_FAILED", "GIT_UNAVAILABLE", "UNSUPPORTED_SYSTEM"].includes(error.code);
      channel.send({ type: "fault", error: error.report(), isFinal });
    }
  } finally {
    signal?.removeEventListener("abort", stop);
    channel.close(new ConnectionLost("ended"));
    input.destroy();
    await worker?.close({ freesSpace });
  }
}

function helloFrom(env: NodeJS.ProcessEnv): Hello {
  const hashes = Object.entries(env).map(([name, value = ""]): [string, string] => [name, sha256(value)]);
  const host = env["SLURMD_NODENAME"] ?? os.hostname();
  return { version: VERSION, host, id: randomUUID(), inherited: LAUNCHER_MARK in env ? hashes : undefined };
}

function outOfTurn({ type }: { type: string }): MfcError {
  return new MfcError("INTERNAL", `The worker got "${type}" out of turn.`);
}
