import fs from "node:fs";
import path from "node:path";
import { joinPath } from "../../base/paths.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import { checkedOutSubmodules } from "../../git/checkout/own-submodules.js";
import type { Git } from "../../git/exec/git.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import { ifPresent, listFolder, lstat } from "../../system/plain-files.js";
import { brokenWorktreesIn } from "../sound-checkout.js";
import { keepSubmoduleCommits } from "../submodules.js";

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];

/** Throws if `checkout` contains a worktree, or a repository with work of its own, even in an ignored folder. */
export async function assertNothingNested(context: ConfiguredContext, checkout: Checkout): Promise<void> {
  const { git } = context.repository;
  const refuse = (message: string): never => {
    throw new MfcError("UNCOMMITTED_CHANGES", message);
  };
  for (const folder of brokenWorktreesIn(context, checkout)) refuse(`The worktree ${folder} lies inside it.`);
  const submodules = await checkedOutSubmodules(git, checkout.root);
  const unkept = await keepSubmoduleCommits(context, checkout);
  const seen = new Set<string | undefined>();
  const hasOwnCommits = async (inner: Git): Promise<boolean> =>
    (await inner.text(["rev-list", "-n1", "--all", "--not", "--remotes"])) !== "";
  for (const file of repositoriesIn(checkout.root)) {
    const cwd = path.join(checkout.root, file);
    const inner = git.at({ cwd, gitDir: path.join(cwd, ".git"), workTree: cwd });
    const { status, stdout } = await inner.attempt([
      "rev-parse",
      "--path-format=absolute",
      "--git-dir",
      "--git-common-dir",
    ]);
    // Some tools leave an empty .git as a marker.
    if (status !== 0 && lstat(path.join(cwd, ".git"))?.size === 0) continue;
    if (status !== 0) refuse(`${file} has a .git that git cannot read.`);
    const [gitDir, commonDir = ""] = stdout.toString().split("\n");
    if (gitDir !== commonDir) refuse(`The worktree ${cwd} lies inside it.`);
    seen.add(gitDir);
    const name = `The ${submodules.includes(file) ? "submodule" : "repository"} ${file} in it`;
    if (listFolder(path.join(commonDir, "worktrees")).length > 0) refuse(`${name} has worktrees of its own.`);
    if ((await inner.fields([...STATUS, "--untracked-files=normal"])).length > 0)
      refuse(`${name} has uncommitted work.`);
    if (submodules.includes(file) && !unkept.includes(file)) continue;
    if (await hasOwnCommits(inner)) refuse(`${name} has commits that were never pushed.`);
  }
  // After `git submodule deinit` or `git rm`, a submodule's repository stays in the worktree's git folder, and would be
  // removed with it.
  for (const gitDir of gitFoldersIn(path.join(checkout.gitDir, "modules"))) {
    if (!seen.has(gitDir) && (await hasOwnCommits(git.at({ cwd: gitDir, gitDir, workTree: gitDir }))))
      refuse(`Its former submodule in ${gitDir} has commits that were never pushed.`);
  }
}

function gitFoldersIn(folder: string): string[] {
  if (lstat(path.join(folder, "HEAD"))?.isFile()) return [folder, ...gitFoldersIn(path.join(folder, "modules"))];
  return listFolder(folder).flatMap((name) => gitFoldersIn(path.join(folder, name)));
}

/** Each folder below `root` that has a `.git`. No link is followed. */
function repositoriesIn(root: string): string[] {
  const [folders, found]: [string[], string[]] = [[""], []];
  for (const folder of folders) {
    for (const item of ifPresent(() => fs.readdirSync(path.join(root, folder), { withFileTypes: true })) ?? []) {
      if (item.name === ".git") found.push(folder);
      else if (item.isDirectory()) folders.push(joinPath(folder, item.name));
    }
  }
  return found.filter((folder) => folder !== "");
}
