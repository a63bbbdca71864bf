// Asks git for what the rules need to know.
import path from "node:path";
import { joinPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import { loadCredentialScanner } from "../../formats/credentials.js";
import type { Git } from "../../git/exec/git.js";
import { nameOfKey, type CommitFiles } from "../../git/objects/commit-files.js";
import type { GitSession } from "../../git/session.js";
import { MODE, type Entry, type EntryChange } from "../../model/entry.js";
import { lstat } from "../../system/files.js";
import { conflictMarks, withLines } from "./marks.js";
import { LARGEST_NEW_FILE, type ReadChange, type Version } from "./rules.js";

/** The checkouts whose submodules may have a commit. */
export interface Holders {
  roots: string[];
  /** The main checkout, if it is enough that its submodule has the commit. */
  lasting: string | undefined;
}

/**
 * Reads the files of `changes`, which result in `tree`. Their older versions are read only if a new one looks
 * suspicious.
 */
export async function readChanges(
  session: GitSession,
  changes: EntryChange[],
  tree: string,
  holders: () => Holders,
): Promise<ReadChange[]> {
  const { git } = session.repository;
  let listed: Promise<Set<string>> | undefined;
  const read = await Promise.all(
    changes.map(async ({ path: file, before, after }): Promise<ReadChange> => {
      if (after?.mode !== MODE.submodule)
        return { path: file, before, after: after && (await readVersion(session, file, after, !before)) };
      const isListed = (await (listed ??= listedSubmodules(git, tree))).has(file);
      const isShared = isListed && (await isSharedCommit(git, holders(), file, after.id));
      return {
        path: file,
        before,
        after: { ...after, pointer: isShared ? undefined : isListed ? "unshared" : "unlisted" },
      };
    }),
  );
  if (!read.some(({ after }) => after?.marks?.length || after?.target !== undefined)) return read;
  return Promise.all(
    read.map(async (change) => ({
      ...change,
      before: change.before && (await readVersion(session, change.path, change.before, false)),
    })),
  );
}

async function readVersion({ objects }: GitSession, file: string, entry: Entry, isNew: boolean): Promise<Version> {
  if (entry.mode === MODE.submodule) return entry;
  const [bytes, findCredentials] = await Promise.all([objects.reader.readIfSmall(entry.id), loadCredentialScanner()]);
  if (bytes && entry.mode === MODE.link) return { ...entry, target: bytes.toString() };
  const isLarge = !bytes || bytes.length > LARGEST_NEW_FILE;
  if (!bytes || (isLarge && isNew)) return { ...entry, isLarge };
  const { text } = decodeText(bytes);
  const marks = [...findCredentials(file, text), ...(text.includes("\0") ? [] : conflictMarks(text))];
  return { ...entry, isLarge, marks: withLines(text, marks) };
}

async function listedSubmodules(git: Git, tree: string): Promise<Set<string>> {
  const query = ["config", "-z", "--blob", `${tree}:.gitmodules`, "--get-regexp", "^submodule\\..*\\.path$"];
  // A file that is missing or cannot be parsed lists nothing.
  const rows = (await git.attempt(query)).stdout.toString().split("\0");
  return new Set(rows.map((row) => path.posix.normalize(row.slice(row.indexOf("\n") + 1)).replace(/\/$/, "")));
}

/**
 * False if the commit exists only in worktrees that may be removed. If no checkout has it, it must have come from
 * elsewhere.
 */
async function isSharedCommit(git: Git, { roots, lasting }: Holders, file: string, commit: string): Promise<boolean> {
  let isHere = false;
  for (const root of roots) {
    const cwd = path.join(root, file);
    if (!lstat(path.join(cwd, ".git"))) continue;
    const { status, stdout } = await git.at({ cwd }).attempt(["rev-list", "-n1", commit, "--not", "--remotes", "--"]);
    if (status !== 0) continue;
    if (root === lasting || stdout.length === 0) return true;
    isHere = true;
  }
  return !isHere;
}

/** Counts a commit's files, but reads no more folders once it has found `enough`. */
export async function countFiles(commit: CommitFiles, enough: number): Promise<number> {
  const folders = [""];
  let count = 0;
  for (const folder of folders) {
    if (count >= enough) break;
    for (const [key, { mode }] of await commit.tree(folder)) {
      if (mode === MODE.tree) folders.push(joinPath(folder, nameOfKey(key)));
      else count += 1;
    }
  }
  return count;
}
