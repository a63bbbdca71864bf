import path from "node:path";
import { isWithin } from "../base/paths.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import type { Context } from "../engine/repo/context.js";
import { branchTarget } from "../git/refs/target.js";
import { MfcError } from "../model/errors/errors.js";
import type { StartOptions } from "../model/options.js";
import type { StartResult } from "../model/worktrees.js";
import { listFolder, lstat, realPath } from "../system/files.js";
import { withTargetRules } from "./land.js";
import { makeWorktree } from "./make-worktree.js";
import { mainCheckout, usualTarget } from "./source.js";

/** Makes a branch at the target's tip, and a worktree for it that has all that a check's worktree would get. */
export async function startWorktree(context: Context, name: string, options: StartOptions): Promise<StartResult> {
  await recoverBeforeWriting(context);
  const target = await usualTarget(context, options.branch);
  const tip = await tipOf(context, target);
  if (tip === null)
    throw new MfcError("UNKNOWN_COMMIT", `${target.name} has no commit to start from.`, {
      hint: "Make a first commit.",
    });
  await assertFreeName(context, name);
  const root = realPath(
    options.path === undefined ? usualPlace(context, name) : path.resolve(context.cwd, options.path),
  );
  if (lstat(root) && (!lstat(root)?.isDirectory() || listFolder(root).length > 0)) {
    throw new MfcError("FILE_IN_THE_WAY", `${root} is in the way.`, {
      hint: "Choose another name, or another place with --path.",
    });
  }
  return withTargetRules(context, target, undefined, undefined, async (there, config) => {
    const git = there.repository.git.with({ hooks: true });
    await git.text(["branch", "--no-track", "--", name, tip]);
    try {
      await makeWorktree({ ...there, config }, { root, branch: name, tip, isInUsualPlace: options.path === undefined });
    } catch (error) {
      await git.with({ detached: true }).attempt(["branch", "-D", "--", name]);
      throw error;
    }
    return { path: root, branch: name };
  });
}

async function assertFreeName({ repository: { git } }: Context, name: string): Promise<void> {
  const ref = `refs/heads/${name}`;
  if (/^(-|@$|HEAD$)/.test(name) || (await git.attempt(["check-ref-format", ref])).status !== 0) {
    throw new MfcError("USAGE", `"${name}" cannot be the name of a branch.`, {
      hint: "Use letters, digits, - and /, as in fix/tax.",
    });
  }
  const branches = (await git.text(["for-each-ref", "--format=%(refname)", "refs/heads/"])).split("\n");
  const taken = branches.find((other) => other !== "" && (isWithin(other, ref) || isWithin(ref, other)));
  if (taken === undefined) return;
  const hint = "Choose another name. `git mfc status` lists the worktrees.";
  throw new MfcError("BRANCH_EXISTS", `There is a branch ${branchTarget(taken).name} already.`, { hint });
}

/** Beside the main worktree, where neither its tools nor a clean-up of the cache reach. */
function usualPlace(context: Context, name: string): string {
  const home = mainCheckout(context)?.root ?? context.repository.commonDir;
  const folder = path.basename(home).startsWith(".") && !mainCheckout(context) ? path.dirname(home) : home;
  return path.join(`${folder.replace(/\.git$/, "")}.worktrees`, name.replaceAll("/", "-"));
}
