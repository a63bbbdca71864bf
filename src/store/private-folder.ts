import fs from "node:fs";
import path from "node:path";
import { tolerate } from "../system/plain-files.js";
import { makeSharedFolder } from "../system/shared-files.js";

/** Where one user's snapshots and prompts are. They may hold secrets, so not even a shared repository's group can read it. */
export function privateFolder(stateDir: string): string {
  return path.join(stateDir, `private-${process.getuid?.() ?? 0}`);
}

/** Call this before writing there. */
export function makePrivateFolder(stateDir: string): void {
  makeSharedFolder(stateDir);
  const folder = privateFolder(stateDir);
  tolerate(["EEXIST"], () => fs.mkdirSync(folder, 0o700));
  // Some file systems have no permissions to set.
  if (fs.statSync(folder).mode & 0o077) tolerate(["EPERM", "ENOTSUP"], () => fs.chmodSync(folder, 0o700));
}
