import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { MfcError } from "../model/errors/errors.js";
import { isWithin } from "../base/paths.js";
import { ifPresent, lstat, sha256, tolerate, realPath } from "../system/files.js";
import { homeFolder, userCache } from "../system/user-cache.js";
import { rootOf, type GitRepository } from "../git/repository.js";
import { allCheckouts } from "../git/refs/target.js";
import type { GitSession } from "../git/session.js";

/** The folder beside each workspace, for files that its commands need and that are in no commit. */
export const OWN_FOLDER = ".mfc";

/** The name of the repository's main folder. Some tools take a project's name from its folder. */
export function projectName(repository: GitRepository): string {
  const { commonDir } = repository;
  const name = path.basename(path.basename(commonDir).startsWith(".") ? path.dirname(commonDir) : commonDir, ".git");
  return name || "repository";
}

/**
 * The default path for a branch's worktree. It is beside the main checkout, where neither the checkout's tools nor a
 * clean-up of the cache reach it.
 */
export function usualPlace({ repository, settings }: GitSession, branch: string): string {
  const { commonDir } = repository;
  const main = allCheckouts(repository, settings).find(({ gitDir }) => gitDir === commonDir);
  const folder = main?.root ?? (path.basename(commonDir).startsWith(".") ? path.dirname(commonDir) : commonDir);
  return path.join(`${folder.replace(/\.git$/, "")}.worktrees`, branch.replaceAll("/", "-"));
}

/** The paths at which mfc may make a private folder called `name`, best first. */
export function cacheFolders(env: NodeJS.ProcessEnv, name: string): string[] {
  const parents = [userCache(env) ?? [], path.join(os.tmpdir(), `mfc-${process.getuid?.()}`)].flat();
  return parents.map((parent) => path.join(realPath(parent), name));
}

/**
 * The folders in which this repository's workspaces may live, best first. None is inside the checkout, where the user's
 * tools would pick up the copy, or inside .git, where test runners refuse to look.
 */
export function workspaceHomes(repository: GitRepository, configured: string | undefined): string[] {
  const own = `${projectName(repository)}-${sha256(repository.commonDir).slice(0, 12)}`;
  const isInside = (folder: string): boolean =>
    [rootOf(repository), repository.commonDir].some((root) => isWithin(folder, root));
  if (configured === undefined) {
    return cacheFolders(repository.git.env, own).filter((home) => !isInside(home));
  }
  const expanded = configured.replace(/^~(?=\/|$)/, (tilde) => homeFolder() ?? tilde);
  const home = path.join(realPath(path.resolve(rootOf(repository), expanded)), own);
  if (!isInside(home)) return [home];
  throw new MfcError("INVALID_CONFIG", `.mfcrc: worktree.directory is inside the repository: ${configured}`, {
    hint: "Name a folder outside it, or remove the key to use your cache folder.",
  });
}

/**
 * Makes the first of `folders` that the user can own and write to. The user must also own its parent, unless they have
 * chosen the folder themselves.
 */
export function makeFirstUsable(folders: string[], { hasChosen = false } = {}): string | undefined {
  const isMine = (folder: string): boolean => lstat(folder)?.uid === process.getuid?.();
  const made = folders.find((folder) =>
    tolerate(["EACCES", "EROFS", "EPERM", "ENOENT", "ENOTDIR", "EEXIST"], () => {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      fs.accessSync(folder, fs.constants.W_OK);
      // In a shared temporary folder, someone else could have made it first.
      return isMine(folder) && (hasChosen || isMine(path.dirname(folder)));
    }),
  );
  return made && (ifPresent(() => fs.realpathSync(made)) ?? made);
}

export function prepareHome(repository: GitRepository, configured: string | undefined): string {
  const homes = workspaceHomes(repository, configured);
  const home = makeFirstUsable(homes, { hasChosen: configured !== undefined });
  if (home !== undefined) return home;
  throw new MfcError("IO_ERROR", `Cannot make a private folder for the workspace in ${homes.join(" or ")}.`, {
    hint: "Set worktree.directory in .mfcrc to a folder that you can write to, outside the repository.",
  });
}
