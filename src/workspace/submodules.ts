import fs from "node:fs";
import path from "node:path";
import { MODE } from "../model/entry.js";
import { lstat, removeTree, sha256 } from "../system/files.js";
import { Git } from "../git/exec/git.js";
import { PLAIN_INDEX, readIndex } from "../git/checkout/index-file.js";

interface Filling {
  /** Git, bound to the folder whose submodules are to be filled. */
  git: Git;
  root: string;
  /** The user's copies of that folder. Each submodule is read from the first copy that has its commit. */
  sources: string[];
  /** The folder that keeps the submodules' indexes between runs. */
  indexes: string;
  lock: number;
  /** Whether to remove the submodules' untracked files. */
  cleans: boolean;
}

/** Checks each submodule out at its recorded commit, from the user's own copies. Gives warnings. */
export async function fillSubmodules(filling: Filling): Promise<string[]> {
  if (!lstat(path.join(filling.root, ".gitmodules"))) return [];
  const warnings: string[] = [];
  for (const [file, entry] of await readIndex(filling.git)) {
    if (entry.mode !== MODE.submodule) continue;
    const root = path.join(filling.root, file);
    const sources = filling.sources.map((one) => path.join(one, file)).filter((one) => lstat(path.join(one, ".git")));
    const index = path.join(filling.indexes, sha256(root));
    const empty = (): void => {
      for (const target of [root, index]) removeTree(target);
      fs.mkdirSync(root, { recursive: true });
    };
    if (!lstat(root)?.isDirectory() || sources.length === 0) empty();
    if (sources.length === 0) continue;

    fs.mkdirSync(filling.indexes, { recursive: true });
    const git = await checkOutFromAny(filling, sources, { root, index, commit: entry.id });
    if (git) {
      if (filling.cleans) await git.text(["clean", "-ffdxq"]);
      warnings.push(...(await fillSubmodules({ ...filling, git, root, sources })));
    } else {
      empty();
      warnings.push(`The checks saw the submodule ${file} empty: your copy lacks ${entry.id}. Fetch it there.`);
    }
  }
  return warnings;
}

/** Gives git, bound to the submodule, or `undefined` if none of the `sources` has the commit. */
async function checkOutFromAny(
  filling: Filling,
  sources: string[],
  { root, index, commit }: { root: string; index: string; commit: string },
): Promise<Git | undefined> {
  for (const source of sources) {
    const place = { cwd: root, gitDir: path.join(source, ".git"), workTree: root, index, locks: [filling.lock] };
    const git = filling.git.at({ ...place, settings: PLAIN_INDEX });
    if ((await git.attempt(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])).status === 0) return git;
  }
  return undefined;
}
