// The files of a worktree that no snapshot has, and that would go for good with it.

import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { joinPath, outermost, splitPath } from "../../base/paths.js";
import { mainCheckout, type Context } from "../../engine/repo/context.js";
import { examine, fingerprint } from "../../git/checkout/disk.js";
import { readIndex } from "../../git/checkout/index-file.js";
import { checkedOutSubmodules } from "../../git/checkout/own-submodules.js";
import { isDirty, readPathStatuses } from "../../git/checkout/path-status.js";
import { nameOfKey, treeKey } from "../../git/objects/snapshot.js";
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
 * Gives each such file a second name beside the snapshot, and so takes no room until the worktree is gone. Gives the
 * folder, or `undefined` if there is nothing to keep.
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
  // A name that is not UTF-8 is among the skipped, but only git's own listing spells it as the disk does.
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
  const isDisposable = unchangedCopies(context, checkout);
  const at = (top: string, name: string): Buffer =>
    Buffer.concat([Buffer.from(`${top}/`), Buffer.from(name, "latin1")]);
  let hasKept = false;
  const pending = outermost(unique([...ignored.flat(), ...others]));
  for (const name of pending) {
    const [from, to] = [at(root, name), at(folder, name)];
    const stat = lstat(from);
    if (stat?.isDirectory()) for (const child of fs.readdirSync(from, "latin1")) pending.push(`${name}/${child}`);
    if (!(stat?.isFile() || stat?.isSymbolicLink()) || isDisposable(nameOfKey(name), stat)) continue;
    fs.mkdirSync(at(folder, splitPath(name)[0]), { recursive: true });
    removeTree(to);
    if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
    else if (!bestEffort(() => (fs.linkSync(from, to), true))) fs.copyFileSync(from, to);
    hasKept = true;
  }
  return hasKept ? folder : undefined;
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
  const lender = mainCheckout(context)?.root;
  const stateOf = (root: string, file: string): string =>
    fingerprint(examine(path.join(root, file), context.repository.objectFormat));
  return (file, stat) => {
    if (!isSupplied(file)) return false;
    // Dependencies are too many to compare. A copy of a file is older than the worktree, and a link only leads elsewhere.
    if (unedited.has(file) || (isInFolder(file) && (stat.mtimeMs < madeAt || stat.isSymbolicLink()))) return true;
    return lender !== undefined && bestEffort(() => stateOf(lender, file) === stateOf(checkout.root, file)) === true;
  };
}
