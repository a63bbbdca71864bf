import fs from "node:fs";
import path from "node:path";
import { required, unique } from "../../base/collections.js";
import { ancestorsOf } from "../../base/paths.js";
import { MODE, type Entry } from "../../model/entry.js";
import { linkOrCopy, lstat, syncToDisk, tolerate, writeNew } from "../../system/files.js";
import { makeParent } from "../../system/plain-files.js";
import { makeSharedFolder, share } from "../../system/shared-files.js";
import { DiskView, examine, fingerprint, isDiskFile } from "../checkout/disk.js";
import type { IndexChange } from "../checkout/index-file.js";
import { isDirty, type PathStatus, type PathStatuses } from "../checkout/path-status.js";
import { nulTerminated } from "../exec/git.js";
import type { GitVersion } from "../exec/version.js";
import type { JournalPath, PreparedSwap } from "./journal.js";
import type { PrivateIndex } from "./private-index.js";

/** What one path becomes in the checkout. */
export interface PathUpdate {
  path: string;
  index: Entry | null;
  /** By default the file is a checkout of `index`. `null` leaves none. The bytes of a link are its target. */
  disk?: { bytes: Buffer; executable: boolean; isLink?: boolean } | null;
  /** The path that a rename brings it from, whose permissions it keeps. */
  movedFrom?: string;
  /** Only the index changes. */
  keepsDisk?: boolean;
}

/** A folder on the checkout's file system, from which files can be renamed into place. */
export class SwapArea {
  constructor(
    readonly root: string,
    readonly folder: string,
    readonly objectFormat: string,
  ) {}

  /** The path in the checkout. */
  live(file: string): string {
    return path.join(this.root, file);
  }

  /** The new file, until it is put in place. */
  fresh(file: string): string {
    return path.join(this.folder, "new", file);
  }

  /** A second name for the old file, by its position in the journal. */
  kept(position: number): string {
    return path.join(this.folder, "old", String(position));
  }

  /** Where a file goes when it leaves the checkout. */
  displaced(position: number): string {
    return path.join(this.folder, "old", `${position}.out`);
  }

  fingerprintOf(absolute: string): string {
    return fingerprint(examine(absolute, this.objectFormat));
  }

  view(): DiskView {
    return new DiskView(this.root, this.objectFormat);
  }
}

export function indexChange(file: JournalPath, entry: Entry | null): IndexChange {
  return { path: file.path, entry, skipWorktree: file.skipWorktree, assumeUnchanged: file.assumeUnchanged };
}

export function indexChanges(updates: PathUpdate[], statuses: PathStatuses): IndexChange[] {
  return updates.map((update) => indexChange(journalPath(update, required(statuses.get(update.path))), update.index));
}

