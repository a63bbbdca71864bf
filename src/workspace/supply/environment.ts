import fs from "node:fs";
import path from "node:path";
import { commandEnvironment } from "../../git/exec/environment.js";
import type { Git } from "../../git/exec/git.js";
import { lstatIfReadable } from "../../system/copy-tree.js";
import type { Mention, Redirects } from "../../system/redirects.js";
import { isTracked } from "./dependencies.js";

/**
 * Variables that say where to look for code. They are always redirected, even to a folder that a check has yet to
 * build.
 */
const SEARCHED =
  /^(PYTHON|MYPY|NODE_|CLASS|C|\w+_INCLUDE_|(DY)?LD_LIBRARY_|LIBRARY_|PKG_CONFIG_)?PATH$|^(RUBY|PERL5)LIB$|^CARGO_\w+_DIR$/;
/** Variables that are never redirected, even if the checkout is the user's home folder. */
const PERSONAL = /^(HOME|XDG_\w+|GIT_\w+)$/;

export interface RedirectedEnvironment {
  env: NodeJS.ProcessEnv;
  warnings: string[];
}

/**
 * The environment for a command in the folder. A path into a checkout is redirected into the folder, unless it is an
 * untracked path that the folder lacks, such as a cache or a report that is yet to be written.
 */
export async function redirectEnvironment(git: Git, redirects: Redirects): Promise<RedirectedEnvironment> {
  const env = commandEnvironment(git.env);
  const names = Object.keys(env).filter((name) => !PERSONAL.test(name));
  const isLacking = ({ redirected }: Mention): boolean => !lstatIfReadable(redirected);
  const untracked = new Set<string>();
  for (const name of names) {
    redirects.apply(env[name] ?? "", (mention) => isLacking(mention) && !untracked.add(mention.original));
  }
  for (const file of untracked)
    if (await isTracked(git, redirects.pairFor(file)?.[0] ?? file, file)) untracked.delete(file);

  const warnings: string[] = [];
  // Programs that exist only in the checkout are still found, after any that a check builds.
  const tools = (folder: string): string[] => {
    let stays = false;
    const redirected = redirects.apply(folder, ({ original }) => ((stays = untracked.has(original)), true));
    if (!stays || !fs.existsSync(folder)) return [redirected];
    warnings.push(
      `PATH leads to ${folder}, which the workspace lacks, so checks may run programs that were built in your checkout. Add it to worktree.copy in .mfcrc.`,
    );
    return [redirected, folder];
  };
  for (const name of names) {
    const value = env[name] ?? "";
    env[name] =
      name === "PATH"
        ? value.split(path.delimiter).flatMap(tools).join(path.delimiter)
        : redirects.apply(value, ({ original }) => SEARCHED.test(name) || !untracked.has(original));
  }
  return { env, warnings };
}
