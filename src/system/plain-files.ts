import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { systemCode } from "../model/errors/errors.js";

// File operations that need only Node, so that the guard can load them.

/** Runs `action`, and gives `undefined` if it fails with one of the system's error `codes`. */
export function tolerate<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Returns `undefined` on any failure. Use it for work that is not essential. */
export function bestEffort<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function ifPresent<T>(action: () => T): T | undefined {
  return tolerate(["ENOENT", "ENOTDIR"], action);
}

export function lstat(file: fs.PathLike): fs.Stats | undefined {
  return ifPresent(() => fs.lstatSync(file, { throwIfNoEntry: false }));
}

export function readText(file: string): string | undefined {
  // Most of the files that mfc looks for in every worktree are absent, and an exception costs far more than a `stat`.
  if (!tolerate(["ENOTDIR"], () => fs.statSync(file, { throwIfNoEntry: false }))) return undefined;
  return ifPresent(() => fs.readFileSync(file, "utf8"));
}

export function listFolder(folder: string): string[] {
  return ifPresent(() => fs.readdirSync(folder)) ?? [];
}

export function sameInode(a: fs.Stats | undefined, b: fs.Stats | undefined): boolean {
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

export function sha256(bytes: Uint8Array | string): string {
  return createHash("sha256").update(bytes).digest("hex");
}

export function makeParent(file: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
}

export function writeNew(file: string, bytes: Uint8Array | string): void {
  makeParent(file);
  fs.writeFileSync(file, bytes, { flag: "wx" });
}

/** Removes a file or a whole folder, read-only parts included. Never follows a link. */
export function removeTree(target: string | Buffer): void {
  // Some releases of Node pass over a link that leads nowhere.
  if (lstat(target)?.isSymbolicLink()) return ifPresent(() => fs.unlinkSync(target));
  try {
    ifPresent(() => fs.rmSync(target, { recursive: true, force: true }));
  } catch {
    makeWritable(Buffer.from(target));
    fs.rmSync(target, { recursive: true, force: true, maxRetries: 3 });
  }
}

function makeWritable(folder: Buffer): void {
  if (!lstat(folder)?.isDirectory()) return;
  fs.chmodSync(folder, 0o700);
  for (const name of fs.readdirSync(folder, "buffer")) makeWritable(Buffer.concat([folder, Buffer.from("/"), name]));
}

/** Removes a folder only if it is empty, and says whether it did. */
export function removeIfEmpty(folder: string): boolean {
  const stays = ["ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST", "EBUSY", "EACCES", "EPERM"];
  return tolerate(stays, () => (fs.rmdirSync(folder), true)) ?? false;
}

interface ReplaceOptions {
  mode?: number;
  /** Flushes the content to the disk before it gets its name. */
  flush?: boolean;
  /** Where the content is written first. The caller must keep other writers out of it. Default: a new name beside the file. */
  partial?: string;
  /** Runs just before the rename, when the content has been written. */
  beforeRename?: (partial: string) => void;
}

/** Readers see the old content or the new, and parallel writers need no lock. The folder must exist. */
export function replaceFile(
  file: string,
  content: Uint8Array | string,
  { mode, flush, partial = `${file}.${randomUUID()}.partial`, beforeRename }: ReplaceOptions = {},
): void {
  try {
    fs.writeFileSync(partial, content, { mode, flush });
    if (mode !== undefined) fs.chmodSync(partial, mode);
    beforeRename?.(partial);
    fs.renameSync(partial, file);
  } catch (error) {
    ifPresent(() => fs.unlinkSync(partial));
    throw error;
  }
}

/** Removes what a killed `replaceFile` left beside `file`. */
export function removePartials(file: string): void {
  const [folder, start] = [path.dirname(file), `${path.basename(file)}.`];
  for (const name of listFolder(folder)) {
    if (name.startsWith(start) && /^[\da-f-]+\.partial$/.test(name.slice(start.length)))
      removeTree(path.join(folder, name));
  }
}

const CHUNK = Buffer.allocUnsafe(256 * 1024);

/** Reads a file in constant memory; a chunk is valid only during its call. Never follows a link or waits on a pipe. */
export function forEachChunk(file: string, use: (chunk: Buffer) => void): void {
  const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    for (let read: number; (read = fs.readSync(fd, CHUNK)) > 0;) use(CHUNK.subarray(0, read));
  } finally {
    fs.closeSync(fd);
  }
}

const MOST_LINKS = 40;

/** The one spelling of an absolute path, with links followed, even where its last parts do not exist. */
export function realPath(file: string, linksLeft = MOST_LINKS): string {
  const unreachable = ["ENOENT", "ENOTDIR", "EACCES"];
  const existing = tolerate(unreachable, () => fs.realpathSync.native(file));
  if (existing !== undefined) return existing;
  const folder = realPath(path.dirname(file), linksLeft);
  const entry = path.join(folder, path.basename(file));
  if (!tolerate(unreachable, () => lstat(entry))?.isSymbolicLink()) return entry;
  if (linksLeft === 0) throw Object.assign(new Error(`Too many symbolic links at ${entry}`), { code: "ELOOP" });
  // Not normalised: a `..` in the target may come after another link.
  const target = fs.readlinkSync(entry);
  return realPath(path.isAbsolute(target) ? target : `${folder}/${target}`, linksLeft - 1);
}

/** Adds to the end of a file that exists, and never makes one. */
export function appendIfPresent(file: string, text: string): void {
  const fd = ifPresent(() => fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_APPEND));
  if (fd === undefined) return;
  try {
    fs.writeFileSync(fd, text);
  } finally {
    fs.closeSync(fd);
  }
}

/** Removes the entries of `folder` whose names have this `ending`, and that were last written more than `ms` ago. */
export function removeOlder(folder: string, ms: number, ending = ""): void {
  for (const name of listFolder(folder).filter((one) => one.endsWith(ending))) {
    const file = path.join(folder, name);
    if (Date.now() - (lstat(file)?.mtimeMs ?? 0) > ms) bestEffort(() => removeTree(file));
  }
}
