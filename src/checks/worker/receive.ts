// Sends the worker's requests to mfc, and stores the answers.
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { required } from "../../base/collections.js";
import { gitFailure, type Git } from "../../git/exec/git.js";
import { makeParent } from "../../system/plain-files.js";
import type { Channel } from "../remote/channel.js";
import type { FromWorker, Request, ToWorker } from "../remote/protocol.js";

export type WorkerChannel = Channel<ToWorker, FromWorker>;
type End = Extract<ToWorker, { type: "end" }>;

export async function ask(
  channel: WorkerChannel,
  request: Request,
  take: (part: ToWorker) => Promise<void> | void = () => {},
): Promise<End> {
  channel.send({ type: "request", request });
  for (;;) {
    const part = await channel.next();
    if (part.type === "end") return part;
    await take(part);
  }
}

export async function receivePack(channel: WorkerChannel, git: Git, request: Request): Promise<End> {
  const args = ["index-pack", "--stdin", "--fix-thin"];
  const child = git.with({ signal: channel.signal }).start(args);
  child.stdout.resume();
  const stopped = new AbortController();
  const ended = child.ended.finally(() => stopped.abort());
  ended.catch(() => {});
  const assertStored = async (): Promise<void> => {
    const end = await ended;
    if (end.status !== 0) throw gitFailure(args, end);
  };
  try {
    const end = await ask(channel, request, async (part) => {
      if (part.type !== "data" || child.stdin.write(Buffer.from(part.base64, "base64"))) return;
      await once(child.stdin, "drain", { signal: stopped.signal }).catch(assertStored);
    });
    child.stdin.end();
    await assertStored();
    return end;
  } finally {
    child.stop();
  }
}

/** Writes the files of the answer into `root`. */
export async function receiveFiles(channel: WorkerChannel, root: string, request: Request): Promise<void> {
  let file: string | undefined;
  fs.mkdirSync(root, { recursive: true });
  await ask(channel, request, (part) => {
    if (part.type === "data") fs.appendFileSync(required(file), Buffer.from(part.base64, "base64"));
    if (part.type !== "file") return;
    file = path.join(root, part.path);
    makeParent(file);
    if (part.link !== undefined) fs.symlinkSync(part.link, file);
    else if ((part.mode & fs.constants.S_IFMT) === fs.constants.S_IFDIR) fs.mkdirSync(file);
    else fs.writeFileSync(file, "", { mode: (part.mode & 0o777) | 0o600, flag: "wx" });
  });
}
