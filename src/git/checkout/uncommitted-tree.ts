import fs from "node:fs";
import path from "node:path";
import { required } from "../../base/collections.js";
import { MODE } from "../../model/entry.js";
import { refusal, refuseIfAny, type MfcError } from "../../model/errors/errors.js";
import { ifPresent, linkOrCopy, listFolder, lstat } from "../../system/files.js";
import { gitFailure, nulTerminated, pathspecs, type Git } from "../exec/git.js";
import { isAncestor } from "../refs/refs.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { PLAIN_INDEX, readIndex } from "./index-file.js";

/** The paths that a checkout has and its commit lacks. A separate repository counts as one. */
export interface NewFiles {
  untracked: string[];
  staged: string[];
}

interface Selection {
  /** Only these files and folders are looked at. Default: all. */
  paths?: string[];
  /** Patterns as in .gitignore, for more untracked files to leave out. */
  ignored: string[];
  /** Returns those of the new files that are to be left out too. */
  leaveOut: (files: NewFiles) => Promise<string[]>;
}

interface UncommittedTree {
  tree: string;
  /** The submodules that have uncommitted files or edits. */
  editedSubmodules: string[];
  /** The folders that git could not look into. */
  unreadable: string[];
}

// File names need not be UTF-8, so they are passed from one git command to the next as Latin-1, which keeps every byte.
const namesIn = (output: Buffer): string[] => output.toString("latin1").split("\0").slice(0, -1);
const readable = (name: string): string => Buffer.from(name, "latin1").toString();
/** For the calls whose messages are read. */
const IN_ENGLISH = { LC_ALL: "C" };

/**
 * The tree that `git add -A` would stage in a checkout. It is made in a copy of the index, so the checkout does not
 * change. A submodule is included only if it has moved forward, because one that is merely out of date would revert
 * somebody's change.
 */
export async function uncommittedTree(
  session: GitSession,
  checkout: Checkout,
  head: string | null,
  { paths, ignored, leaveOut }: Selection,
): Promise<UncommittedTree> {
  const index = path.join(session.scratch(), "index");
  // A hard link is safe, because git replaces an index and never writes into it. The link also keeps the file's time,
  // which git needs.
  ifPresent(() => linkOrCopy(fs.realpathSync(path.join(checkout.gitDir, "index")), index));
  const git = checkout.git.with({ index }).withSettings("core.splitIndex=false");
  const limit = (paths && pathspecs(paths)) ?? [];
  const [differences, { untracked, staged, unreadable }, unfilled] = await Promise.all([
    git.bytes(["diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=none", ...limit]).then(namesIn),
    newNames(git, head, ignored, limit),
    submodulesWithStrayFiles(git, checkout.root, limit),
  ]);
  const leftOut = new Set(await leaveOut({ untracked: untracked.map(readable), staged: staged.map(readable) }));

  const deleted = staged.filter((name) => leftOut.has(readable(name)));
  const changed = untracked.filter((name) => !leftOut.has(readable(name)));
  const editedSubmodules = [...unfilled];
  for (let at = 0; at < differences.length; at += 2) {
    const [oldMode, newMode, id = "", , status] = required(differences[at]).slice(1).split(" ");
    const name = required(differences[at + 1]);
    const file = readable(name);
    if (status === "U") throw unresolved(checkout, file);
    if (leftOut.has(file)) continue;
    if (oldMode === MODE.submodule && newMode === MODE.submodule) {
      const inner = git.at({ cwd: path.join(checkout.root, file) });
      const edits = await inner.text(["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]);
      if (edits !== "") editedSubmodules.push(file);
      if (!(await isAncestor(inner, id, "HEAD"))) continue;
    }
    (status === "D" ? deleted : changed).push(name);
  }
  await stage(git, ["--force-remove"], deleted);
  await stage(git, ["--add", "--remove", "--replace"], changed);
  return { tree: await git.text(["write-tree"]), editedSubmodules, unreadable };
}

export async function listNewFiles({ git }: Checkout, head: string | null): Promise<NewFiles> {
  const { untracked, staged } = await newNames(git, head, [], []);
  return { untracked: untracked.map(readable), staged: staged.map(readable) };
}

async function newNames(
  git: Git,
  head: string | null,
  ignored: string[],
  limit: string[],
): Promise<NewFiles & { unreadable: string[] }> {
  const others = ["ls-files", "-z", "--others", "--exclude-standard", ...ignored.map((one) => `--exclude=${one}`)];
  const added = [
    "diff-index",
    "--cached",
    "--name-only",
    "--no-renames",
    "--ignore-submodules=none",
    "--diff-filter=A",
  ];
  const [listing, staged] = await Promise.all([
    git.attempt([...others, ...limit], { env: IN_ENGLISH }),
    git.bytes([...(head === null ? ["ls-files", "-z"] : [...added, "-z", head]), "--", ...limit.slice(1)]),
  ]);
  if (listing.status !== 0) throw gitFailure(others, listing);
  return {
    // A separate repository is listed as a folder.
    untracked: namesIn(listing.stdout).map((name) => name.replace(/\/$/, "")),
    staged: namesIn(staged),
    unreadable: listing.stderr.match(/(?<=could not open directory ').*(?=\/': )/g) ?? [],
  };
}

/** Git does not look into the folder of a submodule that is not checked out. */
async function submodulesWithStrayFiles(git: Git, root: string, limit: string[]): Promise<string[]> {
  if (!lstat(path.join(root, ".gitmodules"))) return [];
  const entries = await git.fields(["ls-files", "-z", "--stage", ...limit]);
  const files = entries.flatMap((entry) =>
    entry.startsWith(MODE.submodule) ? entry.slice(entry.indexOf("\t") + 1) : [],
  );
  return files.filter((file) => {
    const names = listFolder(path.join(root, file));
    return names.length > 0 && !names.includes(".git");
  });
}

/** `update-index` passes over a name that git forbids, such as `git~1`, and still succeeds. */
async function stage(git: Git, flags: string[], names: string[]): Promise<void> {
  if (names.length === 0) return;
  const args = ["update-index", ...flags, "-z", "--stdin"];
  const result = await git.attempt(args, { input: Buffer.from(nulTerminated(names), "latin1") });
  if (result.status !== 0) throw gitFailure(args, result);
  const hint = "Rename it, delete it, or have git ignore it.";
  const forbidden = result.stderr.match(/(?<=^Ignoring path ).*/gm) ?? [];
  refuseIfAny(
    forbidden.map((file) => ({ code: "INVALID_PATH", file, message: `Git does not allow the name ${file}.`, hint })),
  );
}

function unresolved({ root }: Checkout, file: string): MfcError {
  const message = `${file} has unresolved conflicts in ${root}.`;
  return refusal([
    { code: "UNCOMMITTED_CHANGES", file, message, hint: "Resolve them and `git add` the file, then try again." },
  ]);
}

/** Stores these files of a checkout as `git add` would, whether or not they are ignored. Gives their blob ids. */
export async function storeFiles(
  session: GitSession,
  checkout: Checkout,
  files: string[],
): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const git = checkout.git.with({ index: path.join(session.scratch(), "index"), settings: PLAIN_INDEX });
  await git.text(["update-index", "--add", "-z", "--stdin"], { input: nulTerminated(files) });
  return new Map([...(await readIndex(git))].map(([file, { id }]) => [file, id]));
}
