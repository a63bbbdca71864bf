import path from "node:path";
import { isWithin } from "../base/paths.js";
import { withTargetRules } from "../engine/land/land-work.js";
import { mainCheckout, usualTarget } from "../engine/land/source.js";
import { copiedFiles } from "../engine/land/work.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { DiskView } from "../git/checkout/disk.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { compareTrees } from "../git/objects/diff.js";
import { resolveCommit } from "../git/refs/refs.js";
import { branchTarget } from "../git/refs/target.js";
import { findDependencies, isManifest } from "../git/worktree/dependencies.js";
import { cloneSubmodules } from "../git/worktree/submodules.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import type { StartOptions } from "../model/options.js";
import type { StartResult } from "../model/worktrees.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../system/command.js";
import { listFolder, lstat, realPath } from "../system/files.js";
import { mirror } from "../system/mirror.js";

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
      await git.text(["worktree", "add", "--quiet", "--", root, name]);
      await equip({ ...there, config }, root, tip);
    } catch (error) {
      // Nobody has been told of the worktree yet, so it holds no work.
      await git.with({ detached: true }).attempt(["worktree", "remove", "--force", "--", root]);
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

async function equip(context: ConfiguredContext, root: string, tip: string): Promise<void> {
  const { repository, config, signal } = context;
  const { checkout } = repository;
  if (checkout) {
    await cloneSubmodules(repository.git.at({ cwd: root }), root, checkout.root);
    const wanted = await findDependencies(checkout, copiedFiles(config));
    const view = new DiskView(root, repository.objectFormat);
    const free = wanted.filter((file) => view.approach(file)?.kind !== "blocked" && !lstat(path.join(root, file)));
    mirror({ from: checkout.root, to: root }, free, {}, new Set());
  }
  const command = config.worktree?.setup;
  if (command === undefined) return;
  const { changes } = await compareTrees(repository, checkout && (await resolveCommit(checkout.git, "HEAD")), tip);
  if (checkout && !changes.some((change) => isManifest(change.path))) return;
  const result = await runCommand(shellCommand(command), { cwd: root, env: commandEnvironment(context.env), signal });
  if (succeeded(result)) return;
  const message = `The worktree's set-up command ${describeEnd(result)}.`;
  throw refusal([{ code: "SETUP_FAILED", message, detail: result.output, hint: "Fix worktree.setup in .mfcrc." }]);
}
