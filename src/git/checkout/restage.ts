import fs from "node:fs";
import path from "node:path";
import { isRegular, MODE, sameEntry, type EntryChange } from "../../model/entry.js";
import { lstat, replaceFile, sha256, tolerate } from "../../system/files.js";
import { CONFLICT, mergeEntries } from "../objects/merge.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { DiskView, fingerprint, isDiskFile, type DiskState } from "./disk.js";
import { readIndex, updateIndex } from "./index-file.js";
import { storeFiles } from "./uncommitted-tree.js";

/**
 * Puts `fixes` into the index that git is about to commit, and merges each into its file. A file that would lose
 * anything is left as it is. Returns the files that were left.
 */
export async function restage(
  session: GitSession,
  checkout: Checkout,
  indexFile: string | undefined,
  fixes: EntryChange[],
): Promise<string[]> {
  const index = path.resolve(checkout.root, indexFile ?? path.join(checkout.gitDir, "index"));
  // For `git commit PATH`, git has two indexes: the one that it commits, and the one that the checkout gets afterwards.
  const indexes = /^next-index-\d+\.lock$/.test(path.basename(index))
    ? [index, `${checkout.gitDir}/index.lock`]
    : [index];
  for (const file of indexes.filter((one) => lstat(one))) {
    const git = checkout.git.with({ index: file });
    const staged = await readIndex(
      git,
      fixes.map((fix) => fix.path),
    );
    const fitting = fixes.filter((fix) => sameEntry(staged.get(fix.path) ?? null, fix.before));
    const changes = fitting.map((fix) => ({ ...staged.get(fix.path), path: fix.path, entry: fix.after }));
    await updateIndex(git, session.repository.objectFormat, changes);
  }
  const left: string[] = [];
  for (const fix of fixes) if (!(await mergeIntoFile(session, checkout, fix))) left.push(fix.path);
  return left;
}

async function mergeIntoFile(session: GitSession, checkout: Checkout, fix: EntryChange): Promise<boolean> {
  const { before, after } = fix;
  const look = (): DiskState => new DiskView(checkout.root, session.repository.objectFormat).state(fix.path);
  const disk = look();
  if (!before || !after || !isRegular(after.mode) || !isDiskFile(disk)) return false;
  const file = path.join(checkout.root, fix.path);
  const stat = fs.lstatSync(file);
  const id = stat.isFile() && (await storeFiles(session, checkout, [fix.path])).get(fix.path);
  const merged = id && (await mergeEntries(session, { base: before, ours: { ...before, id }, theirs: after }));
  if (!id || !merged || merged === CONFLICT) return false;
  const asFile = (blob: string): Promise<Buffer> =>
    checkout.git.bytes(["cat-file", "--filters", `--path=${fix.path}`, blob]);
  // A clean filter or a conversion of line endings may have dropped something that only the file has.
  if (sha256(await asFile(id)) !== disk.hash) return false;
  const bytes = await asFile(merged.id);
  const mode =
    before.mode === after.mode ? stat.mode : after.mode === MODE.executable ? stat.mode | 0o111 : stat.mode & ~0o111;
  const beforeRename = (): void => {
    if (fingerprint(look()) !== fingerprint(disk))
      throw Object.assign(new Error("It was saved meanwhile."), { code: "EBUSY" });
  };
  const write = (): boolean => (replaceFile(file, bytes, { mode: mode & 0o7777, flush: true, beforeRename }), true);
  return tolerate(["EBUSY", "EACCES", "EPERM"], write) ?? false;
}
