// Decides which folder the paths in a reply start from.
import nodePath from "node:path";
import { splitPath } from "../../base/paths.js";
import { MfcError } from "../../model/errors/errors.js";
import { replacesContent, sourcePathOf, type FileChange } from "../../model/plan.js";
import type { Scanner } from "./scanner.js";
import type { Folder, Lookup } from "./section.js";
import { isRelativePath } from "./shell-line.js";

const PLACEHOLDER = /path\/to|your|\bmy|repo|project/i;

async function isFolder(lookup: Lookup, path: string): Promise<boolean> {
  return path === "" || ((await lookup.isTracked(path)) && !(await lookup.exists(path)));
}

/**
 * The folder in the repository that `cd` leads to from `start`. For a whole file the folder is never guessed, because a
 * wrong guess would not be noticed.
 */
export async function folderAfterCd(
  scanner: Scanner,
  cd: Folder,
  { start, isWholeFile }: { start: string; isWholeFile: boolean },
  lookup: Lookup,
): Promise<string> {
  const tidy = lookup.tidy(isRelativePath(cd.path) ? nodePath.posix.join(start, cd.path) : cd.path);
  const folder = tidy === "." ? "" : tidy;
  const hint = "Leave out the cd, and give each path from the repository's root.";
  const isRelative = isRelativePath(folder);
  if (isRelative && (cd.isNew || (await isFolder(lookup, folder)))) return folder;
  // A placeholder, a variable or another machine's path most often stands for the root.
  if (isWholeFile || (isRelative && !PLACEHOLDER.test(folder))) {
    throw scanner.error(`${cd.path} is not a folder of the repository`, hint, cd.at);
  }
  const names = folder.split("/");
  for (const end of names.slice(1).map((_, index) => names.slice(index + 1).join("/"))) {
    if (await isFolder(lookup, end)) throw scanner.error(`${cd.path} could be the root, or ${end}`, hint, cd.at);
  }
  scanner.warnings.push(`${cd.path}, at line ${cd.at + 1}, was taken to be the repository's root.`);
  return "";
}

/** The existing files that one reading of the input changes, and that the other leaves alone. */
async function filesOnlyIn(reading: FileChange[], other: FileChange[], lookup: Lookup): Promise<string[]> {
  const shared = new Set(other.map((change) => sourcePathOf(change) ?? change.path));
  const overwritten = new Set(
    other
      .filter((change) => change.operation === "modify" && replacesContent(change))
      .map(({ path }) => `${lookup.cwd}/${path}`),
  );
  const files: string[] = [];
  for (const change of reading) {
    const path = sourcePathOf(change) ?? change.path;
    // A change that would overwrite a file at the root may instead be meant to create that file in the current folder.
    const fits = overwritten.has(path) ? isFolder(lookup, splitPath(path)[0]) : lookup.exists(path);
    if (!shared.has(path) && (await fits)) files.push(path);
  }
  return files;
}

/**
 * In a subfolder, paths may start from there or from the root. The files that exist decide which. If they fit both, the
 * input is refused.
 */
export async function fromRootOrHere(
  scanner: Scanner,
  lookup: Lookup,
  readFrom: (start: string) => Promise<FileChange[]>,
): Promise<FileChange[]> {
  const { cwd } = lookup;
  if (cwd === "") return readFrom("");
  let failure: unknown;
  const attempt = (start: string): Promise<FileChange[] | undefined> =>
    readFrom(start).catch((error: unknown) => void (failure ??= error));
  const [fromRoot, fromHere] = [await attempt(""), await attempt(cwd)];
  if (!fromRoot || !fromHere) {
    const only = fromRoot ?? fromHere;
    if (only && failure instanceof MfcError) return only;
    throw failure;
  }
  const [[atRoot], [here]] = [
    await filesOnlyIn(fromRoot, fromHere, lookup),
    await filesOnlyIn(fromHere, fromRoot, lookup),
  ];
  if (atRoot !== undefined && here !== undefined) {
    const hint = `Give each path from the repository's root, and run mfc there. In ${cwd}, a diff that git made is clear too.`;
    throw new MfcError("INVALID_PLAN", `The input could be meant for ${atRoot} or for ${here}.`, { hint });
  }
  if (here !== undefined) scanner.warnings.push(`The paths were taken to start from ${cwd}, where the files are.`);
  else if (atRoot === undefined && fromRoot.some(({ path }, index) => path !== fromHere[index]?.path)) {
    scanner.warnings.push(`The paths were taken to start from the repository's root, not from ${cwd}.`);
  }
  return here === undefined ? fromRoot : fromHere;
}
