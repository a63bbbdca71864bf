// The submodules of users' worktrees. Their git folders are kept under .git/mfc, so that their commits survive however
// the worktree is deleted. Those commits are later moved to the main checkout's copy of the submodule, under
// refs/mfc/kept.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { MODE } from "../../model/entry.js";
import { listFolder, lstat, readText, removeIfEmpty, removeTree } from "../../system/files.js";
import { makeSharedFolder } from "../../system/shared-files.js";
import type { Git } from "../exec/git.js";
import { QUIET_FETCH } from "../remote.js";
import { linkedGitFolders, type Checkout, type GitRepository } from "../repository.js";
import { readIndex } from "./index-file.js";

/** In a worktree's git folder: the name of the folder that holds its submodules' git folders. */
const STORE_NAME = "mfc-submodules";

/** Checks out each submodule that one of the checkouts at `originals` has, with no network. Returns warnings. */
export async function cloneSubmodules(
  { git, stateDir }: GitRepository,
  { root, gitDir }: Checkout,
  originals: string[],
): Promise<string[]> {
  if (!lstat(path.join(root, ".gitmodules"))) return [];
  const store = path.join(stateDir, "submodules", randomUUID());
  fs.writeFileSync(path.join(gitDir, STORE_NAME), path.basename(store));
  const warnings: string[] = [];
  const pending = await submodulesIn(git, root, "");
  for (const [file, id] of pending) {
    const copies = originals.map((original) => path.join(original, file)).filter(isCheckedOut);
    const from = await firstHolding(git, copies, id);
    if (from === undefined) {
      if (copies.length > 0)
        warnings.push(
          `The submodule ${file} is empty, since no copy of it here has ${id}. Run \`git submodule update\` in the new worktree.`,
        );
      continue;
    }
    makeSharedFolder(store);
    const [origin, own] = [git.at({ cwd: from }), git.at({ cwd: path.join(root, file) })];
    const ownGitDir = `${store}/${encodeURIComponent(file)}`;
    await own.text(["clone", "--quiet", "--no-checkout", `--separate-git-dir=${ownGitDir}`, "--", from, "."]);
    // A clone takes the original's branches for the remote's, and so would take its unpushed commits for pushed ones.
    const remoteBranches = "+refs/remotes/origin/*:refs/remotes/origin/*";
    await own.text([...QUIET_FETCH, "--prune", "--update-shallow", "--", from, remoteBranches, id]);
    await own.text(["checkout", "--quiet", "--detach", id]);
    const url = await origin.lookup(["config", "remote.origin.url"]);
    if (url !== null) await own.text(["config", "remote.origin.url", url]);
    const inner = await submodulesIn(git, root, file);
    // The worktree shares the settings that name its own submodules, but a clone has none for those inside it.
    if (inner.length > 0) await own.attempt(["submodule", "--quiet", "init"]);
    pending.push(...inner);
  }
  return warnings;
}

/** The submodules that are checked out in the checkout at `root`, at any depth. */
export async function checkedOutSubmodules(git: Git, root: string): Promise<string[]> {
  const found = [""];
  for (const folder of found) {
    const inner = (await submodulesIn(git, root, folder)).map(([file]) => file);
    found.push(...inner.filter((file) => isCheckedOut(path.join(root, file))));
  }
  return found.slice(1);
}

/**
 * Copies every commit and stash of the repository at `from` into the one at `to`. Returns false if there is no
 * repository at `to`.
 */
export async function keepCommits(git: Git, from: string, to: string): Promise<boolean> {
  if (!isCheckedOut(to)) return false;
  const place = isCheckedOut(from) ? { cwd: from } : { cwd: from, gitDir: from, workTree: from };
  const own = git.at(place);
  const ids = await own.text(["rev-list", "--reflog", "--all", "--not", "--remotes"]);
  const head = await own.lookup(["rev-parse", "--quiet", "--verify", "HEAD"]);
  const lasting = git.at({ cwd: to, detached: true });
  const input = `${[ids, head].filter(Boolean).join("\n")}\n`;
  const answers = await lasting.text(["cat-file", "--batch-check"], { input });
  const missing = new Set(answers.match(/^\w+(?= missing$)/gm));
  if (missing.size === 0) return true;
  const parents = await own.text(["log", "--no-walk", "--no-show-signature", "--format=%P", "--stdin"], {
    input: [...missing].join("\n"),
  });
  for (const parent of parents.split(/\s/)) missing.delete(parent);
  await lasting.text([...QUIET_FETCH, "--", from, ...[...missing].map((id) => `${id}:refs/mfc/kept/${id}`)]);
  return true;
}

/** Moves the commits of deleted worktrees' submodules into the checkout at `main`. What cannot be moved stays. */
export async function collectSubmodules(repository: GitRepository, main: string | undefined): Promise<void> {
  const home = path.join(repository.stateDir, "submodules");
  const stores = listFolder(home);
  if (stores.length === 0 || main === undefined) return;
  const inUse = new Set(linkedGitFolders(repository).map((gitDir) => readText(path.join(gitDir, STORE_NAME))));
  for (const store of stores.filter((name) => !inUse.has(name)).map((name) => path.join(home, name))) {
    for (const name of listFolder(store)) {
      const [from, to] = [path.join(store, name), path.join(main, decodeURIComponent(name))];
      // `git submodule update` records the checkout's path, and git refuses to fetch from a repository whose checkout
      // is gone.
      await repository.git.attempt(["config", "--file", `${from}/config`, "--unset", "core.worktree"]);
      if (await keepCommits(repository.git, from, to).catch(() => false)) removeTree(from);
    }
    removeIfEmpty(store);
  }
}

function isCheckedOut(folder: string): boolean {
  return fs.existsSync(path.join(folder, ".git"));
}

async function submodulesIn(git: Git, root: string, folder: string): Promise<[file: string, commit: string][]> {
  const cwd = path.join(root, folder);
  const entries = lstat(path.join(cwd, ".gitmodules")) ? [...(await readIndex(git.at({ cwd })))] : [];
  return entries.flatMap(([name, { mode, id }]) =>
    mode === MODE.submodule ? [[path.posix.join(folder, name), id]] : [],
  );
}

async function firstHolding(git: Git, copies: string[], commit: string): Promise<string | undefined> {
  for (const cwd of copies) if ((await git.at({ cwd }).attempt(["cat-file", "-e", commit])).status === 0) return cwd;
  return undefined;
}
