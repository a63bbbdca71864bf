// A `git switch` to a branch that no checkout had can start just after the landing last looked for one. It then writes
// the files of the old commit but puts HEAD on the new one, so the user's next commit would revert the plan.
import { readTarget, type Target } from "../refs/target.js";
import type { GitSession } from "../session.js";
import type { Journal } from "./journal.js";
import { RefUpdate, type RefUpdateOptions } from "./ref-update.js";

/** Moves the branch back if that has happened, and gives whether it has. The plan can then land in that checkout. */
export async function yieldToLateSwitch(
  { repository, settings }: GitSession,
  target: Target,
  journal: Journal,
  options: RefUpdateOptions,
): Promise<boolean> {
  const { oldCommit, newCommit } = journal;
  const { checkout } = await readTarget(repository, settings, target);
  if (!checkout || oldCommit === null) return false;
  const git = checkout.git.with({ detached: true });
  const names = ["-z", "--name-only", "--ignore-submodules=none"];
  const planned = await git.fields(["diff-tree", "-r", ...names, oldCommit, newCommit]);
  const notOld = new Set(await git.fields(["diff-index", "--cached", ...names, oldCommit, "--"]));
  if (planned.every((file) => notOld.has(file))) return false;
  const back = await RefUpdate.prepare(repository, { ...journal, oldCommit: newCommit, newCommit: oldCommit }, options);
  try {
    await back?.commit();
  } finally {
    await back?.close();
  }
  return true;
}
