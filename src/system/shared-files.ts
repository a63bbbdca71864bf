// In a repository that a group shares, each of mfc's files gets the permissions of its folder, whatever the umask.
import fs from "node:fs";
import path from "node:path";
import { listFolder, lstat, tolerate } from "./plain-files.js";

/** Git marks the folders of a shared repository with this bit too. */
export const SET_GROUP_ID = 0o2000;

/** Gives a file or folder its parent's permissions, if the parent is a shared folder. */
export function share(target: string): void {
  const parent = lstat(path.dirname(target))?.mode ?? 0;
  const own = parent & SET_GROUP_ID ? lstat(target) : undefined;
  if (!own || own.isSymbolicLink()) return;
  const mode = own.mode | (parent & (own.isDirectory() ? SET_GROUP_ID | 0o077 : 0o066));
  if (mode !== own.mode) setMode(target, mode);
}

/** Makes a folder and those above it, each shared if its parent is. */
export function makeSharedFolder(folder: string): void {
  const first = fs.mkdirSync(folder, { recursive: true });
  if (first === undefined) return;
  const names = path.relative(path.dirname(first), folder).split(path.sep);
  for (const at of names.keys()) share(path.join(path.dirname(first), ...names.slice(0, at + 1)));
}

/**
 * Gives `folder` these permissions, and shares everything in it. If it already has them, this costs only one `lstat`.
 */
export function shareFolder(folder: string, mode: number): void {
  const present = lstat(folder)?.mode ?? 0;
  if ((present & mode) === mode) return;
  fs.mkdirSync(folder, { recursive: true });
  if (!setMode(folder, fs.lstatSync(folder).mode | mode)) return;
  const pending = [folder];
  for (const parent of pending) {
    for (const child of listFolder(parent).map((name) => path.join(parent, name))) {
      // What one user's agents wrote and were told is for that user alone.
      if (parent === folder && path.basename(child).startsWith("private-")) continue;
      // A file with another hard link may be one of the user's own, so it is left alone.
      const stat = lstat(child);
      if (stat?.isDirectory()) pending.push(child);
      if (stat?.isDirectory() || stat?.nlink === 1) share(child);
    }
  }
}

/** False where the file is another user's, or cannot be changed. */
function setMode(target: string, mode: number): boolean {
  return tolerate(["EPERM", "EROFS", "ENOENT"], () => (fs.chmodSync(target, mode & 0o7777), true)) ?? false;
}
