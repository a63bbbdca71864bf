import fs from "node:fs";
import path from "node:path";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import type { Git } from "../git/exec/git.js";
import type { GitSession } from "../git/session.js";
import { ifPresent, readText, removeTree, writeNew } from "../system/plain-files.js";

export interface Content {
  /** What HEAD points at; `null` before the first commit. */
  head: string | null;
  /** What the index and the files hold. */
  tree: string;
}

interface CheckOutFolders {
  root: string;
  git: Git;
  gitDir: string;
  /** The path of a copy of the index as it was checked out, which no command touches. */
  pristineIndex: string;
}

/**
 * Sets HEAD, the index and the files, and calls `meanwhile` while git writes them. The git folder is made again, since
 * a check may have left anything there.
 */
export async function checkOut(
  { repository, settings, objects }: GitSession,
  { root, git, gitDir, pristineIndex }: CheckOutFolders,
  { head, tree }: Content,
  meanwhile?: () => void,
): Promise<void> {
  const inGitDir = (name: string): string => path.join(gitDir, name);
  for (const leftover of [gitDir, path.join(root, ".git")]) removeTree(leftover);
  writeNew(path.join(root, ".git"), `gitdir: ${gitDir}\n`);
  writeNew(inGitDir("commondir"), `${repository.commonDir}\n`);
  writeNew(inGitDir("config.worktree"), `[core]\n\tbare = false\n\tworktree = ${JSON.stringify(root)}\n`);
  linkEncryptionKeys(repository.commonDir, gitDir);
  const unborn = "refs/heads/mfc/unborn";
  if (settings.usesReftable) {
    writeNew(inGitDir("HEAD"), "ref: refs/heads/.invalid\n");
    writeNew(inGitDir("reftable/tables.list"), "");
    await git.text(head ? ["update-ref", "--no-deref", "HEAD", head] : ["symbolic-ref", "HEAD", unborn]);
  } else {
    writeNew(inGitDir("HEAD"), `${head ?? `ref: ${unborn}`}\n`);
  }
  ifPresent(() => fs.renameSync(pristineIndex, inGitDir("index")));
  // `checkout` is quicker, since it looks at the files on several threads. But not every version of git can stop it
  // from running a hook that is defined in the config.
  const isQuick = settings.matching(/^hook\./).length === 0 && (await objects.at(head).treeId("")) === tree;
  const [command, ...rest] = isQuick ? ["checkout", "-fq"] : ["read-tree", "--reset", "-u", tree];
  const writing = git.text([command, "--no-recurse-submodules", ...rest]);
  try {
    meanwhile?.();
  } finally {
    await writing;
  }
  // This is a copy, and not a hard link, because a check may write to the index in place. Git needs its time too.
  const { atime, mtime } = fs.statSync(inGitDir("index"));
  fs.copyFileSync(inGitDir("index"), pristineIndex);
  fs.utimesSync(pristineIndex, atime, mtime);
}

/** The settings that decide which bytes git writes for a blob. */
export function conversionsOf({ repository, settings }: GitSession): string {
  return JSON.stringify([
    settings.matching(/^(filter\.|lfs\.(fetch|skip)|core\.(autocrlf|eol|symlinks|attributesfile)$)/),
    readText(path.join(repository.commonDir, "info/attributes")),
    Object.entries(repository.git.env).filter(([name]) => name.startsWith("GIT_LFS_SKIP")),
  ]);
}
