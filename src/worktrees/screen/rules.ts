// What should not land, as pure functions of a change.
import nodePath from "node:path";
import { getOrCreate, grouped } from "../../base/collections.js";
import { ancestorsOf, outermost, splitPath } from "../../base/paths.js";
import type { Mark } from "../../formats/mark.js";
import { isRegular, MODE, type Entry, type EntryChange } from "../../model/entry.js";
import type { Problem } from "../../model/errors/errors.js";
import { addedMarks } from "./marks.js";
import { installedFolder, isEnvFile, leftOverKind } from "./names.js";

export const LARGEST_NEW_FILE = 10_000_000;

/** What the rules need to know of one version of a path. */
export interface Version extends Entry {
  isLarge?: boolean;
  marks?: (Mark & { line: number })[];
  /** Where a link leads. */
  target?: string;
  /**
   * A submodule is `unlisted` if `.gitmodules` lacks it, and `unshared` if its commit would be lost with the worktree.
   */
  pointer?: "unlisted" | "unshared";
}

export interface ReadChange extends EntryChange {
  before: Version | null;
  after: Version | null;
}

export type Suspicion = Problem & { file: string };

const REMOVE =
  "Delete what is not meant to land, or have git ignore it. What is committed needs `git rm --cached` too.";
const HINTS = {
  credential: "Take the credential out, and read it from the environment or from a file that git ignores.",
  conflict: "Finish resolving the conflict, and delete its markers.",
};

function suspicion(file: string, fault: string, hint: string, line?: number): Suspicion {
  return { code: "SUSPICIOUS_CHANGE", file, line, message: `${file} ${fault}.`, hint };
}

export function committedCopy(file: string): Suspicion {
  const hint = "Take it out of the commit with `git rm -r --cached`, and commit again.";
  return suspicion(file, "is a copy of an untracked file of yours, and was committed with the work", hint);
}

/**
 * Gives one problem for each folder of installed dependencies that the change adds, and the changes outside those
 * folders.
 */
export function findInstalled(changes: EntryChange[]): { found: Suspicion[]; others: EntryChange[] } {
  const origins = originsIn(changes);
  const installedFolders = changes.flatMap((change) => {
    const folderOf = ({ path }: EntryChange): string | undefined =>
      installedFolder(path, change.after?.mode === MODE.link);
    return change.after && !origins(change).some(folderOf) ? (folderOf(change) ?? []) : [];
  });
  const folders = new Set(outermost(installedFolders));
  return {
    found: [...folders].map((folder) => suspicion(folder, "is a folder of installed dependencies", REMOVE)),
    others: changes.filter(({ path }) => !ancestorsOf(path).some((folder) => folders.has(folder))),
  };
}

/** Gives at most one problem for each path, which is the most serious one. */
export function findSuspicious(changes: ReadChange[]): Suspicion[] {
  const origins = originsIn(changes);
  const added = addedMarks(
    changes.map(({ before, after }) => ({ before: before?.marks ?? [], after: after?.marks ?? [] })),
  );
  return changes.flatMap((change, at) => {
    const { path, after } = change;
    if (!after) return [];
    const [mark] = added[at] ?? [];
    if (mark) return suspicion(path, `has ${mark.name} on line ${mark.line}`, HINTS[mark.kind], mark.line);
    const earlier = origins(change);
    return newFileFault(path, after, earlier) ?? pointerFault(path, after, earlier) ?? [];
  });
}

/**
 * Gives a function that finds what a file was before the change: its own last version, or deleted files with the same
 * content.
 */
function originsIn<Change extends EntryChange>(changes: Change[]): (change: Change) => Change[] {
  const deleted = new Map<string, Change[]>();
  for (const change of changes)
    if (change.before && !change.after) getOrCreate(deleted, change.before.id, () => []).push(change);
  return (change) => {
    const { before, after } = change;
    const isSameKind = before && (before.mode === after?.mode || (isRegular(before.mode) && isRegular(after?.mode)));
    return isSameKind ? [change] : (deleted.get(after?.id ?? "") ?? []);
  };
}

function newFileFault(path: string, { mode, isLarge }: Version, origins: ReadChange[]): Suspicion | undefined {
  const isNewly = (test: (path: string) => unknown): boolean => !!test(path) && !origins.some((one) => test(one.path));
  if (isRegular(mode) && isNewly(isEnvFile))
    return suspicion(path, "is a new file of the kind that holds credentials", REMOVE);
  if (mode !== MODE.submodule && isNewly(leftOverKind))
    return suspicion(path, `looks like ${leftOverKind(path)}`, REMOVE);
  if (!isLarge || origins.length > 0) return undefined;
  const hint = "Delete a large file, have git ignore it, or keep it in Git LFS.";
  return suspicion(path, `is a new file of more than ${LARGEST_NEW_FILE / 1e6} MB`, hint);
}

function pointerFault(path: string, { target, pointer }: Version, origins: ReadChange[]): Suspicion | undefined {
  if (pointer === "unlisted") {
    const hint = "To land a repository's files, remove its .git. To keep it apart, ignore it or make it a submodule.";
    return suspicion(path, "is a git repository with no entry in .gitmodules, so its files would not land", hint);
  }
  if (pointer === "unshared") {
    const hint = "Push the submodule's commit first, or fetch it into the main checkout's copy of the submodule.";
    return suspicion(path, "is a submodule at a commit that only this worktree has", hint);
  }
  if (target === undefined || !leavesRepository(path, target)) return undefined;
  if (origins.some((one) => one.before?.target === target && leavesRepository(one.path, target))) return undefined;
  const hint = "Delete the link, or give it a relative path inside the repository.";
  return suspicion(path, "is a link that leads out of the repository", hint);
}

function leavesRepository(link: string, target: string): boolean {
  return target.startsWith("/") || /^\.\.(\/|$)/.test(nodePath.posix.join(splitPath(link)[0], target));
}

/**
 * The files that were deleted and not merely moved. Each new file accounts for one deleted file with the same content,
 * or else for one with the same name, ignoring the folder, the extension and the case.
 */
export function lostFiles(changes: EntryChange[]): string[] {
  let deleted = changes.filter(({ after }) => !after);
  let created = changes.filter(({ before }) => !before);
  const contentOf = ({ before, after }: EntryChange): string => (before ?? after)?.id ?? "";
  const nameOf = ({ path }: EntryChange): string => nodePath.posix.parse(path).name.toLowerCase().replace(/[-_ ]/g, "");
  for (const keyOf of [contentOf, nameOf]) {
    const unpaired = new Map<string, EntryChange[]>();
    for (const change of created) getOrCreate(unpaired, keyOf(change), () => []).push(change);
    deleted = deleted.filter((change) => !unpaired.get(keyOf(change))?.pop());
    created = [...unpaired.values()].flat();
  }
  return deleted.map(({ path }) => path);
}

/**
 * Objects if the work deletes most files. Deleting one file never counts. `tracked` may stop counting at twice `lost`.
 */
export function findWipe(lost: number, tracked: number): Suspicion[] {
  if (lost < 2 || lost * 2 <= tracked) return [];
  const message = `The work deletes ${grouped(lost)} of the ${grouped(tracked)} tracked files.`;
  const hint = "Put back what was deleted by mistake. A deletion that you have committed yourself is not held.";
  return [{ code: "SUSPICIOUS_CHANGE", file: ".", message, hint }];
}
