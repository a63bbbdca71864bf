// Detects broken checkouts, in which git would show changes that nobody made.

import path from "node:path";
import { ancestorsOf, isWithin } from "../base/paths.js";
import type { Context } from "../engine/repo/context.js";
import { emptyTree } from "../git/objects/diff.js";
import { resolveCommit } from "../git/refs/refs.js";
import { belongsTo, recordedRoot } from "../git/refs/target.js";
import { linkedGitFolders, type Checkout } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { lstat, realPath } from "../system/files.js";

/** The worktrees that git has on record inside `checkout`, but which have lost their `.git` file. */
export function brokenWorktreesIn({ repository, session }: Context, { root }: Checkout): string[] {
  return linkedGitFolders(repository).flatMap((gitDir) => {
    const folder = recordedRoot(repository, session.settings, gitDir);
    const isInside = folder !== root && isWithin(folder, root) && lstat(folder)?.isDirectory();
    return isInside && !belongsTo(folder, gitDir) ? folder : [];
  });
}

/** In a worktree that has lost its `.git` file, git finds the checkout around it, and mfc would land the wrong work. */
export async function assertNotInBrokenWorktree(
  context: Context,
  checkout: Checkout,
  head: string | null,
): Promise<void> {
  const { root, git } = checkout;
  const cwd = realPath(context.cwd);
  if (cwd === root || !isWithin(cwd, root)) return;
  const broken = brokenWorktreesIn(context, checkout).find((one) => isWithin(cwd, one));
  if (broken !== undefined) {
    const message = `The worktree ${broken} has lost its .git file, so git takes it for a folder of ${root}.`;
    throw unavailable(message, `Run \`git worktree repair\` in ${root}, then try again.`);
  }
  // After `git worktree prune`, the only sign is an untracked folder that has most of the project's top-level names.
  const inner = path.relative(root, cwd);
  for (const folder of [...ancestorsOf(inner), inner]) {
    if (lstat(path.join(root, folder, ".git"))) return;
    if (head === null || (await context.session.objects.at(head).exists(folder))) continue;
    const names = await git.fields(["ls-tree", "-z", "--name-only", head]);
    const found = names.filter((name) => lstat(path.join(root, folder, name))).length;
    if (found < 2 || found * 2 <= names.length) continue;
    const message = `${folder} looks like a worktree that has lost its .git file, so git takes it for a folder of ${root}.`;
    throw unavailable(message, `Copy its work into a new worktree. To land the work of ${root}, run mfc at its top.`);
  }
}

/** After `git worktree add --no-checkout` every file counts as deleted, and the next `git commit` records that. */
export async function assertCheckedOut(
  { repository, session }: Context,
  checkout: Checkout,
  head: string | null,
): Promise<void> {
  const { root, gitDir, git } = checkout;
  if (head === null) return;
  if (!lstat(path.join(gitDir, "index")) && (await session.objects.at(head).treeId("")) !== emptyTree(repository)) {
    const hint = "Run `git reset -q && git checkout-index -aq` there. That brings them, and overwrites nothing.";
    throw unavailable(`The files of ${root} have never been checked out.`, hint);
  }
  // A normal `git worktree add` checks the files out with a reset, which leaves an ORIG_HEAD.
  if (gitDir === repository.commonDir || lstat(path.join(gitDir, "ORIG_HEAD"))) return;
  if (await resolveCommit(git, "ORIG_HEAD")) return;
  const first = (await git.attempt(["rev-list", "--walk-reflogs", "HEAD", "--"])).stdout
    .toString()
    .trimEnd()
    .split("\n")
    .at(-1);
  if (!first || first === head) return;
  const deletions = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=D"];
  const deleted = await git.fields([...deletions, "-M", first, head]);
  if (
    deleted.length === 0 ||
    deleted.length * 2 <= (await git.fields(["ls-tree", "-r", "-z", "--name-only", first])).length
  )
    return;
  const restore = `git ${deletions.join(" ")} ${first} HEAD | xargs -0 git checkout ${first} -- && git commit -m Restore`;
  const message = `${root} was made without its files, and a commit there deletes most of them.`;
  throw unavailable(
    message,
    `To bring them back, run \`${restore}\` there. If the deletion is meant, add --committed.`,
  );
}

function unavailable(message: string, hint: string): MfcError {
  return new MfcError("CHECKOUT_UNAVAILABLE", message, { hint });
}
