import fs from "node:fs";
import path from "node:path";
import { ancestorsOf, isWithin, outermost, splitPath } from "../../base/paths.js";
import { listIfReadable, lstatIfReadable } from "../../system/copy-tree.js";
import { partsOf } from "../../system/mirror.js";
import { sha256 } from "../../system/plain-files.js";
import { ignoredAmong } from "../../git/checkout/path-status.js";
import type { Git } from "../../git/exec/git.js";
import type { Checkout } from "../../git/repository.js";

const NODE_MODULES = "node_modules";
const INSTALLERS_MARKS = [".bin", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

/**
 * What Yarn's Plug'n'Play and Python's editable installs leave in a project. Some projects commit these, so they are
 * dependencies only where git ignores them.
 */
const INSTALLED_IF_IGNORED =
  /(?:^|\/)(\.pnp\.(c?js|loader\.mjs|data\.json)|\.yarn\/(cache|unplugged|releases|plugins|install-state\.gz)|[^/]+\.egg-info|build\/__editable__\.[^/]+)$/;
const MAY_HOLD_SUCH = /(?:^|\/)(\.yarn|build)$/;

function fromTop(glob: string): string {
  return glob.replace(/^\.?\//, "").replace(/\/+$/, "");
}

/** A glob from the checkout's top, as a line of a .gitignore. */
export function anchored(glob: string): string {
  return `/${fromTop(glob)}`;
}

/** The `node_modules` that is or holds `file`, if it is a package manager's and not, say, a test's fixture. */
export function installedFolderOf(root: string, file: string): string | undefined {
  const isInstalled = (folder: string): boolean =>
    folder === NODE_MODULES || INSTALLERS_MARKS.some((mark) => fs.existsSync(path.join(root, folder, mark)));
  return [...ancestorsOf(file), file].find((step) => splitPath(step)[1] === NODE_MODULES && isInstalled(step));
}

export function isVirtualEnvironment(folder: string): boolean {
  return fs.existsSync(path.join(folder, "pyvenv.cfg"));
}

/** The untracked files and folders, ignored or not. A folder stands for all that is in it. */
export async function listUntracked(git: Git, pathspecs: string[] = []): Promise<string[]> {
  const listed = await git.fields(["ls-files", "-z", "--others", "--directory", "--", ...pathspecs]);
  return listed.map((file) => file.replace(/\/$/, ""));
}

/** Whether the checkout at `root` tracks the absolute path `file`, or anything in it. */
export async function isTracked(git: Git, root: string, file: string): Promise<boolean> {
  if (!isWithin(file, root) || !lstatIfReadable(file)) return false;
  return (await git.at({ cwd: root }).attempt(["ls-files", "--error-unmatch", "--", `:(literal)${file}`])).status === 0;
}

/** The untracked paths that `globs` match, from the top. */
export async function untrackedMatching(git: Git, globs: string[]): Promise<string[]> {
  const specs = globs.map(fromTop).flatMap((pattern) => [`:(glob)${pattern}`, `:(glob)${pattern}/`]);
  return specs.length > 0 ? listUntracked(git, specs) : [];
}

/**
 * The untracked paths that a worktree needs from the checkout: what package managers have installed, whatever `globs`
 * match, and those of the paths `named` that are untracked.
 */
export async function findDependencies(
  checkout: Checkout,
  globs: string[],
  named: string[] = [],
  listing = listUntracked(checkout.git),
): Promise<string[]> {
  const { root, git } = checkout;
  const [all, wanted] = await Promise.all([listing, untrackedMatching(git, globs)]);
  const untracked = new Set(all);
  const isUntracked = (file: string): boolean => [file, ...ancestorsOf(file)].some((step) => untracked.has(step));
  const inner = (folder: string): string[] =>
    listIfReadable(path.join(root, folder)).map((name) => `${folder}/${name}`);
  const perhaps = all
    .flatMap((file) =>
      MAY_HOLD_SUCH.test(file) && lstatIfReadable(path.join(root, file))?.isDirectory() ? inner(file) : file,
    )
    .filter((file) => INSTALLED_IF_IGNORED.test(file));
  const modules = all.filter((file) => splitPath(file)[1] === NODE_MODULES);
  // A fixture that has not landed must not be lent, or a check would pass that fails on the commit alone.
  perhaps.push(...modules.filter((file) => !installedFolderOf(root, file)));
  const ignored = await ignoredAmong(checkout, perhaps);
  return outermost([
    ...modules.filter((file) => installedFolderOf(root, file)),
    ...all.filter((file) => isVirtualEnvironment(path.join(root, file))),
    ...perhaps.filter((file) => ignored.has(file)),
    ...named.filter((file) => isUntracked(file) && lstatIfReadable(path.join(root, file))),
    ...wanted,
  ]);
}

/** Changes when the user installs into `paths`, but not when tests fill their caches there. */
export function installStamp(root: string, paths: string[]): string {
  const stamps = partsOf(root, paths).flatMap((part) => {
    const stat = lstatIfReadable(path.join(root, part));
    if (!stat?.isDirectory()) return [part, stat?.mtimeMs];
    return /\/(\.[^/]*|__pycache__)$/.test(part) ? [] : [part, stat.ino];
  });
  return sha256(stamps.join("\0"));
}

/** What the checkout has that no commit will: its ignored files and folders, and its dependencies. */
export async function findIgnored(checkout: Checkout): Promise<string[]> {
  const rules = ["--exclude-standard", `--exclude=${NODE_MODULES}`];
  const listed = await checkout.git.fields(["ls-files", "-z", "--others", "--ignored", "--directory", ...rules]);
  return listed.map((file) => file.replace(/\/$/, ""));
}
