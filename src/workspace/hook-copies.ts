import fs from "node:fs";
import path from "node:path";
import { unique } from "../base/collections.js";
import { ancestorsOf, isWithin } from "../base/paths.js";
import { copyTree, lstatIfReadable } from "../system/copy-tree.js";
import { listFolder, makeParent, readText, realPath, removeTree } from "../system/files.js";
import { readIfReadable } from "../system/project-files.js";
import { Redirects } from "../system/redirects.js";
import { readIndex } from "../git/checkout/index-file.js";
import { ruleFor } from "../git/checkout/own-excludes.js";
import { nulTerminated } from "../git/exec/git.js";
import { MANAGER_FILES, type HookName, type Hooks } from "../git/hooks.js";
import type { Checkout } from "../git/repository.js";
import type { GitSession } from "../git/session.js";
import { copyRules } from "./supply/copy-rules.js";
import { isTracked, listUntracked } from "./supply/dependencies.js";
import type { Workspace } from "./workspace.js";

const LARGEST_SCRIPT = 200_000;
const PATH_STEPS = /(?:[\w.@+-]*\/)+[\w.@+-]+/g;

/**
 * Copies the user's hooks to where they would be if the workspace were the checkout. A hook that finds the project from
 * its own path then finds the change. The text comes from the checkout, so that a change cannot switch off the hook
 * that judges it. `gitDir` is the workspace's private repository.
 */
export async function copyHooks(
  { repository: { commonDir }, settings }: GitSession,
  workspace: Workspace,
  { gitDir, checkout }: { gitDir: string; checkout: Checkout | null },
  hooks: Hooks,
  names: HookName[],
): Promise<Hooks> {
  const { root, supply } = workspace;
  const inGitDir = isWithin(hooks.folder, commonDir) ? path.relative(commonDir, hooks.folder).split("/", 1) : [];
  const folders = unique([...listFolder(commonDir).filter((name) => name.startsWith("hooks")), ...inGitDir]).filter(
    Boolean,
  );
  const redirects = new Redirects([
    ...supply.redirects.pairs,
    ...folders.map((name): [string, string] => [path.join(commonDir, name), path.join(gitDir, name)]),
  ]);
  const files = names.flatMap((name) => hooks.filesOf(name)).flatMap((file) => [file, realPath(file)]);
  const helpers = checkout ? await helpersOf(checkout, root, files) : [];
  // Some hooks pass silently if their program is missing, so a path is not redirected to a file that the workspace
  // lacks.
  const rules = copyRules(
    redirects,
    ({ original, redirected }) =>
      files.includes(original) ||
      (helpers.includes(original) && isScript(original)) ||
      isWithin(redirected, gitDir) ||
      (!!lstatIfReadable(redirected) && !helpers.includes(original)) ||
      !lstatIfReadable(original),
  );
  for (const name of folders)
    copyTree(path.join(commonDir, name), path.join(gitDir, name), { ...rules, clones: false });

  const placed: string[] = [];
  const place = (source: string): void => {
    const file = path.relative(root, redirects.apply(source));
    const copy = path.join(root, file);
    if (file.startsWith("../") || isWithin(copy, gitDir) || isSame(source, copy, redirects)) return;
    for (const folder of ancestorsOf(file)) {
      if (lstatIfReadable(path.join(root, folder))?.isDirectory() !== false) continue;
      removeTree(path.join(root, folder));
      placed.push(folder);
    }
    // A binary is linked, since it may need the files around it. It finds the project through the current folder.
    if (helpers.includes(source) && !isScript(source)) {
      makeParent(copy);
      removeTree(copy);
      fs.symlinkSync(source, copy);
    } else {
      copyTree(source, copy, rules);
    }
    placed.push(file);
  };
  const home = hooks.scriptFolder;
  if (checkout && home !== checkout.root && isWithin(home, checkout.root) && !isWithin(home, commonDir)) {
    const untracked = await listUntracked(checkout.git, [`:(literal)${home}`, `:(literal)${home}.before-mfc`]);
    const lacking = untracked.filter((file) => !lstatIfReadable(path.join(root, file)));
    for (const file of lacking) place(path.join(checkout.root, file));
  }
  for (const file of unique([...files, ...helpers])) if (redirects.apply(file) !== file) place(file);
  await hide(workspace, gitDir, placed);

  const folder = redirects.apply(hooks.folder);
  if (/^[/~]/.test(settings.get("core.hookspath") ?? ""))
    fs.appendFileSync(`${gitDir}/config`, `[core]\nhooksPath = ${JSON.stringify(folder)}\n`);
  return hooks.movedTo(folder);
}

function isScript(file: string): boolean {
  const stat = lstatIfReadable(file);
  return !!stat?.isFile() && stat.size <= LARGEST_SCRIPT && readIfReadable(file)?.includes("\0") === false;
}

/**
 * Finds the checkout's untracked files that the hooks mention, and those that they mention in turn. A path may start
 * with a variable, so each of its endings is tried, both from the checkout's top and from the script's folder.
 */
async function helpersOf(checkout: Checkout, root: string, hooks: string[]): Promise<string[]> {
  const found = new Set(hooks);
  for (const file of found) {
    const ways = (isScript(file) && readIfReadable(file)?.match(PATH_STEPS)) || [];
    const ends = ways.flatMap((way) => way.split("/").map((_, at, steps) => steps.slice(at).join("/")));
    const named = unique(ends).flatMap((end) =>
      [checkout.root, path.dirname(file)].map((start) => path.join(start, end)),
    );
    for (const one of named) {
      const inside = path.relative(checkout.root, one);
      if (/^\.(\.|git)\//.test(inside) || found.has(one) || lstatIfReadable(one)?.isDirectory() !== false) continue;
      if (!lstatIfReadable(path.join(root, inside)) && !(await isTracked(checkout.git, checkout.root, one)))
        found.add(one);
    }
  }
  return [...found].filter((file) => !hooks.includes(file));
}

function isSame(source: string, copy: string, redirects: Redirects): boolean {
  const [from, to] = [lstatIfReadable(source), lstatIfReadable(copy)];
  if (!from?.isFile() || !to?.isFile() || (from.mode & 0o100) !== (to.mode & 0o100)) return false;
  return redirects.apply(readText(source) ?? "") === readText(copy);
}

/** Keeps a hook's `git add -A` from staging the `placed` files, kept output, or a hook manager's untracked settings. */
async function hide({ git, supply, kept }: Workspace, gitDir: string, placed: string[]): Promise<void> {
  const untracked = [...placed, ...kept.paths, ...supply.paths.filter((file) => MANAGER_FILES.includes(file))];
  const exclude = path.join(gitDir, "info/exclude");
  const earlier = readText(exclude) ?? "";
  removeTree(exclude);
  makeParent(exclude);
  fs.writeFileSync(exclude, [earlier, ...untracked.map(ruleFor), ""].join("\n"));
  const there = git.with({ gitDir });
  const entries = await readIndex(there, placed);
  const input = nulTerminated(placed.filter((file) => entries.has(file)));
  if (input !== "") await there.text(["update-index", "--assume-unchanged", "-z", "--stdin"], { input });
}
