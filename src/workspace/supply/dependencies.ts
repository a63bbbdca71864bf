import path from "node:path";
import { ancestorsOf, isWithin, outermost } from "../../base/paths.js";
import { ignoredAmong } from "../../git/checkout/path-status.js";
import type { Git } from "../../git/exec/git.js";
import { MANAGER_FILES } from "../../git/hooks.js";
import type { Checkout } from "../../git/repository.js";
import type { WorktreeConfig } from "../../model/config.js";
import { listIfReadable, lstatIfReadable } from "../../system/copy-tree.js";
import { partsOf } from "../../system/mirror.js";
import { sha256 } from "../../system/plain-files.js";
import { LANGUAGES } from "../languages/languages.js";

/** Untracked folders in which only some entries are dependencies. */
const MIXED_FOLDER = /(?:^|\/)(\.yarn|build)$/;

function fromTop(glob: string): string {
  return glob.replace(/^\.?\//, "").replace(/\/+$/, "");
}

/** Turns a glob from the checkout's top into a line for a .gitignore. */
export function anchored(glob: string): string {
  return `/${fromTop(glob)}`;
}

function isInstalled(root: string, file: string): boolean {
  return LANGUAGES.some((language) => language.isInstalled?.(root, file));
}

/** Whether a package manager made any of `paths` in the checkout at `root`. By default, it looks at the top folder. */
export function hasInstalled(root: string, paths = listIfReadable(root)): boolean {
  const isDependency = (file: string): boolean =>
    isInstalled(root, file) || LANGUAGES.some(({ installedIfIgnored }) => installedIfIgnored?.test(file));
  return paths.some(isDependency);
}

/** The folder of dependencies that is or holds `file`, if a package manager made it. */
export function installedFolderOf(root: string, file: string): string | undefined {
  return [...ancestorsOf(file), file].find((step) => isInstalled(root, step));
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
 * The untracked paths that a folder needs from the checkout: what package managers have installed, whatever `globs`
 * match, and the paths in `named`.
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
      MIXED_FOLDER.test(file) && lstatIfReadable(path.join(root, file))?.isDirectory() ? inner(file) : file,
    )
    .filter((file) => LANGUAGES.some(({ installedIfIgnored }) => installedIfIgnored?.test(file)))
    .filter((file) => !isInstalled(root, file));
  const ignored = await ignoredAmong(checkout, perhaps);
  return outermost([
    ...all.filter((file) => isInstalled(root, file)),
    ...perhaps.filter((file) => ignored.has(file)),
    ...named.filter((file) => isUntracked(file) && lstatIfReadable(path.join(root, file))),
    ...wanted,
  ]);
}

/** Untracked paths of a checkout that a folder gets copies of. */
export interface Originals {
  checkout: Checkout;
  paths: string[];
}

/** Finds what to copy from a checkout for checks and hooks, and also lists all of its `untracked` paths. */
export async function findOriginals(
  checkout: Checkout,
  { copy = [] }: WorktreeConfig,
): Promise<Originals & { untracked: string[] }> {
  const listing = listUntracked(checkout.git);
  return { checkout, paths: await findDependencies(checkout, copy, MANAGER_FILES, listing), untracked: await listing };
}

/** A hash that changes when the user installs into `paths`, but not when tests fill their caches there. */
export function installStamp(root: string, paths: string[]): string {
  const stamps = partsOf(root, paths).flatMap((part) => {
    const stat = lstatIfReadable(path.join(root, part));
    if (!stat?.isDirectory()) return [part, stat?.mtimeMs];
    return /\/(\.[^/]*|__pycache__)$/.test(part) ? [] : [part, stat.ino];
  });
  return sha256(stamps.join("\0"));
}

/** The checkout's ignored files and folders, and its folders of packages even if git does not ignore those. */
export async function findIgnored(checkout: Checkout): Promise<string[]> {
  const rules = [
    "--exclude-standard",
    ...LANGUAGES.flatMap(({ packageFolder: name }) => (name ? `--exclude=${name}` : [])),
  ];
  const listed = await checkout.git.fields(["ls-files", "-z", "--others", "--ignored", "--directory", ...rules]);
  return listed.map((file) => file.replace(/\/$/, ""));
}
