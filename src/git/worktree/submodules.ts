import fs from "node:fs";
import path from "node:path";
import { MODE } from "../../model/entry.js";
import { lstat, removeTree, sha256 } from "../../system/files.js";
import { Git } from "../exec/git.js";
import { PLAIN_INDEX, readIndex } from "../checkout/index-file.js";

interface Filling {
  /** Git, placed in the tree whose submodules are to be filled. */
  git: Git;
  root: string;
  /** The user's copy of that tree. */
  source: string;
  /** Where the submodules' indexes are kept between plans. */
  indexes: string;
  lock: number;
  /** Whether untracked files in them are removed. */
  cleans: boolean;
}

/** Checks each submodule out at its recorded commit, from the user's own copy. Gives warnings. */
export async function fillSubmodules(filling: Filling): Promise<string[]> {
  if (!lstat(path.join(filling.root, ".gitmodules"))) return [];
  const warnings: string[] = [];
  for (const [file, entry] of await readIndex(filling.git)) {
    if (entry.mode !== MODE.submodule) continue;
    const [root, source] = [path.join(filling.root, file), path.join(filling.source, file)];
    const index = path.join(filling.indexes, sha256(root));
    const empty = (): void => {
      for (const target of [root, index]) removeTree(target);
      fs.mkdirSync(root, { recursive: true });
    };
    if (!lstat(root)?.isDirectory() || !lstat(path.join(source, ".git"))) empty();
    if (!lstat(path.join(source, ".git"))) continue;

    fs.mkdirSync(filling.indexes, { recursive: true });
    const place = { cwd: root, gitDir: path.join(source, ".git"), workTree: root, index, locks: [filling.lock] };
    const git = filling.git.at({ ...place, settings: PLAIN_INDEX });
    if ((await git.attempt(["read-tree", "--reset", "-u", "--no-recurse-submodules", entry.id])).status === 0) {
      if (filling.cleans) await git.text(["clean", "-ffdxq"]);
      warnings.push(...(await fillSubmodules({ ...filling, git, root, source })));
    } else {
      empty();
      warnings.push(`The checks saw the submodule ${file} empty: your copy lacks ${entry.id}. Fetch it there.`);
    }
  }
  return warnings;
}

/** Checks out, in an ordinary worktree, the submodules that `source` has checked out. Each is cloned from there, with no network. */
export async function cloneSubmodules(git: Git, root: string, source: string): Promise<void> {
  if (!lstat(path.join(root, ".gitmodules"))) return;
  for (const [name, { mode, id }] of await readIndex(git)) {
    const [from, to] = [path.join(source, name), path.join(root, name)];
    if (mode !== MODE.submodule || !lstat(path.join(from, ".git"))) continue;
    await git.text(["clone", "--quiet", "--no-checkout", "--", from, to]);
    const inner = git.at({ cwd: to });
    await inner.text(["checkout", "--quiet", "--detach", id]);
    const url = await git.at({ cwd: from }).lookup(["config", "remote.origin.url"]);
    if (url !== null) await inner.text(["config", "remote.origin.url", url]);
    await cloneSubmodules(inner, to, from);
  }
}
