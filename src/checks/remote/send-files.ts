// The files for a worker that no git object holds: those that `runner.copy` names, and those in LFS.
import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { outermost } from "../../base/paths.js";
import { PLAIN_INDEX } from "../../git/checkout/index-file.js";
import { nulTerminated, type Git } from "../../git/exec/git.js";
import type { Checkout } from "../../git/repository.js";
import { signature } from "../../system/mirror.js";
import { ifPresent, listFolder, removeTree, sha256 } from "../../system/plain-files.js";
import { untrackedMatching } from "../../workspace/supply/dependencies.js";
import type { Channel } from "./channel.js";
import type { Request, ToWorker } from "./protocol.js";

export type Sender = Pick<Channel<unknown, ToWorker>, "send" | "drained" | "signal">;

export async function sendData(channel: Sender, stream: Readable): Promise<void> {
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    channel.send({ type: "data", base64: chunk.toString("base64") });
    await channel.drained();
  }
}

/** The untracked paths that `globs` match, each with a key that changes when anything in it does. */
export async function findCopies(source: Checkout | null, globs: string[]): Promise<Map<string, string>> {
  const copies = new Map<string, string>();
  if (!source) return copies;
  for (const file of outermost(await untrackedMatching(source.git, globs))) {
    const real = ifPresent(() => fs.realpathSync(path.join(source.root, file)));
    if (real !== undefined) copies.set(file, sha256(file + signature(real)).slice(0, 32));
  }
  return copies;
}

/** If `file` is a link, its target is sent. Links inside a folder are sent as links. */
export function sendCopy(channel: Sender, { root }: Checkout, file: string): Promise<void> {
  return sendTree(channel, fs.realpathSync(path.join(root, file)), file);
}

/** Git checks the files out in `scratch`, so LFS downloads or skips each one just as it would for a local workspace. */
export async function sendLfsFiles(
  channel: Sender,
  repository: Git,
  scratch: string,
  { tree, paths }: Extract<Request, { wants: "lfs" }>,
): Promise<void> {
  const root = path.join(scratch, "files");
  fs.mkdirSync(root);
  const place = { cwd: root, workTree: root, index: path.join(scratch, "index"), signal: channel.signal };
  const git = repository.with(place).withSettings(...PLAIN_INDEX, "core.bare=false");
  await git.text(["read-tree", tree]);
  await git.text(["checkout-index", "-z", "--stdin"], { input: nulTerminated(paths) });
  for (const file of paths) await sendTree(channel, path.join(root, file), file);
  removeTree(scratch);
}

async function sendTree(channel: Sender, source: string, file: string): Promise<void> {
  const stat = fs.lstatSync(source);
  if (!stat.isFile() && !stat.isDirectory() && !stat.isSymbolicLink()) return;
  const link = stat.isSymbolicLink() ? fs.readlinkSync(source) : undefined;
  channel.send({ type: "file", path: file, mode: stat.mode, link });
  if (stat.isFile()) await sendData(channel, fs.createReadStream(source));
  if (!stat.isDirectory()) return;
  for (const name of listFolder(source)) await sendTree(channel, path.join(source, name), `${file}/${name}`);
}
