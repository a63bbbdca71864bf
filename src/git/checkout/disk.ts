import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { messageOf, MfcError, systemCode } from "../../model/errors/errors.js";
import { ancestorsOf, splitPath } from "../../base/paths.js";
import { forEachChunk, listFolder, lstat, tolerate } from "../../system/files.js";
import { blobHasher } from "../objects/object-store.js";

export interface DiskFile {
  kind: "file" | "link";
  /** The SHA-256 of the file's bytes, or of a link's target. */
  hash: string;
  /** The id that those bytes have as a blob, before any conversion. */
  blobId: string;
  executable: boolean;
  size: number;
}

export type DiskState =
  | DiskFile
  | { kind: "absent" | "folder" | "special" }
  /** Something that is not a folder stands where one of the path's folders would be. */
  | { kind: "blocked"; by: string; isLink: boolean };

export function isDiskFile(state: DiskState): state is DiskFile {
  return state.kind === "file" || state.kind === "link";
}

/**
 * A text that is equal for two states if they have the same kind, content and executable bit. File times are ignored.
 */
export function fingerprint(state: DiskState): string {
  if (isDiskFile(state)) return `${state.kind}${state.executable ? "+x" : ""} ${state.hash}`;
  return state.kind === "blocked" ? `blocked ${state.by}` : state.kind;
}

/** Looks at one absolute path, without following it if it is a link. Memory does not grow with the file. */
export function examine(file: string, objectFormat: string): DiskState {
  const stat = lstat(file);
  if (!stat) return { kind: "absent" };
  if (!stat.isFile() && !stat.isSymbolicLink()) return { kind: stat.isDirectory() ? "folder" : "special" };
  const target = stat.isSymbolicLink() ? fs.readlinkSync(file, "buffer") : undefined;
  const size = target?.length ?? stat.size;
  const content = createHash("sha256");
  const blob = blobHasher(objectFormat, size);
  const add = (bytes: Buffer): void => [content, blob].forEach((hash) => hash.update(bytes));
  if (target) add(target);
  else forEachChunk(file, add);
  const executable = !target && (stat.mode & 0o100) !== 0;
  return { kind: target ? "link" : "file", hash: content.digest("hex"), blobId: blob.digest("hex"), executable, size };
}

/**
 * Reads a checkout's files without ever following a link. It caches what it learns about folders, so use one only
 * briefly.
 */
export class DiskView {
  private readonly folders = new Map<string, fs.Stats | null>();

  constructor(
    readonly root: string,
    private readonly objectFormat: string,
  ) {}

  state(file: string): DiskState {
    try {
      return this.approach(file) ?? examine(path.join(this.root, file), this.objectFormat);
    } catch (error) {
      // It was there a moment ago.
      if (systemCode(error) === "ENOENT") return { kind: "absent" };
      const hint = "Make it readable, then try again.";
      throw new MfcError("FILE_UNREADABLE", `Cannot read ${file}: ${messageOf(error)}`, { hint, cause: error });
    }
  }

  /**
   * Returns `undefined` if all the folders above `file` are real folders. Otherwise it says what is missing or in the
   * way.
   */
  approach(file: string): DiskState | undefined {
    for (const folder of ancestorsOf(file)) {
      const stat = getOrCreate(this.folders, folder, () => lstat(path.join(this.root, folder)) ?? null);
      if (!stat) return { kind: "absent" };
      if (!stat.isDirectory()) return { kind: "blocked", by: folder, isLink: stat.isSymbolicLink() };
    }
    return undefined;
  }

  /** Whether a real folder stands at `folder`, and is the top of a repository of its own. */
  isRepository(folder: string): boolean {
    const mark = `${folder}/.git`;
    // A folder that cannot be entered is reported by `state`, with the path that the plan names.
    return tolerate(["EACCES"], () => !this.approach(mark) && !!lstat(path.join(this.root, mark))) ?? false;
  }

  /** Everything below a folder. Folders come outermost first, beginning with `folder` itself. */
  contents(folder: string): { files: string[]; folders: string[] } {
    const files: string[] = [];
    const folders = [folder];
    for (const parent of folders) {
      for (const name of listFolder(path.join(this.root, parent))) {
        const child = `${parent}/${name}`;
        (lstat(path.join(this.root, child))?.isDirectory() ? folders : files).push(child);
      }
    }
    return { files, folders };
  }

  /** On a case-folding disk, whether the names along `file` are stored just as it spells them. */
  isSpelledExactly(file: string): boolean {
    return [...ancestorsOf(file), file].every((step) => {
      const [folder, name] = splitPath(step);
      return listFolder(path.join(this.root, folder)).includes(name);
    });
  }

  bytes(file: string, state: DiskFile): Buffer {
    const absolute = path.join(this.root, file);
    return state.kind === "link" ? fs.readlinkSync(absolute, "buffer") : fs.readFileSync(absolute);
  }
}
