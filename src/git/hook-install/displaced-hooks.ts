import fs from "node:fs";
import path from "node:path";
import { OWN_HOOKS } from "../../model/hooks.js";
import { listFolder, lstat, removeIfEmpty } from "../../system/files.js";

/**
 * A folder beside the hooks folder, for the user's hooks into which mfc cannot insert a block of shell. A hook keeps
 * its name there, and the same relative path to the checkout. `hooks/earlier-hook.sh` links the other files of the
 * hooks folder into it.
 */
export class DisplacedHooks {
  readonly path: string;

  constructor(private readonly folder: string) {
    this.path = `${folder}.before-mfc`;
  }

  holds(name: string): boolean {
    const file = path.join(this.path, name);
    const stat = lstat(file);
    if (!stat?.isSymbolicLink()) return stat !== undefined;
    return fs.readlinkSync(file) !== `../${path.basename(this.folder)}/${name}`;
  }

  take(name: string): void {
    fs.mkdirSync(this.path, { recursive: true });
    fs.renameSync(path.join(this.folder, name), path.join(this.path, name));
  }

  giveBack(name: string): void {
    fs.renameSync(path.join(this.path, name), path.join(this.folder, name));
  }

  /** Moves a file back under another name, because its own is taken. Returns the new path. */
  setAside(name: string): string {
    const aside = path.join(this.folder, `${name}.before-mfc-${Date.now()}`);
    fs.renameSync(path.join(this.path, name), aside);
    return aside;
  }

  /**
   * Removes the folder once no hook is left in it. The links are deleted, and files that the hooks wrote there are
   * moved back.
   */
  dissolve(): void {
    if (OWN_HOOKS.some((name) => this.holds(name))) return;
    for (const name of listFolder(this.path)) {
      if (lstat(path.join(this.path, name))?.isSymbolicLink()) fs.unlinkSync(path.join(this.path, name));
      else if (lstat(path.join(this.folder, name))) this.setAside(name);
      else this.giveBack(name);
    }
    removeIfEmpty(this.path);
  }
}
