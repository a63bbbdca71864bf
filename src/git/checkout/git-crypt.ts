import fs from "node:fs";
import path from "node:path";
import { lstat, tolerate } from "../../system/files.js";

/** git-crypt looks for its keys in a worktree's own git folder, but keeps them in the main one. */
export function linkEncryptionKeys(commonDir: string, gitDir: string): void {
  const keys = path.join(commonDir, "git-crypt");
  if (!lstat(keys)) return;
  tolerate(["EEXIST"], () => fs.symlinkSync(path.relative(gitDir, keys), path.join(gitDir, "git-crypt")));
}
