import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../base/paths.js";
import { changedManifests } from "../engine/checks/setup.js";
import { withTargetRules } from "../engine/land/land-work.js";
import { mainCheckout, usualTarget } from "../engine/land/source.js";
import { copiedFiles } from "../engine/land/work.js";
import { recoverBeforeWriting } from "../engine/recovery/recover.js";
import { tipOf } from "../engine/repo/commits.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { DiskView } from "../git/checkout/disk.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { MANAGER_FILES } from "../git/hooks.js";
import { resolveCommit } from "../git/refs/refs.js";
import { branchTarget } from "../git/refs/target.js";
import { copyRules, redirectsInto, sourcesOf } from "../git/worktree/copy-rules.js";
import { findDependencies, isVirtualEnvironment } from "../git/worktree/dependencies.js";
import { redirectEnvironment } from "../git/worktree/environment.js";
import { checkoutRoots } from "../git/worktree/equipment.js";
import { findNeighbours, linkSiblings } from "../git/worktree/neighbours.js";
import { pythonSettings } from "../git/worktree/python.js";
import { surveyFiles, type Survey } from "../git/worktree/survey.js";
import { cloneSubmodules } from "../git/worktree/submodules.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import type { StartOptions } from "../model/options.js";
import type { StartResult } from "../model/worktrees.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../system/command.js";
import { listFolder, lstat, realPath } from "../system/files.js";
import { mirror } from "../system/mirror.js";
import type { Redirects } from "../system/redirects.js";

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
      const survey = await surveyFiles(git.at({ cwd: root }), root);
      if (options.path === undefined)
        linkSiblings(root, findNeighbours(root, survey, checkoutRoots(there.session).slice(0, 1)));
      await equip({ ...there, config }, root, tip, survey);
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

async function equip(context: ConfiguredContext, root: string, tip: string, survey: Survey): Promise<void> {
  const { repository, config, signal } = context;
  const { checkout } = repository;
  if (checkout) await cloneSubmodules(repository.git.at({ cwd: root }), root, checkout.root);
  const redirects = await copyDependencies(context, root);
  const command = config.worktree?.setup;
  if (command === undefined) return;
  if (checkout && (await changedManifests(context, await resolveCommit(checkout.git, "HEAD"), tip)).length === 0)
    return;
  const { env } = await redirectEnvironment(repository.git, redirects);
  const places = { root, folder: context.session.scratch(), own: root };
  if (survey.hasPython) Object.assign(env, pythonSettings(env, places, redirects));
  const result = await runCommand(shellCommand(command), { cwd: root, env, signal });
  if (succeeded(result)) return;
  const message = `The worktree's set-up command ${describeEnd(result)}.`;
  throw refusal([{ code: "SETUP_FAILED", message, detail: result.output, hint: "Fix worktree.setup in .mfcrc." }]);
}

async function copyDependencies({ repository, session, config }: ConfiguredContext, root: string): Promise<Redirects> {
  const { checkout, commonDir, objectFormat } = repository;
  // A hook manager's untracked settings would otherwise land as the agent's work.
  const settings = checkout ? [...(await ignoredAmong(checkout, MANAGER_FILES))].filter(Boolean) : [];
  const wanted = checkout ? await findDependencies(checkout, copiedFiles(config), settings) : [];
  const view = new DiskView(root, objectFormat);
  const free = wanted.filter((file) => view.approach(file)?.kind !== "blocked" && !lstat(path.join(root, file)));
  const sources = checkout ? await sourcesOf(checkout, free) : new Map<string, string>();
  const redirects = redirectsInto(root, { checkouts: checkoutRoots(session), commonDir }, sources);
  mirror({ root, sources, rules: copyRules(redirects) });
  for (const folder of free.map((file) => path.join(root, file)).filter(isVirtualEnvironment)) {
    if (!lstat(path.join(folder, ".gitignore"))) fs.writeFileSync(path.join(folder, ".gitignore"), "*\n");
  }
  return redirects;
}
