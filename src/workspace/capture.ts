import path from "node:path";
import { readIndex, updateIndex } from "../git/checkout/index-file.js";
import { nulTerminated, type Git } from "../git/exec/git.js";
import { linkOrCopy, lstat } from "../system/files.js";
import { removeTree } from "../system/plain-files.js";
import type { Workspace } from "./workspace.js";

/**
 * Writes a workspace's files to a tree as `git add -A` would, even if a command has committed, staged or hidden some of
 * them. Copied dependencies and kept build output are left out.
 */
export async function captureTree(workspace: Workspace, objectFormat: string): Promise<string> {
  const { git, root, supply, kept } = workspace;
  const excluded = [...supply.paths, ...kept.paths];
  workspace.assertIntact();
  workspace.links?.restore();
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
  // Git lists a nested repository with a trailing slash, which `update-index` does not accept.
  const input = Buffer.from(untracked.toString("latin1").replaceAll("/\0", "\0"), "latin1");
  await git.text(["update-index", "--add", "--replace", "-z", "--stdin"], { input });
  return git.text(["write-tree"]).finally(() => workspace.assertIntact());
}

/** Gives the tree that was checked out, with `files` as they are on disk now. It ignores what a command has staged. */
export async function treeWithFiles(workspace: Workspace, files: string[]): Promise<string> {
  const git = withSpareIndex(workspace);
  const input = nulTerminated(files.filter((file) => !workspace.links?.has(file)));
  await git.text(["update-index", "--remove", "-z", "--stdin"], { input });
  return git.text(["write-tree"]).finally(() => workspace.assertIntact());
}

/** The tracked files that have changed since they were checked out. */
export async function rewrittenFiles(workspace: Workspace): Promise<string[]> {
  const list = async (git: Git, command: string): Promise<string[]> => {
    const files = await git.fields([command, "-z", "--name-only", "--no-ext-diff", "--ignore-submodules"]);
    return files.filter((file) => !workspace.links?.has(file));
  };
  if ((await list(workspace.git.with({ index: workspace.pristineIndex }), "diff-files")).length === 0) return [];
  // `diff-files` also lists a file that was only touched. `diff` compares the content, but it refreshes the index, so
  // it gets a spare one.
  return list(withSpareIndex(workspace), "diff");
}

function withSpareIndex({ git, pristineIndex: index }: Workspace): Git {
  const spare = `${index}.spare`;
  removeTree(spare);
  linkOrCopy(index, spare);
  return git.with({ index: spare });
}
