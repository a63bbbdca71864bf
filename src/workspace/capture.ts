import path from "node:path";
import { readIndex, updateIndex } from "../git/checkout/index-file.js";
import { nulTerminated, type Git } from "../git/exec/git.js";
import { linkOrCopy, lstat } from "../system/files.js";
import { removeTree } from "../system/plain-files.js";

/** Stores a worktree's files as `git add -A` would, whatever a command has committed, staged or hidden there. */
export async function captureTree(git: Git, root: string, objectFormat: string, excluded: string[]): Promise<string> {
  const hidden = [...(await readIndex(git))].filter(
    ([file, entry]) => entry.assumeUnchanged || (entry.skipWorktree && lstat(path.join(root, file))),
  );
  await updateIndex(
    git,
    objectFormat,
    hidden.map(([file, entry]) => ({ path: file, entry })),
  );
  await git.text(["add", "--update"]);
  const specs = [".", ...excluded.map((file) => `:(exclude,literal)${file}`)];
  const untracked = await git.bytes(["ls-files", "-z", "--others", "--exclude-standard", "--", ...specs]);
  // A separate repository is listed as a folder.
  const input = Buffer.from(untracked.toString("latin1").replaceAll("/\0", "\0"), "latin1");
  await git.text(["update-index", "--add", "--replace", "-z", "--stdin"], { input });
  return git.text(["write-tree"]);
}

/** The tree of `index`, with these of its files as they are on the disk. */
export async function treeWithFiles(git: Git, index: string, files: string[]): Promise<string> {
  const spare = withSpareIndex(git, index);
  await spare.text(["update-index", "--remove", "-z", "--stdin"], { input: nulTerminated(files) });
  return spare.text(["write-tree"]);
}

/** The files that differ from `index`, among those that count. */
export async function changedFiles(git: Git, index: string, counts: (file: string) => boolean): Promise<string[]> {
  const list = async (lister: Git, command: string): Promise<string[]> =>
    (await lister.fields([command, "-z", "--name-only", "--no-ext-diff", "--ignore-submodules"])).filter(counts);
  if ((await list(git.with({ index }), "diff-files")).length === 0) return [];
  // That also lists a file that was only touched. `diff` does not, but it would mark that file as sound in its index.
  return list(withSpareIndex(git, index), "diff");
}

function withSpareIndex(git: Git, index: string): Git {
  const spare = `${index}.spare`;
  removeTree(spare);
  linkOrCopy(index, spare);
  return git.with({ index: spare });
}
