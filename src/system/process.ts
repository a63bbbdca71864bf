import childProcess from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { tolerate } from "./plain-files.js";

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Descriptors of locks that the child keeps if mfc dies first. */
  locks?: number[];
  /** In a session of its own, the child is out of reach of Ctrl-C. */
  detached?: boolean;
  signal?: AbortSignal;
}

export interface ProcessEnd {
  /** `null` if a signal ended the process. */
  status: number | null;
  stderr: string;
}

export interface ProcessResult extends ProcessEnd {
  stdout: Buffer;
}

export interface RunningProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Rejects only if the program could not be started. */
  ended: Promise<ProcessEnd>;
  /** Unlike `ended`, it does not wait for the output to end. */
  exited: Promise<unknown>;
  /** Sends it SIGTERM, and if it is detached, its children too. */
  stop: () => void;
  /**
   * Like `stop`, with SIGKILL. It does not wait for the output to end, because the process's children may hold that
   * open.
   */
  kill: () => void;
}

const STDERR_KEPT = 64 * 1024;
const PIPE_GRACE_MS = 200;

/** Starts a program with an argument list. No shell is involved. */
export function startProcess(program: string, args: string[], options: ProcessOptions): RunningProcess {
  const { cwd, env, detached, signal } = options;
  signal?.throwIfAborted();
  const child = childProcess.spawn(program, args, {
    cwd,
    env,
    detached,
    stdio: ["pipe", "pipe", "pipe", ...(options.locks ?? [])],
  });
  const { stdin, stdout, stderr: errors } = child;
  if (!stdin || !stdout || !errors) {
    child.on("error", () => {});
    throw Object.assign(new Error(`EMFILE: too many open files to start ${program}`), { code: "EMFILE" });
  }
  let stderr = "";
  errors.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT)));
  // A child that stops reading says why in its exit status.
  stdin.on("error", () => {});
  const send = (name: NodeJS.Signals): void => {
    const { pid, exitCode, signalCode } = child;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    tolerate(["ESRCH", "EPERM"], () => process.kill(detached ? -pid : pid, name));
  };
  const stop = (): void => send("SIGTERM");
  const kill = (): void => {
    send("SIGKILL");
    stdout.destroy();
  };
  signal?.addEventListener("abort", stop);
  const ended = new Promise<ProcessEnd>((resolve, reject) => {
    let grace: NodeJS.Timeout | undefined;
    child.on("error", reject);
    // A daemon started by a hook or by ssh can hold standard error open for good.
    child.on("exit", () => (grace = setTimeout(() => errors.destroy(), PIPE_GRACE_MS)));
    child.on("close", (status) => {
      clearTimeout(grace);
      resolve({ status, stderr });
    });
  }).finally(() => signal?.removeEventListener("abort", stop));
  const exited = new Promise((resolve) => child.on("exit", resolve));
  return { stdin, stdout, stderr: errors, ended, exited, stop, kill };
}

export async function runProcess(
  program: string,
  args: string[],
  options: ProcessOptions & { input?: Uint8Array | string },
): Promise<ProcessResult> {
  const child = startProcess(program, args, options);
  const chunks: Buffer[] = [];
  child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  child.stdin.end(options.input);
  return { ...(await child.ended), stdout: Buffer.concat(chunks) };
}

export type Forked = childProcess.ChildProcess;

/** Starts a Node script that talks in messages. It is out of reach of Ctrl-C, and hears when its parent dies. */
export function forkNode(script: string, cwd: string, env: NodeJS.ProcessEnv): Forked {
  const stdio: childProcess.StdioOptions = ["ignore", "ignore", "inherit", "ipc"];
  return childProcess.fork(script, { cwd, env, stdio, detached: true, execArgv: [], serialization: "advanced" });
}

/** The same for a script that may outlive its parent, so that it holds none of the parent's output open. */
export function forkToOutlive(script: string, args: string[], env: NodeJS.ProcessEnv): Forked {
  const stdio: childProcess.StdioOptions = ["ignore", "ignore", "ignore", "ipc"];
  return childProcess.fork(script, args, { cwd: "/", env, stdio, detached: true, execArgv: [] });
}

/** Starts a program that may outlive this one, and gives its standard output. */
export function startDetached(program: string, args: string[], env: NodeJS.ProcessEnv): Readable {
  const child = childProcess.spawn(program, args, {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  child.on("error", () => {}).unref();
  return child.stdout;
}
