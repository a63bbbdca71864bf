import path from "node:path";
import { lstat } from "../system/files.js";
import type { Git } from "../git/exec/git.js";
import { readIndex, updateIndex } from "../git/checkout/index-file.js";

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
