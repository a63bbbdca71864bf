import fs from "node:fs";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { required } from "../../base/collections.js";
import { FileLock } from "../../system/lock.js";
import { bestEffort, lstat, sameInode } from "../../system/plain-files.js";
import { askThread } from "../thread.js";
import type { Reply, Request } from "../worker.js";
import { receive, send, type Question } from "./protocol.js";

// The entry point of the warm compiler. It holds none of a repository's locks, and never writes to a repository.

const MOST_MEMORY_BYTES = 1400 * 2 ** 20;
const WATCH_MS = 1000;
/**
 * How long a question waits for the warm thread before it gets a new one. A question whose client has gone may also run
 * this much longer.
 */
const PATIENCE_MS = 3000;

const file = required(process.argv[2]);
const program = fileURLToPath(import.meta.url);
const built = lstat(program)?.mtimeMs;
let openQuestions = 0;
let endsAt = performance.now() + PATIENCE_MS;
let latest: Promise<unknown> = Promise.resolve();

function askInOrder(request: Request, signal: AbortSignal): Promise<Reply> {
  const reply = Promise.race([latest, sleep(PATIENCE_MS)]).then(() => askThread(request, signal));
  latest = reply;
  return reply;
}

async function serve(socket: net.Socket): Promise<void> {
  const abandoned = new AbortController();
  socket.on("close", () => setTimeout(() => abandoned.abort(), PATIENCE_MS));
  const question = (await receive(socket)) as Question;
  if (typeof question === "string") {
    if (question === "stop") stopListening();
    return send(socket, { pid: process.pid, memoryBytes: process.memoryUsage.rss() });
  }
  send(socket, await askInOrder(question.request, abandoned.signal));
  endsAt = performance.now() + question.idleSeconds * 1000;
  if (process.memoryUsage.rss() > MOST_MEMORY_BYTES) stopListening();
}

const server = net.createServer((socket) => {
  openQuestions += 1;
  socket.on("close", () => (openQuestions -= 1) === 0 && !server.listening && process.exit());
  serve(socket).catch(() => socket.destroy());
});

/** The process ends once it has answered what it was asked. */
function stopListening(): void {
  if (server.listening) {
    server.close();
    bestEffort(() => lock.removeAndRelease());
  }
  if (openQuestions === 0) process.exit();
}

// If several compilers start at once, only one listens. The others wait long enough for it to begin, and then exit.
const lock = FileLock.acquireBlocking(`${file}.held`, 300) ?? process.exit();
fs.rmSync(file, { force: true });
server.listen(file, () => {
  const made = lstat(file);
  fs.closeSync(1);
  fs.openSync("/dev/null", "w");
  setInterval(() => {
    const isIdle = openQuestions === 0 && performance.now() > endsAt;
    if (isIdle || !sameInode(made, lstat(file)) || lstat(program)?.mtimeMs !== built) stopListening();
  }, WATCH_MS);
});
