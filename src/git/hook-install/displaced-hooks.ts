import fs from "node:fs";
import path from "node:path";
import { OWN_HOOKS } from "../../model/hooks.js";
import { listFolder, lstat, removeIfEmpty } from "../../system/files.js";

/**
 * The folder beside the hooks folder, for hooks that cannot take a block of shell. There a hook has the same name and
 * the same way to the checkout, and `hooks/earlier-hook.sh` gives it links to its neighbours.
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

  /** For a file whose old place is taken. Gives the path that it has now. */
  setAside(name: string): string {
    const aside = path.join(this.folder, `${name}.before-mfc-${Date.now()}`);
    fs.renameSync(path.join(this.path, name), aside);
    return aside;
  }

  /** Once no hook is left in it: drops the links, and moves back whatever the hooks wrote beside themselves. */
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