/** Prepares the new index and every new file, and keeps every old one. The checkout stays as it is. */
export async function prepareSwap(
  area: SwapArea,
  index: PrivateIndex,
  updates: PathUpdate[],
  statuses: PathStatuses,
  version: GitVersion,
): Promise<PreparedSwap> {
  const statusOf = (update: PathUpdate): PathStatus => required(statuses.get(update.path));
  const paths = updates.map((update) => journalPath(update, statusOf(update)));

  const present = updates.filter(
    (update) =>
      (update.disk === undefined ? update.index : update.disk) &&
      !update.keepsDisk &&
      !staysOffDisk(update, statusOf(update)),
  );
  const written = present.filter((update) => update.disk || update.index?.mode !== MODE.submodule);
  const checkedOut = written.filter((update) => !update.disk).map((update) => update.path);
  makeSharedFolder(path.dirname(area.kept(0)));
  if (checkedOut.length > 0) {
    await index.update(indexChanges(updates, statuses));
    const git = index.git.with({ settings: ["core.sparseCheckout=false"] });
    // Before 2.36, git always ignores the skip-worktree bit here, and does not know the option.
    const ignoreSkipBit = version.isAtLeast(2, 36) ? ["--ignore-skip-worktree-bits"] : [];
    const args = ["checkout-index", `--prefix=${area.fresh("")}/`, ...ignoreSkipBit, "-z", "--stdin"];
    await git.text(args, { input: nulTerminated(checkedOut) });
  }
  const view = area.view();
  for (const { path: file, disk, movedFrom: old = file } of written) {
    if (disk?.isLink) {
      makeParent(area.fresh(file));
      fs.symlinkSync(disk.bytes, area.fresh(file));
    } else if (disk) writeNew(area.fresh(file), disk.bytes);
    setPermissions(area.fresh(file), view.approach(old) ? undefined : lstat(area.live(old)), disk?.executable);
  }

  // Another member of a shared repository's group may have to recover this landing.
  for (const folder of unique(["", ...written.flatMap((update) => ancestorsOf(update.path))]))
    share(area.fresh(folder));

  const isWritten = new Set(written.map((update) => update.path));
  const toSync = [path.dirname(area.kept(0)), area.folder];
  for (const [position, file] of paths.entries()) {
    if (isWritten.has(file.path)) file.newDisk = area.fingerprintOf(area.fresh(file.path));
    if (file.newDisk === file.oldDisk) file.newDisk = file.oldDisk = null;
    if (file.oldDisk !== null) linkOrCopy(area.live(file.path), area.kept(position));
    if (file.newDisk?.startsWith("file")) toSync.push(area.fresh(file.path));
    if (file.oldDisk?.startsWith("file") && file.uncommitted) toSync.push(area.kept(position));
  }
  await syncToDisk(toSync);
  // This is done as late as possible, because the early update may still be running.
  if (checkedOut.length === 0) await index.update(indexChanges(updates, statuses));
  return { paths, ...folderChanges(area, present, isWritten) };
}

/** A file that comes from the user's disk stays on it wherever it moves, since it may hold their uncommitted work. */
function staysOffDisk(update: PathUpdate, status: PathStatus): boolean {
  return status.sparse && !update.disk;
}

function journalPath(update: PathUpdate, status: PathStatus): JournalPath {
  const { head, index, disk } = status;
  return {
    path: update.path,
    head,
    oldIndex: index && { mode: index.mode, id: index.id },
    newIndex: update.index,
    skipWorktree: status.sparse && !update.keepsDisk ? staysOffDisk(update, status) : (index?.skipWorktree ?? false),
    assumeUnchanged: index?.assumeUnchanged ?? false,
    oldDisk: isDiskFile(disk) && !update.keepsDisk ? fingerprint(disk) : null,
    newDisk: null,
    uncommitted: isDirty(status),
  };
}

/** Git knows only the executable bit. The rest of a file's mode, and its owner, carry over from the old file. */
function setPermissions(file: string, old: fs.Stats | undefined, executable: boolean | undefined): void {
  const fresh = fs.lstatSync(file);
  if (!fresh.isFile()) return;
  const model = old?.isFile() ? old : fresh;
  const wanted = executable ?? (fresh.mode & 0o100) !== 0;
  let mode = model.mode & 0o777;
  if (wanted !== ((mode & 0o100) !== 0)) mode = wanted ? mode | 0o100 | ((mode & 0o044) >> 2) : mode & 0o666;
  const unsupported = ["EPERM", "ENOTSUP", "ENOSYS", "EINVAL"];
  if (model.uid !== fresh.uid || model.gid !== fresh.gid) {
    tolerate(unsupported, () => fs.chownSync(file, model.uid, model.gid));
  }
  if (mode !== (fresh.mode & 0o777)) tolerate(unsupported, () => fs.chmodSync(file, mode));
}

function folderChanges(area: SwapArea, present: PathUpdate[], files: Set<string>): Omit<PreparedSwap, "paths"> {
  const view = area.view();
  const isFolder = (folder: string): boolean => !view.approach(folder) && !!lstat(area.live(folder))?.isDirectory();
  const needed = present.flatMap(({ path: file }) => [...ancestorsOf(file), ...(files.has(file) ? [] : [file])]);
  const removed = [...files].filter(isFolder).flatMap((folder) => view.contents(folder).folders);
  return {
    madeFolders: unique(needed).filter((folder) => !isFolder(folder)),
    removedFolders: removed.map((folder) => ({ path: folder, mode: fs.lstatSync(area.live(folder)).mode & 0o7777 })),
  };
}
