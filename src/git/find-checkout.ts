import fs from "node:fs";
import path from "node:path";
import { withoutEnding } from "../base/text.js";
import { ifPresent, lstat, readText, realPath } from "../system/plain-files.js";

export interface FoundCheckout {
  root: string;
  gitDir: string;
  stateDir: string;
}

/** The innermost checkout around a real path, which need not exist. For when starting git would cost too much. */
export function findCheckout(folder: string): FoundCheckout | undefined {
  const gitDir = gitDirOf(folder);
  if (gitDir === undefined) return folder === path.dirname(folder) ? undefined : findCheckout(path.dirname(folder));
  const commonDir = path.resolve(gitDir, withoutEnding(readText(path.join(gitDir, "commondir")) ?? ""));
  return { root: folder, gitDir, stateDir: path.join(commonDir, "mfc") };
}

/** In a linked worktree or a submodule, `.git` is a file that names the git folder. */
function gitDirOf(folder: string): string | undefined {
  const mark = path.join(folder, ".git");
  const stat = ifPresent(() => fs.statSync(mark, { throwIfNoEntry: false }));
  if (!stat) return undefined;
  const named = stat.isFile() ? /^gitdir: (.+)/.exec(fs.readFileSync(mark, "utf8"))?.[1] : mark;
  if (named === undefined) return undefined;
  const gitDir = realPath(path.resolve(folder, named));
  return lstat(path.join(gitDir, "HEAD")) ? gitDir : undefined;
}
