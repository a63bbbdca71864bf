import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { MfcError, type ErrorCode } from "../model/errors/errors.js";
import { ifPresent, lstat, readText, sameInode } from "../system/files.js";

/** The mark is a file beside the folder, so that a command which cleans the folder does not remove it. */
export function markOf(root: string): string {
  return `${root}.seal`;
}

export function removedWhileInUse(code: ErrorCode, root: string): MfcError {
  return new MfcError(code, `The workspace ${root} was removed while it was in use, so its result is not trusted.`, {
    hint: "Try again. Neither a command nor a clean-up of the cache folder may remove it while mfc is running.",
  });
}

/**
 * A workspace lives in the cache folder, which anyone may clear at any time. Its mark shows whether that has happened.
 */
export class FolderMark {
  private constructor(
    private readonly root: string,
    private readonly mark: string,
    /** A descriptor of the folder. While it is open, no new folder can get the same inode. */
    private readonly folder: number,
  ) {}

  /** Marks a new, empty folder. The mark is older than every file, so a clean-up that goes by age takes it first. */
  static make(root: string): FolderMark {
    const mark = randomUUID();
    fs.writeFileSync(markOf(root), mark);
    return new FolderMark(root, mark, fs.openSync(root, "r"));
  }

  static find(root: string): FolderMark | undefined {
    const mark = readText(markOf(root));
    return mark && lstat(root)?.isDirectory()
      ? ifPresent(() => new FolderMark(root, mark, fs.openSync(root, "r")))
      : undefined;
  }

  get isIntact(): boolean {
    return readText(markOf(this.root)) === this.mark && sameInode(fs.fstatSync(this.folder), lstat(this.root));
  }

  close(): void {
    fs.closeSync(this.folder);
  }
}
