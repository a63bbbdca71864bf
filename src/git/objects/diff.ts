import { createHash } from "node:crypto";
import { MODE, toMode, type Entry, type EntryChange } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import type { FileStat } from "../../model/results.js";
import type { GitRepository } from "../repository.js";

const DIFF_TREE = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];

export function emptyTree(repository: GitRepository): string {
  return createHash(repository.objectFormat).update("tree 0\0").digest("hex");
}

export interface TreeDifference {
  changes: EntryChange[];
  /** The blobs and trees that the newer side has in place of the older side's. */
  objects: string[];
}

/** `from` and `to` are commits or trees; `null` is the state before the first commit. */
export async function compareTrees(
  repository: GitRepository,
  from: string | null,
  to: string,
  { allowsAnyName = false } = {},
): Promise<TreeDifference> {
  const args = [...DIFF_TREE, "-z", "-t", "--raw", "--no-renames", from ?? emptyTree(repository), to];
  const fields = (await repository.git.bytes(args)).toString("latin1").split("\0");
  const difference: TreeDifference = { changes: [], objects: [] };
  const entry = (mode: string, id: string): Entry | null => (mode.startsWith("0") ? null : { mode: toMode(mode), id });
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = (fields[at] ?? "").slice(1).split(" ");
    if (newMode !== "000000" && newMode !== MODE.submodule) difference.objects.push(newId);
    const change = {
      path: utf8Name(fields[at + 1] ?? "", allowsAnyName),
      before: entry(oldMode, oldId),
      after: entry(newMode, newId),
    };
    if (change.before || change.after) difference.changes.push(change);
  }
  return difference;
}

/** With `allowsAnyName`, a name that is not UTF-8 is given inexactly, and not refused. */
function utf8Name(latin1: string, allowsAnyName: boolean): string {
  const name = Buffer.from(latin1, "latin1").toString();
  if (allowsAnyName || Buffer.from(name).toString("latin1") === latin1) return name;
  const hint = "Rename it, or change it with git.";
  throw new MfcError("INVALID_PATH", `The change touches ${name}, whose name is not UTF-8.`, { hint });
}

export async function diffstat(repository: GitRepository, from: string | null, to: string): Promise<FileStat[]> {
  const args = [...DIFF_TREE, "-z", "--numstat", "-M", "-l200", from ?? emptyTree(repository), to];
  const fields = await repository.git.fields(args);
  const count = (text: string | undefined): number | null => (text === "-" ? null : Number(text));
  const stats: FileStat[] = [];
  for (let at = 0; at < fields.length; at += 1) {
    const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(fields[at] ?? "") ?? [];
    const names = path ? { path } : { from: fields[(at += 1)] ?? "", path: fields[(at += 1)] ?? "" };
    stats.push({ ...names, added: count(added), removed: count(removed) });
  }
  return stats;
}

/** What `commit` changes, as a patch. */
export async function patchOf(
  repository: GitRepository,
  ...sides: [commit: string] | [from: string, to: string]
): Promise<string> {
  const git = repository.git.with({ settings: ["core.quotePath=false"] });
  return (await git.bytes([...DIFF_TREE, "-p", "-M", "--root", "--no-commit-id", ...sides])).toString();
}
