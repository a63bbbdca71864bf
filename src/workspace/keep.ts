import fs from "node:fs";
import path from "node:path";
import { splitPath } from "../base/paths.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import type { GitRepository } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { copyTree, ifReadable } from "../system/copy-tree.js";
import { listFolder, makeParent } from "../system/plain-files.js";
import { runProcess } from "../system/process.js";
import { Redirects } from "../system/redirects.js";
import { copyRules } from "./supply/copy-rules.js";
import { linkSiblings, type Neighbours } from "./supply/neighbours.js";

interface Files {
  root: string;
  /** The paths of the copied dependencies, from `root`. */
  copied: string[];
  neighbours: Neighbours;
}

/**
 * Moves a workspace's files into a new worktree, on a new branch at `commit`. Gives its path, which is `place` with a
 * random suffix.
 */
export async function moveToWorktree(
  repository: GitRepository,
  { place, branch, commit }: { place: string; branch: string; commit: string },
  { root: old, copied, neighbours }: Files,
): Promise<string> {
  makeParent(place);
  const root = fs.realpathSync(fs.mkdtempSync(`${place}-`));
  await repository.git.text(["worktree", "add", "--quiet", "--no-checkout", "-b", branch, root, commit]);
  linkSiblings(root, neighbours);
  for (const name of listFolder(old)) if (name !== ".git") await move(path.join(old, name), path.join(root, name));
  // Paths in the copied dependencies still lead into the workspace. Copying them once more redirects those paths.
  const rules = copyRules(new Redirects([[old, root]]));
  for (const part of copied.map((file) => (splitPath(file)[1] === "node_modules" ? `${file}/.bin` : file))) {
    const [from, to] = [path.join(old, part), path.join(root, part)];
    if (ifReadable(() => fs.realpathSync(to)) !== to) continue;
    makeParent(from);
    await move(to, from);
    copyTree(from, to, rules);
  }
  const git = repository.git.at({ cwd: root });
  linkEncryptionKeys(repository.commonDir, await git.text(["rev-parse", "--absolute-git-dir"]));
  await git.text(["reset", "--quiet"]);
  return root;
}

/** Unlike a rename, `mv` works where the cache is on another disk than the repository. */
async function move(from: string, to: string): Promise<void> {
  const { status, stderr } = await runProcess("mv", [from, to], { cwd: "/", env: process.env });
  if (status !== 0) throw new MfcError("IO_ERROR", stderr.trim());
}
