import fs from "node:fs";
import path from "node:path";
import { nulTerminated } from "../git/exec/git.js";
import { ifReadable, lstatIfReadable, readLinkIfReadable } from "../system/copy-tree.js";
import type { Redirects } from "../system/redirects.js";
import type { Folder } from "./supply/supply.js";

/**
 * Tracked links whose target is an absolute path into a checkout. While commands run, they lead into the workspace
 * instead.
 */
export class TrackedLinks {
  /** Whether some tracked link has an absolute target outside every checkout. */
  leadOutside = false;
  private readonly targets = new Map<string, [committed: string, here: string]>();

  constructor(
    private readonly folder: Folder,
    links: string[],
    redirects: Redirects,
  ) {
    for (const file of links) {
      const committed = readLinkIfReadable(path.join(folder.root, file));
      const here = committed && path.isAbsolute(committed) && redirects.apply(committed);
      if (here && here !== committed) this.targets.set(file, [committed, here]);
      else if (here) this.leadOutside = true;
    }
  }

  has(file: string): boolean {
    return this.targets.has(file);
  }

  /**
   * Redirects the links, and tells git to assume that they are unchanged, so that no command sees or stages the change.
   */
  async redirect(): Promise<void> {
    if (this.targets.size === 0) return;
    for (const [file, [committed, here]] of this.targets) this.relink(file, committed, here);
    const input = nulTerminated([...this.targets.keys()]);
    await this.folder.git.text(["update-index", "--assume-unchanged", "-z", "--stdin"], { input });
  }

  restore(): void {
    for (const [file, [committed, here]] of this.targets) this.relink(file, here, committed);
  }

  private relink(file: string, from: string, to: string): void {
    const link = path.join(this.folder.root, file);
    const isPlain = ifReadable(() => fs.realpathSync(path.dirname(link))) === path.dirname(link);
    if (!isPlain || !lstatIfReadable(link)?.isSymbolicLink() || fs.readlinkSync(link) !== from) return;
    fs.unlinkSync(link);
    fs.symlinkSync(to, link);
  }
}
