import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { systemCode } from "../model/errors/errors.js";
import { swap } from "./native.js";
import { replaceFile, tolerate } from "./plain-files.js";
import { makeSharedFolder, share } from "./shared-files.js";

export * from "./plain-files.js";

const NO_HARD_LINKS = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EMLINK", "EXDEV"];

/** Gives `from` a second name, or copies it with its times where hard links fail. Never replaces `to`. */
export function linkOrCopy(from: string, to: string): void {
  const stat = fs.lstatSync(from);
  // On macOS, link() would follow a symbolic link.
  if (stat.isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
  if (tolerate(NO_HARD_LINKS, () => (fs.linkSync(from, to), true))) return;
  fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL);
  fs.utimesSync(to, stat.atime, stat.mtime);
}

/** Exchanges two files in one step. False where the file system cannot. */
export function exchange(a: string, b: string): boolean {
  try {
    return tolerate(["EINVAL", "ENOSYS", "ENOTSUP", "EOPNOTSUPP", "EPERM"], () => (swap(a, b), true)) ?? false;
  } catch (error) {
    // Unlike Node's own errors, this one does not name the file.
    if (error instanceof Error) error.message += `, replacing '${b}'`;
    throw error;
  }
}

/** Flushes files and folders to the disk, several at a time so that the file system can batch them. */
export async function syncToDisk(targets: Iterable<string>): Promise<void> {
  await pLimit(16).map([...new Set(targets)], async (target) => {
    const fd = tolerate(["ENOENT", "ENOTDIR", "EACCES"], () => fs.openSync(target, "r"));
    if (fd === undefined) return;
    try {
      await promisify(fs.fsync)(fd);
    } catch (error) {
      // Some file systems cannot sync a folder.
      if (!["EINVAL", "ENOTSUP", "EBADF"].includes(systemCode(error) ?? "")) throw error;
    } finally {
      fs.closeSync(fd);
    }
  });
}

/**
 * After a crash or a power cut, `file` holds either its old or its new content. The caller must make sure that nobody
 * else writes to `partial`.
 */
export async function writeDurably(file: string, content: string, partial = `${file}.partial`): Promise<void> {
  makeSharedFolder(path.dirname(file));
  replaceFile(file, content, { flush: true, partial, beforeRename: share });
  await syncToDisk([path.dirname(file)]);
}
