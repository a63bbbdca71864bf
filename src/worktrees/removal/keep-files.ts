// Keeps the files of a worktree that no snapshot has, and that removing it would destroy.

import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf, joinPath, outermost } from "../../base/paths.js";
import { mainCheckout, type Context } from "../../engine/repo/context.js";
import { examine, fingerprint } from "../../git/checkout/disk.js";
import { readIndex } from "../../git/checkout/index-file.js";
import { checkedOutSubmodules } from "../../git/checkout/own-submodules.js";
import { isDirty, readPathStatuses } from "../../git/checkout/path-status.js";
import { nameOfKey, treeKey } from "../../git/objects/commit-files.js";
import type { Checkout } from "../../git/repository.js";
import { MODE } from "../../model/entry.js";
import { keptFilesIn, type StoredSnapshot } from "../../store/snapshot-store.js";
import { bestEffort, lstat, removeTree } from "../../system/plain-files.js";
import { manifestOf } from "../snapshots/find.js";
import { coveredBy, isEdited, readSupplied } from "../supplied.js";

/** The edited files that the index tells git not to look at. */
export async function hiddenEdits({ session }: Context, checkout: Checkout, head: string | null): Promise<string[]> {
  const hidden = [...(await readIndex(checkout.git))].flatMap(([file, entry]) =>
    (entry.assumeUnchanged || entry.skipWorktree) && lstat(path.join(checkout.root, file)) ? file : [],
  );
  const statuses = await readPathStatuses(session, checkout, session.objects.at(head), hidden);
  return [...statuses.values()].filter(isDirty).map((status) => status.path);
}

/**
 * Hard-links those files into a folder beside the snapshot, so they take no extra room. Gives the folder, or
 * `undefined` if there is nothing to keep.
 */
export async function keepFiles(
  context: Context,
  checkout: Checkout,
  snapshot: StoredSnapshot,
): Promise<string | undefined> {
  const { root, git } = checkout;
  const submodules = await checkedOutSubmodules(git, root);
  const ignored = await Promise.all(
    ["", ...submodules].map(async (folder) => {
      const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
      const listed = await (folder === "" ? git : git.at({ cwd: path.join(root, folder) })).bytes(args);
      return listed
        .toString("latin1")
        .split("\0")
        .slice(0, -1)
        .map((name) => joinPath(treeKey(folder), name.replace(/\/$/, "")));
    }),
  );
  const unfilled = [...(await readIndex(git))].flatMap(([file, { mode }]) =>
    mode === MODE.submodule && !submodules.includes(file) ? file : [],
  );
  const { skipped } = await manifestOf(context, snapshot);
  const others = [...skipped, ...unfilled, ...(await hiddenEdits(context, checkout, snapshot.head))].map(treeKey);
  // The snapshot skips a file whose name is not UTF-8, and only git's own listing has that name's real bytes.
  if (skipped.some((name) => name.includes("\uFFFD"))) {
    const listed = await git.bytes(["ls-files", "-z", "--others", "--modified", "--exclude-standard"]);
    others.push(
      ...listed
        .toString("latin1")
        .split("\0")
        .filter((name) => nameOfKey(name).includes("\uFFFD")),
    );
  }

  const folder = keptFilesIn(snapshot.folder);
  const names = outermost(unique([...ignored.flat(), ...others]));
  return linkOrCopyFiles({ from: root, to: folder, names, canLink: true }, unchangedCopies(context, checkout))
    ? folder
    : undefined;
}

/**
 * Copies what `keepFiles` has kept into a worktree that was made again, and overwrites what was just supplied there.
 */
export function bringBackFiles(folder: string, root: string): void {
  linkOrCopyFiles({ from: folder, to: root, names: fs.readdirSync(folder, "latin1"), canLink: false }, () => false);
}

/**
 * Links or copies files without following symbolic links, and gives whether there were any. `names` are bytes as
 * Latin-1, since they need not be UTF-8.
 */
function linkOrCopyFiles(
  { from, to, names, canLink }: { from: string; to: string; names: string[]; canLink: boolean },
  isSkipped: (file: string, stat: fs.Stats) => boolean,
): boolean {
  const at = (top: string, name: string): Buffer =>
    Buffer.concat([Buffer.from(`${top}/`), Buffer.from(name, "latin1")]);
  const [pending, made] = [[...names], new Set<string>()];
  let hasAny = false;
  fs.mkdirSync(to, { recursive: true });
  for (const name of pending) {
    const [source, copy] = [at(from, name), at(to, name)];
    const stat = lstat(source);
    if (stat?.isDirectory()) for (const child of fs.readdirSync(source, "latin1")) pending.push(`${name}/${child}`);
    if (!(stat?.isFile() || stat?.isSymbolicLink()) || isSkipped(nameOfKey(name), stat)) continue;
    for (const folder of ancestorsOf(name).filter((one) => !made.has(one))) {
      made.add(folder);
      if (lstat(at(to, folder))?.isDirectory()) continue;
      removeTree(at(to, folder));
      fs.mkdirSync(at(to, folder));
    }
    removeTree(copy);
    if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, "buffer"), copy);
    else if (!canLink || !bestEffort(() => (fs.linkSync(source, copy), true)))
      fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
    hasAny = true;
  }
  return hasAny;
}

/** Gives a test for the files that mfc supplied, and that nobody has edited. */
function unchangedCopies(context: Context, checkout: Checkout): (file: string, stat: fs.Stats) => boolean {
  const { files, isGuessed } = readSupplied(checkout);
  const isSupplied = coveredBy(files.map((file) => file.path));
  const unedited = new Set(
    files.flatMap((file) => (file.hash === undefined || isEdited(checkout, file) ? [] : file.path)),
  );
  const folders = files.map((file) => file.path).filter((file) => lstat(path.join(checkout.root, file))?.isDirectory());
  const isInFolder = coveredBy(isGuessed ? [] : folders);
  const madeAt = lstat(path.join(checkout.gitDir, "commondir"))?.mtimeMs ?? 0;
  const original = mainCheckout(context)?.root;
  const stateOf = (root: string, file: string): string =>
    fingerprint(examine(path.join(root, file), context.repository.objectFormat));
  return (file, stat) => {
    if (!isSupplied(file)) return false;
    // Dependencies are too many to compare. An unedited copy is older than the worktree, and a link has no content to
    // lose.
    if (unedited.has(file) || (isInFolder(file) && (stat.mtimeMs < madeAt || stat.isSymbolicLink()))) return true;
    return (
      original !== undefined && bestEffort(() => stateOf(original, file) === stateOf(checkout.root, file)) === true
    );
  };
}
