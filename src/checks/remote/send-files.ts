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

export type Outlet = Pick<Channel<unknown, ToWorker>, "send" | "drained" | "signal">;

export async function sendData(outlet: Outlet, stream: Readable): Promise<void> {
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    outlet.send({ type: "data", base64: chunk.toString("base64") });
    await outlet.drained();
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

/** If `file` itself is a link, what it leads to is sent. A link inside it stays one. */
export function sendCopy(outlet: Outlet, { root }: Checkout, file: string): Promise<void> {
  return sendTree(outlet, fs.realpathSync(path.join(root, file)), file);
}

/** Git checks them out in `scratch`, so LFS downloads or skips each just as it would for a workspace here. */
export async function sendLfsFiles(
  outlet: Outlet,
  repository: Git,
  scratch: string,
  { tree, paths }: Extract<Request, { wants: "lfs" }>,
): Promise<void> {
  const root = path.join(scratch, "files");
  fs.mkdirSync(root);
  const place = { cwd: root, workTree: root, index: path.join(scratch, "index"), signal: outlet.signal };
  const git = repository.with(place).withSettings(...PLAIN_INDEX, "core.bare=false");
  await git.text(["read-tree", tree]);
  await git.text(["checkout-index", "-z", "--stdin"], { input: nulTerminated(paths) });
  for (const file of paths) await sendTree(outlet, path.join(root, file), file);
  removeTree(scratch);
}

async function sendTree(outlet: Outlet, source: string, file: string): Promise<void> {
  const stat = fs.lstatSync(source);
  if (!stat.isFile() && !stat.isDirectory() && !stat.isSymbolicLink()) return;
  const link = stat.isSymbolicLink() ? fs.readlinkSync(source) : undefined;
  outlet.send({ type: "file", path: file, mode: stat.mode, link });
  if (stat.isFile()) await sendData(outlet, fs.createReadStream(source));
  if (!stat.isDirectory()) return;
  for (const name of listFolder(source)) await sendTree(outlet, path.join(source, name), `${file}/${name}`);
}
