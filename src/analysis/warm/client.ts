import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { bestEffort, lstat, sha256 } from "../../system/plain-files.js";
import { startDetached } from "../../system/process.js";
import { isPrivateFolder, makePrivateFolder, userCache } from "../../system/user-cache.js";
import type { Reply } from "../worker.js";
import { receive, send, type CompilerStatus, type Question } from "./protocol.js";

// The warm compiler is a process that outlives the command and keeps the files that it has parsed. It only answers
// questions, so if anything goes wrong with it, only time is lost.

const START_WAIT_MS = 5000;
const STATUS_WAIT_MS = 2000;
/** The lower of the limits on Linux and macOS. Node would silently shorten a longer path. */
const LONGEST_SOCKET_PATH = 103;

const program = (): string => fileURLToPath(new URL("./warm-compiler.js", import.meta.url));

/**
 * The socket's path. It differs for each build of mfc, each Node, and each host and mount namespace, because containers
 * may share a cache folder.
 */
function socketFor(env: NodeJS.ProcessEnv): string | undefined {
  const [cache, built] = [userCache(env), lstat(program())];
  if (cache === undefined || !built) return undefined;
  const mounts = bestEffort(() => fs.readlinkSync("/proc/self/ns/mnt"));
  const name = sha256([program(), built.mtimeMs, process.version, os.hostname(), mounts].join()).slice(0, 12);
  const socket = path.join(cache, "compiler", name);
  return Buffer.byteLength(socket) <= LONGEST_SOCKET_PATH ? socket : undefined;
}

/** Returns `undefined` if nothing answers, or if another user could have made the socket. */
async function ask(file: string, question: Question, signal: AbortSignal | undefined): Promise<unknown> {
  if (!bestEffort(() => isPrivateFolder(path.dirname(file)))) return undefined;
  const socket = net.connect({ path: file, signal });
  try {
    const answer = receive(socket);
    send(socket, question);
    return await answer;
  } catch {
    return undefined;
  } finally {
    socket.destroy();
  }
}

/** Starts the compiler if none is running. Returns `undefined` if it does not start, or if it crashes. */
export async function askWarmCompiler(
  question: Exclude<Question, string>,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal | undefined,
): Promise<Reply | undefined> {
  const file = socketFor(env);
  if (file === undefined) return undefined;
  const answer =
    (await ask(file, question, signal)) ??
    ((await start(file, env, signal)) ? await ask(file, question, signal) : undefined);
  const reply = answer as Reply | undefined;
  return reply && "crash" in reply ? undefined : reply;
}

async function start(
  file: string,
  { HOME, XDG_CACHE_HOME }: NodeJS.ProcessEnv,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  if (signal?.aborted || !bestEffort(() => makePrivateFolder(path.dirname(file)))) return false;
  const output = startDetached(process.execPath, [program(), file], { HOME, XDG_CACHE_HOME });
  // The compiler closes its output once it is listening, or once it has found that another one is.
  const isUp = await once(output.resume(), "close", { signal: AbortSignal.timeout(START_WAIT_MS) }).then(
    () => true,
    () => false,
  );
  output.destroy();
  return isUp;
}

/** Returns the status of the compiler that was running, or `null` if there was none. */
export async function tellWarmCompiler(
  question: "status" | "stop",
  env: NodeJS.ProcessEnv,
): Promise<CompilerStatus | null> {
  const file = socketFor(env);
  return (
    ((file && (await ask(file, question, AbortSignal.timeout(STATUS_WAIT_MS)))) as CompilerStatus | undefined) ?? null
  );
}
