import childProcess from "node:child_process";
import { once } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { LIMITS } from "../model/limits.js";
import { tolerate } from "./files.js";
import { afterRunningFor } from "./timers.js";

export interface CommandOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Standard input; by default there is none. */
  input?: string;
  /** Descriptors to use in place of `input` and of the collected output. */
  stdio?: { input?: number; output?: number };
  /** Collects standard output by itself too. Its order against standard error is then less exact. */
  keepsStdout?: boolean;
  timeoutSeconds?: number;
  /** The descriptor of a lock that the command and its children inherit. */
  lock?: number;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface CommandResult {
  /** `null` if a signal ended the command. */
  exitCode: number | null;
  endedBy: NodeJS.Signals | null;
  timedOut: boolean;
  durationMs: number;
  output: string;
  /** Empty without `keepsStdout`. Cut off just past the limit for a plan. */
  stdout: Buffer;
}

const STOP_GRACE_MS = 1000;
const PIPE_GRACE_MS = 200;

// Descriptor 3 is a pipe from mfc. A watchdog in the command's process group kills that group when the pipe
// closes, which the kernel does however mfc dies. The double fork hides the watchdog from a command that waits.
const WATCHED = `( (trap '' TERM INT HUP; read _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 4>&- & )
exec "$@" 3<&-`;

export function shellCommand(script: string): string[] {
  return ["/bin/sh", "-c", script];
}

export function succeeded(result: CommandResult): boolean {
  return result.exitCode === 0 && !result.timedOut;
}

/** How a command that did not succeed ended, to follow its name in a sentence. */
export function describeEnd(result: CommandResult): string {
  if (result.timedOut) return `timed out after ${Math.round(result.durationMs / 1000)} s`;
  return result.endedBy ? `was killed by ${result.endedBy}` : `failed with exit status ${result.exitCode}`;
}

/** Runs a user's command in a process group of its own, and leaves none of that group alive. */
export async function runCommand(argv: string[], options: CommandOptions): Promise<CommandResult> {
  const { cwd, env, signal, stdio, keepsStdout, timeoutSeconds } = options;
  signal?.throwIfAborted();
  const started = performance.now();
  const child = childProcess.spawn("/bin/sh", ["-c", keepsStdout ? WATCHED : `${WATCHED} 2>&1`, "mfc", ...argv], {
    cwd,
    env: { ...env, PWD: cwd },
    detached: true,
    stdio: [
      stdio?.input ?? (options.input === undefined ? "ignore" : "pipe"),
      stdio?.output ?? "pipe",
      keepsStdout ? "pipe" : "ignore",
      "pipe",
      options.lock ?? "ignore",
    ],
  });
  child.stdin?.on("error", () => {}).end(options.input);
  const tail = new OutputTail();
  const decoder = new StringDecoder();
  const kept = { chunks: [] as Buffer[], size: 0 };
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk: Buffer) => {
      tail.add(chunk);
      options.onOutput?.(decoder.write(chunk));
      if (!keepsStdout || stream !== child.stdout || kept.size > LIMITS.planBytes) return;
      kept.chunks.push(chunk);
      kept.size += chunk.length;
    });
  }
  const closed = new Promise((resolve) => child.on("close", resolve));

  const timers: NodeJS.Timeout[] = [];
  const signalGroup = (name: NodeJS.Signals): void => {
    const { pid } = child;
    if (pid !== undefined) tolerate(["ESRCH", "EPERM"], () => process.kill(-pid, name));
  };
  const stop = (): void => {
    signalGroup("SIGTERM");
    timers.push(setTimeout(signalGroup, STOP_GRACE_MS, "SIGKILL"));
  };
  let timedOut = false;
  const clearLimit =
    timeoutSeconds === undefined
      ? undefined
      : afterRunningFor(timeoutSeconds * 1000, () => ((timedOut = true), stop()));
  signal?.addEventListener("abort", stop);
  // In a session of its own, the command does not hear from the terminal that its size has changed.
  const resize = (): void => signalGroup("SIGWINCH");
  if (stdio?.output !== undefined) process.on("SIGWINCH", resize);
  try {
    await once(child, "exit");
  } finally {
    clearLimit?.();
    timers.forEach(clearTimeout);
    signal?.removeEventListener("abort", stop);
    process.off("SIGWINCH", resize);
    signalGroup("SIGKILL");
  }
  const durationMs = Math.round(performance.now() - started);

  // A process that left the group may hold the pipes open for good.
  const grace = setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), PIPE_GRACE_MS);
  await closed;
  clearTimeout(grace);
  signal?.throwIfAborted();
  return {
    exitCode: child.exitCode,
    endedBy: child.signalCode,
    timedOut,
    durationMs,
    output: tail.text(),
    stdout: Buffer.concat(kept.chunks),
  };
}

class OutputTail {
  private chunks: Buffer[] = [];
  private size = 0;

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size < 2 * LIMITS.checkOutputBytes) return;
    this.chunks = [this.bytes()];
    this.size = LIMITS.checkOutputBytes;
  }

  text(): string {
    return this.bytes().toString("utf8");
  }

  private bytes(): Buffer {
    return Buffer.concat(this.chunks).subarray(-LIMITS.checkOutputBytes);
  }
}
