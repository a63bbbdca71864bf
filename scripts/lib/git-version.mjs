import { execFileSync } from "node:child_process";
import path from "node:path";

export function isGitAtLeast(major, minor, PATH = process.env.PATH) {
  const version = execFileSync("git", ["--version"], { encoding: "utf8", env: { PATH } });
  const found = version.match(/\d+/g).map(Number);
  return found[0] > major || (found[0] === major && found[1] >= minor);
}

/**
 * A PATH whose git is 2.47 or later, by MFC_TEST_NEWER_GIT or as it is; `undefined` if there is no such git.
 * Reftable came with 2.45, but a landing can wait for its lock only since 2.47.
 */
export function pathForReftable(newerGit) {
  const PATH = [...(newerGit ? [path.dirname(newerGit)] : []), process.env.PATH].join(path.delimiter);
  return isGitAtLeast(2, 47, PATH) ? PATH : undefined;
}
