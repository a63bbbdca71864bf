import path from "node:path";
import type { Context } from "../engine/repo/context.js";
import { allCheckouts } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { checkedOutSubmodules, collectSubmodules, keepCommits } from "../git/checkout/own-submodules.js";
import { messageOf } from "../model/errors/errors.js";
import { lstat } from "../system/files.js";

/**
 * The checkout whose submodules outlast the worktrees: the main one, or in a bare repository the one that mfc runs in.
 */
function lastingCheckout({ repository, session }: Context): Checkout | null {
  const all = allCheckouts(repository, session.settings);
  return all.find(({ gitDir }) => gitDir === repository.commonDir) ?? repository.checkout;
}

/** Copies into the lasting checkout the commits that were made in the submodules of removed worktrees. */
export function rescueSubmodules(context: Context): Promise<void> {
  return collectSubmodules(context.repository, lastingCheckout(context)?.root);
}

/**
 * Copies the commits of a worktree's submodules into the lasting checkout. Gives the submodules for which it could not.
 */
export async function keepSubmoduleCommits(context: Context, worktree: Checkout | null): Promise<string[]> {
  if (!worktree) return [];
  const { git } = context.repository;
  const unkept: string[] = [];
  for (const file of await checkedOutSubmodules(git, worktree.root)) {
    const lasting = lastingCheckout(context);
    const hasPlace = lasting && lasting.gitDir !== worktree.gitDir;
    if (!hasPlace || !(await keepCommits(git, path.join(worktree.root, file), path.join(lasting.root, file))))
      unkept.push(file);
  }
  return unkept;
}

/** If one of the `landed` paths is a submodule, makes sure that its commit outlives the worktree. Gives warnings. */
export async function keepLandedSubmodules(
  context: Context,
  worktree: Checkout | null,
  landed: string[],
): Promise<string[]> {
  if (!worktree || !landed.some((file) => lstat(path.join(worktree.root, file, ".git")))) return [];
  return keepSubmoduleCommits(context, worktree).then(
    () => [],
    (error: unknown) => [`The submodules' new commits are only in ${worktree.root}. ${messageOf(error)}`],
  );
}
