// Ignore rules for one linked worktree. Git shares info/exclude among all worktrees, so these go through
// core.excludesFile, which an `includeIf` sets for that worktree alone. Git reads only one such file, so this one
// starts with a copy of the user's.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ifReadable } from "../../system/copy-tree.js";
import { lstat, readText, removeTree, replaceFile } from "../../system/files.js";
import { share } from "../../system/shared-files.js";
import { gitFailure, type Git } from "../exec/git.js";
import type { Checkout, GitRepository } from "../repository.js";

const RULES = "mfc-exclude";
const SETTING = "mfc-config";
const MOST_TRIES = 50;

/** The line of a .gitignore that matches just this path. A line cannot hold a line break, so `?` stands for one. */
export function ruleFor(file: string): string {
  return `/${file.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}

/** The checkout with the user's own ignore rules as they are now, and none of mfc's. */
export async function withoutOwnExcludes(checkout: Checkout): Promise<Checkout> {
  if (!lstat(path.join(checkout.gitDir, SETTING))) return checkout;
  return { ...checkout, git: checkout.git.withSettings(`core.excludesFile=${await usersExcludes(checkout)}`) };
}

/** Makes git ignore exactly these `paths` in a linked worktree, besides what the user's rules do. */
export async function setOwnExcludes(repository: GitRepository, checkout: Checkout, paths: string[]): Promise<void> {
  const [rules, setting] = [path.join(checkout.gitDir, RULES), path.join(checkout.gitDir, SETTING)];
  if (paths.length === 0) return [setting, rules].forEach(removeTree);
  const original = await usersExcludes(checkout);
  const users = original === "" ? "" : ifReadable(() => readText(path.resolve(checkout.root, original)));
  write(rules, [users ?? "", "# What mfc put in this worktree", ...paths.map(ruleFor), ""].join("\n"));
  write(setting, `[core]\n\texcludesFile = ${JSON.stringify(rules)}\n`);
  const folder = `worktrees/${path.basename(checkout.gitDir)}`;
  if ((await includedFolders(repository.git)).includes(folder)) return;
  await forgetOwnExcludes(repository);
  await configure(repository.git, [`includeIf.gitdir:${folder}.path`, `${folder}/${SETTING}`]);
}

/** Takes the `includeIf` of each worktree that is gone out of the repository's configuration. */
export async function forgetOwnExcludes({ git, commonDir }: GitRepository): Promise<void> {
  for (const folder of await includedFolders(git)) {
    if (lstat(path.join(commonDir, folder))) continue;
    // A failure here does no harm, because git ignores an included file that is missing.
    await git.attempt(["config", "--local", "--unset-all", `includeIf.gitdir:${folder}.path`, `/${SETTING}$`]);
  }
}

async function includedFolders(git: Git): Promise<string[]> {
  const listed = await git.lookup(["config", "--local", "--get-regexp", "^includeif\\.", `/${SETTING}$`]);
  return (listed?.split("\n") ?? []).map((line) => path.posix.dirname(line.slice(line.indexOf(" ") + 1)));
}

/** Git does not wait for its lock on the configuration, and several worktrees may be started at once. */
async function configure(git: Git, words: string[]): Promise<void> {
  const args = ["config", "--local", ...words];
  for (let tries = 1; ; tries += 1) {
    const result = await git.attempt(args);
    if (result.status === 0) return;
    if (tries === MOST_TRIES) throw gitFailure(args, result);
    await sleep(40 * Math.random());
  }
}

async function usersExcludes({ git }: Checkout): Promise<string> {
  const values = await git.lookup(["config", "--type=path", "--get-all", "core.excludesFile"]);
  const usual = path.join(git.env["XDG_CONFIG_HOME"] || `${git.env["HOME"] ?? ""}/.config`, "git/ignore");
  return values?.split("\n").findLast((file) => path.basename(file) !== RULES) ?? usual;
}

function write(file: string, text: string): void {
  if (readText(file) === text) return;
  replaceFile(file, text);
  share(file);
}
