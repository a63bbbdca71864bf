import fs from "node:fs";
import path from "node:path";
import { MfcError } from "../model/errors/errors.js";
import { ifPresent, listFolder } from "../system/files.js";
import { Git, INSTALL_GIT } from "./exec/git.js";

/** A folder of files with its own index and HEAD. */
export interface Checkout {
  root: string;
  gitDir: string;
  git: Git;
}

export interface GitRepository {
  /** The checkout that the repository was opened from; `null` in a bare repository. */
  checkout: Checkout | null;
  gitDir: string;
  commonDir: string;
  /** Where mfc keeps its own state. */
  stateDir: string;
  objectFormat: string;
  git: Git;
}

export function checkoutAt(git: Git, root: string, gitDir: string): Checkout {
  return { root, gitDir, git: git.at({ cwd: root, gitDir, workTree: root }) };
}

/** The same repository, as seen from another of its checkouts. */
export function seenFrom(repository: GitRepository, checkout: Checkout | null): GitRepository {
  return checkout ? { ...repository, checkout, gitDir: checkout.gitDir, git: checkout.git } : repository;
}

/** The folder that a repository's paths are relative to. */
export function rootOf(repository: GitRepository): string {
  return repository.checkout?.root ?? repository.commonDir;
}

export async function discoverRepository(start: string, env: NodeJS.ProcessEnv): Promise<GitRepository> {
  const hint = "Run mfc inside a git checkout, name one with -C, or start one with `git init`.";
  if (!ifPresent(() => fs.statSync(start))?.isDirectory()) {
    throw new MfcError("NOT_A_REPOSITORY", `There is no folder ${start}.`, { hint });
  }
  const here = new Git(env, { cwd: start });
  const questions = ["--path-format=absolute", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
  // Without a checkout the last question fails, after the others have been answered.
  const { stdout, stderr } = await here.attempt(["rev-parse", ...questions, "--show-toplevel"]);
  const [gitDir, commonDir, objectFormat, root] = stdout.toString().split("\n");
  if (gitDir?.startsWith("--")) {
    throw new MfcError("GIT_UNAVAILABLE", "This git is too old.", { hint: INSTALL_GIT });
  }
  if (!gitDir || !commonDir || !objectFormat) {
    const cause = /not a git repository \(/.test(stderr) ? "." : `: ${stderr.trim()}`;
    throw new MfcError("NOT_A_REPOSITORY", `${start} is not in a git repository${cause}`, { hint });
  }
  if (!root && path.basename(gitDir) === ".git" && fs.realpathSync(start) !== path.dirname(gitDir)) {
    return discoverRepository(path.dirname(gitDir), env);
  }
  const checkout = root ? checkoutAt(here, root, gitDir) : null;
  const git = checkout?.git ?? here.at({ cwd: gitDir, gitDir });
  return { checkout, gitDir, commonDir, stateDir: path.join(commonDir, "mfc"), objectFormat, git };
}

/** The git folder of each linked worktree. */
export function linkedGitFolders({ commonDir }: GitRepository): string[] {
  return listFolder(path.join(commonDir, "worktrees")).map((name) => path.join(commonDir, "worktrees", name));
}
