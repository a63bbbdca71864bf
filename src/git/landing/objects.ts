// The objects that a landing relies on. Until a ref or the index has one, `git gc --prune=now` may delete it.
import fs from "node:fs";
import path from "node:path";
import { MODE, sameEntry } from "../../model/entry.js";
import { ifPresent, lstat, syncToDisk } from "../../system/files.js";
import type { Git } from "../exec/git.js";
import type { GitRepository } from "../repository.js";
import type { GitSession } from "../session.js";
import type { Journal, PreparedSwap } from "./journal.js";

function looseFile({ commonDir }: GitRepository, id: string): string {
  return path.join(commonDir, "objects", id.slice(0, 2), id.slice(2));
}

/** Neither git nor libgit2 syncs loose objects by default. Packed ones are synced when they are written. */
export function syncObjects(repository: GitRepository, ids: string[]): Promise<void> {
  const files = ids.map((id) => looseFile(repository, id));
  return syncToDisk([...files, ...files.map((file) => path.dirname(file)), path.join(repository.commonDir, "objects")]);
}

/** Whether the repository still has the new commit, all that it adds, and the objects `ids`. */
export async function hasObjects(
  { repository, settings }: GitSession,
  journal: Journal,
  ids: string[],
): Promise<boolean> {
  const notLoose = ids.filter((id) => !lstat(looseFile(repository, id)));
  if (notLoose.length === 0) return true;
  const { newCommit, oldCommit } = journal;
  const input = [newCommit, ...notLoose, ...(oldCommit ? [`^${oldCommit}`] : []), ""].join("\n");
  const lazily = settings.isPartialClone ? ["--missing=allow-promisor"] : [];
  const git = repository.git.with({ detached: true });
  return (await git.attempt(["rev-list", "--objects", "--quiet", ...lazily, "--stdin"], { input })).status === 0;
}

function packFile(folder: string): string {
  return path.join(folder, "staged.pack");
}

/** Copies the versions that only the old index has, since putting the landing back needs them. */
export async function saveStagedBlobs(git: Git, folder: string, { paths }: PreparedSwap): Promise<void> {
  const ids = paths.flatMap(({ head, oldIndex }) =>
    oldIndex && oldIndex.mode !== MODE.submodule && !sameEntry(head, oldIndex) ? `${oldIndex.id}\n` : [],
  );
  if (ids.length === 0) return;
  fs.writeFileSync(packFile(folder), await git.bytes(["pack-objects", "-q", "--stdout"], { input: ids.join("") }));
  await syncToDisk([packFile(folder)]);
}

export async function restoreStagedBlobs(git: Git, folder: string): Promise<void> {
  const input = ifPresent(() => fs.readFileSync(packFile(folder)));
  if (input) await git.text(["unpack-objects", "-q"], { input });
}
