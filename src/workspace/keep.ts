import fs from "node:fs";
import path from "node:path";
import { splitPath } from "../base/paths.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import type { GitRepository } from "../git/repository.js";
import { copyTree, ifReadable } from "../system/copy-tree.js";
import { listFolder, makeParent } from "../system/plain-files.js";
import { Redirects } from "../system/redirects.js";
import { copyRules } from "./supply/copy-rules.js";
import { linkSiblings, type Neighbours } from "./supply/neighbours.js";

interface Files {
  root: string;
  /** Those of its paths that are copies. */
  copied: string[];
  neighbours: Neighbours;
}

/** Moves a workspace's files into a new worktree under `home`, on a new branch at `commit`, and gives its path. */
export async function moveToWorktree(
  repository: GitRepository,
  { home, branch, commit }: { home: string; branch: string; commit: string },
  { root: old, copied, neighbours }: Files,
): Promise<string> {
  fs.mkdirSync(path.join(home, "kept"), { recursive: true });
  const root = fs.mkdtempSync(path.join(home, "kept", `${path.posix.basename(branch)}-`));
  await repository.git.text(["worktree", "add", "--quiet", "--no-checkout", "-b", branch, root, commit]);
  linkSiblings(root, neighbours);
  for (const name of listFolder(old)) {
    if (name !== ".git") fs.renameSync(path.join(old, name), path.join(root, name));
  }
  // The copies still lead into the workspace, so those that can name a path are copied once more.
  const rules = copyRules(new Redirects([[old, root]]));
  for (const part of copied.map((file) => (splitPath(file)[1] === "node_modules" ? `${file}/.bin` : file))) {
    const [from, to] = [path.join(old, part), path.join(root, part)];
    if (ifReadable(() => fs.realpathSync(to)) !== to) continue;
    makeParent(from);
    fs.renameSync(to, from);
    copyTree(from, to, rules);
  }
  const git = repository.git.at({ cwd: root });
  linkEncryptionKeys(repository.commonDir, await git.text(["rev-parse", "--absolute-git-dir"]));
  await git.text(["reset", "--quiet"]);
  return root;
}
