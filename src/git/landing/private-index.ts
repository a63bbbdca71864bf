import fs from "node:fs";
import path from "node:path";
import { ifPresent, linkOrCopy, sameInode, lstat, syncToDisk } from "../../system/files.js";
import { pathspecs, type Git } from "../exec/git.js";
import { indexVersion, updateIndex, type IndexChange } from "../checkout/index-file.js";
import type { Checkout } from "../repository.js";

/** A copy of a checkout's index that takes the real one's place in one step. Hold `index.lock` from `update` on. */
export class PrivateIndex {
  readonly git: Git;
  private readonly file: string;
  private readonly real: string;
  private version: string | undefined;
  private early: Promise<boolean> | undefined;

  constructor(
    checkout: Checkout,
    folder: string,
    private readonly objectFormat: string,
  ) {
    this.file = path.join(folder, "index");
    this.real = path.join(checkout.gitDir, "index");
    this.git = checkout.git.with({ index: this.file });
    this.copy();
  }

  /** Begins `update` without the lock, since on a large index it is the slowest step. */
  updateEarly(changes: IndexChange[]): void {
    this.early = updateIndex(this.git, this.objectFormat, changes).then(
      () => true,
      () => false,
    );
  }

  /** Does nothing if `updateEarly` has already made these changes, and the real index has not changed since. */
  async update(changes: IndexChange[]): Promise<void> {
    const { early, version } = this;
    this.early = undefined;
    if (early && (await early) && version !== undefined && version === indexVersion(this.real)) return;
    if (early) this.copy();
    await updateIndex(this.git, this.objectFormat, changes);
  }

  /** Waits until no git process writes to the copy. */
  async settled(): Promise<void> {
    await this.early;
  }

  /** Records the files' times, so that git need not read them again. No entry's content changes. */
  async refresh(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const few = pathspecs(paths);
    // Git's threads would only match every entry against the paths a second time.
    if (few) await this.git.with({ settings: ["core.preloadIndex=false"] }).attempt(["add", "--refresh", ...few]);
    else await this.git.attempt(["update-index", "-q", "--unmerged", "--refresh"]);
  }

  async install(): Promise<void> {
    const made = lstat(this.file);
    if (!made || sameInode(made, lstat(this.real))) return;
    await syncToDisk([this.file]);
    fs.renameSync(this.file, this.real);
    await syncToDisk([path.dirname(this.real)]);
  }

  private copy(): void {
    for (const leftover of [this.file, `${this.file}.lock`]) fs.rmSync(leftover, { force: true });
    // Git needs the index's own time to notice files that changed in the second it was written.
    ifPresent(() => linkOrCopy(fs.realpathSync(this.real), this.file));
    this.version = indexVersion(this.file);
  }
}
