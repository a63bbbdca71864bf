import fs from "node:fs";
import path from "node:path";
import { required } from "../../base/collections.js";
import { MODE } from "../../model/entry.js";
import { refusal, type MfcError } from "../../model/errors/errors.js";
import { ifPresent, linkOrCopy } from "../../system/files.js";
import { nulTerminated, pathspecs } from "../exec/git.js";
import { isAncestor } from "../refs/refs.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { PLAIN_INDEX, readIndex } from "./index-file.js";

export interface Selection {
  /** Only these files and folders are looked at. Default: all. */
  paths?: string[];
  /** Patterns as in .gitignore, for more untracked files to leave out. */
  ignored: string[];
}

/**
 * The tree that `git add -A` would stage in a checkout. It is made in a copy of the index, so nothing there changes.
 * A submodule counts only where it has moved forward: one that is merely not updated yet would take a change back.
 */
export async function uncommittedTree(
  session: GitSession,
  checkout: Checkout,
  { paths, ignored }: Selection,
): Promise<string> {
  const index = path.join(session.scratch(), "index");
  // Git replaces an index and never writes into it. It needs the file's own time, which a link keeps.
  ifPresent(() => linkOrCopy(fs.realpathSync(path.join(checkout.gitDir, "index")), index));
  const git = checkout.git.with({ index }).withSettings("core.splitIndex=false");
  const limit = (paths && pathspecs(paths)) ?? [];
  const names = async (args: string[]): Promise<string[]> =>
    (await git.bytes([...args, ...limit])).toString("latin1").split("\0").slice(0, -1);
  const [differences, untracked] = await Promise.all([
    names(["diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty"]),
    names(["ls-files", "-z", "--others", "--exclude-standard", ...ignored.map((pattern) => `--exclude=${pattern}`)]),
  ]);

  const deleted: string[] = [];
  // A separate repository is listed as a folder.
  const changed = untracked.map((name) => name.replace(/\/$/, ""));
  for (let at = 0; at < differences.length; at += 2) {
    const [oldMode, newMode, id = "", , status] = required(differences[at]).slice(1).split(" ");
    const name = required(differences[at + 1]);
    const file = Buffer.from(name, "latin1").toString();
    if (status === "U") throw unresolved(checkout, file);
    const isSubmodule = oldMode === MODE.submodule && newMode === MODE.submodule;
    if (isSubmodule && !(await isAncestor(git.at({ cwd: path.join(checkout.root, file) }), id, "HEAD"))) continue;
    (status === "D" ? deleted : changed).push(name);
  }
  for (const [flags, list] of [
    [["--force-remove"], deleted],
    [["--add", "--remove", "--replace"], changed],
  ] as const) {
    const input = Buffer.from(nulTerminated(list), "latin1");
    if (list.length > 0) await git.text(["update-index", ...flags, "-z", "--stdin"], { input });
  }
  return git.text(["write-tree"]);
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
