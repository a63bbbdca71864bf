import { DiskView, isDiskFile } from "../../git/checkout/disk.js";
import { modeOnDisk } from "../../git/checkout/path-status.js";
import { required, unique } from "../../base/collections.js";
import { sameEntry, type Entry } from "../../model/entry.js";
import { refusal } from "../../model/errors/errors.js";
import { fileTooLarge, LIMITS } from "../../model/limits.js";
import type { Version } from "../../plan/edit/transform.js";
import { ifPresent, sha256 } from "../../system/files.js";
import type { Context } from "../repo/context.js";
import type { RepoState } from "../repo/state.js";

/** The files that a plan starts from, as the user sees them. */
export class SourceFiles {
  private readonly checkedOut = new Map<string, Buffer | null>();

  constructor(
    private readonly context: Context,
    private readonly state: RepoState,
  ) {}

  /** Reads, in one go, the committed files that are not on the disk in their committed version. */
  async prepare(paths: string[]): Promise<void> {
    const entries = await Promise.all(
      unique(paths).map(async (path) => ({ path, entry: await this.state.base.entry(path) })),
    );
    const files = entries.flatMap(({ path, entry }) => (entry && !this.isOnDisk(path, entry) ? { path, entry } : []));
    const contents = await this.state.converter.toDisk(files);
    files.forEach((file, index) => this.checkedOut.set(file.path, contents[index] ?? null));
  }

  /** Whether the disk holds exactly this committed entry, in the form that the user has it. */
  isOnDisk(path: string, entry: Entry): boolean {
    const status = this.state.statuses.get(path);
    return status !== undefined && !status.edited && isDiskFile(status.disk) && sameEntry(status.head, entry);
  }

  isTooLarge(path: string): boolean {
    const disk = this.state.statuses.get(path)?.disk;
    return (
      this.checkedOut.get(path) === null || (disk !== undefined && isDiskFile(disk) && disk.size > LIMITS.fileBytes)
    );
  }

  committed(path: string, entry: Entry): Version {
    if (this.isTooLarge(path)) throw refusal([fileTooLarge(path)]);
    return { bytes: this.checkedOut.get(path) ?? required(this.onDisk(path)).bytes, mode: entry.mode };
  }

  /** The file as it was when its status was read; `undefined` if there was none. */
  onDisk(path: string): Version | undefined {
    const { disk, head } = required(this.state.statuses.get(path));
    if (!isDiskFile(disk)) return undefined;
    if (disk.size > LIMITS.fileBytes) throw refusal([fileTooLarge(path)]);
    const { session } = this.context;
    const view = new DiskView(required(this.state.checkout ?? undefined).root, session.repository.objectFormat);
    const bytes = ifPresent(() => view.bytes(path, disk));
    if (bytes && sha256(bytes) === disk.hash) return { bytes, mode: modeOnDisk(session, disk, head) };
    const hint = "Wait until whatever writes it has finished, then try again.";
    throw refusal([{ code: "UNCOMMITTED_CHANGES", file: path, message: `${path} is being changed.`, hint }]);
  }
}

/** What a checkout would write for one stored entry. */
export async function versionOf(state: RepoState, path: string, entry: Entry): Promise<Version> {
  const [bytes] = await state.converter.toDisk([{ path, entry }]);
  if (!bytes) throw refusal([fileTooLarge(path)]);
  return { bytes, mode: entry.mode };
}
