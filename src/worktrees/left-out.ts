// Decides which of a checkout's new files are not part of its work.

import path from "node:path";
import { listSome, unique } from "../base/collections.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { linksForIgnoredFolders } from "../git/checkout/ignored-links.js";
import type { NewFiles } from "../git/checkout/uncommitted-tree.js";
import { findCheckout } from "../git/find-checkout.js";
import type { Checkout } from "../git/repository.js";
import { installedFolderOf, isTracked } from "../workspace/supply/dependencies.js";
import { lstat } from "../system/files.js";
import { brokenWorktreesIn } from "./sound-checkout.js";
import { coveredBy, guessCopies, isEdited, type Supplied } from "./supplied.js";
import { copyMatcher } from "./wanted-files.js";

/** Claude Code keeps one user's own permissions here, and writes it in whichever worktree it runs. */
const PERSONAL_SETTINGS = ".claude/settings.local.json";

export interface LeftOut {
  /** Copies, and links that stand in for ignored folders. Removing them loses nothing. */
  disposable: string[];
  /** The user's own files and worktrees. */
  kept: string[];
  warnings: string[];
}

export async function findLeftOut(
  context: ConfiguredContext,
  checkout: Checkout,
  supplied: Supplied,
  { untracked, staged }: NewFiles,
): Promise<LeftOut> {
  const { repository, session, config } = context;
  const { root } = checkout;
  const isMain = checkout.gitDir === repository.commonDir;
  const isStaged = new Set(staged);
  const warnings: string[] = [];
  const warn = (files: string[], why: string, advice: string): void => {
    if (files.length > 0) warnings.push(`Left out ${why}: ${listSome(unique(files))}. ${advice}`);
  };
  let rest = [...untracked, ...staged];
  const take = (test: (file: string) => boolean): string[] => {
    const taken = new Set(rest.filter(test));
    rest = rest.filter((file) => !taken.has(file));
    return [...taken];
  };

  const worktrees = take((file) => {
    const folder = path.join(root, file);
    const found = lstat(folder)?.isDirectory() ? findCheckout(folder) : undefined;
    return found?.root === folder && found.stateDir === repository.stateDir;
  });
  const broken = take(coveredBy(brokenWorktreesIn(context, checkout).map((folder) => path.relative(root, folder))));
  warn(broken, "as part of a worktree that has lost its .git file", "`git worktree repair` restores that.");

  // Git ignores what `start` supplied, so whoever has staged such a file used `git add -f`, and wants it to land.
  const isRecorded = coveredBy(supplied.files.map((file) => file.path));
  const recorded = take((file) => isRecorded(file) && (supplied.isGuessed || !isStaged.has(file)));
  const guessed = take(coveredBy(supplied.isGuessed && !isMain ? await guessCopies(context, checkout, rest) : []));
  const copies = new Set([...recorded, ...guessed]);
  const edited = supplied.files.filter(
    (file) => copies.has(file.path) && file.path !== PERSONAL_SETTINGS && isEdited(checkout, file),
  );
  warn(
    [...edited.map((file) => file.path), ...staged.filter((file) => copies.has(file))],
    "as copies, although they were edited or staged here",
    "To land such a file, `git add -f` and commit it.",
  );
  const ignoredLinks = await linksForIgnoredFolders(session, checkout, rest);
  const links = take((file) => ignoredLinks.has(file));

  const isLocal = isMain ? copyMatcher(config) : (file: string): boolean => file === PERSONAL_SETTINGS;
  const local = take((file) => !isStaged.has(file) && isLocal(file));
  warn(local, "as local settings", "To land such a file, `git add` it. Otherwise have git ignore it.");
  const folderOf = (file: string): string | undefined => installedFolderOf(root, file);
  const folders = unique(rest.flatMap((file) => folderOf(file) ?? []));
  const isInIndex = await Promise.all(folders.map((one) => isTracked(checkout.git, root, path.join(root, one))));
  const dependencies = folders.filter((_, at) => !isInIndex[at]);
  const installed = take(coveredBy(dependencies));
  warn(dependencies, "as installed dependencies", "Have git ignore them, or `git add` them to land them.");

  return { disposable: [...copies, ...links], kept: [...worktrees, ...broken, ...local, ...installed], warnings };
}
