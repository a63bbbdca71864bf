import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { removeTree, tolerate } from "./plain-files.js";

/** How a copy differs from its original. */
export interface CopyRules {
  /** Where a link to the absolute path `target` is to lead instead. */
  redirect(target: string, copy: string): string;
  /** The copy's content, if it must differ. */
  rewrite(source: string, copy: string, size: number): string | undefined;
  /** Whether the copy keeps its original's time. The others look older than any source. */
  keepsTime(copy: string): boolean;
  /** Clone folders with `cp -c`. Default: on macOS, where Node would copy every byte. */
  clones?: boolean;
}

/** Late enough for a zip file, and for tools that take time 0 as "missing". */
export const LONG_AGO = new Date("2000-01-01");

/** Treats an unreadable file as absent, because the user's own checks could not read it either. */
export function ifReadable<T>(action: () => T): T | undefined {
  return tolerate(["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP"], action);
}

export const lstatIfReadable = (file: string): fs.Stats | undefined =>
  ifReadable(() => fs.lstatSync(file, { throwIfNoEntry: false }));
export const listIfReadable = (folder: string): string[] => ifReadable(() => fs.readdirSync(folder)) ?? [];
/** `undefined` for anything but a link. */
export const readLinkIfReadable = (file: string): string | undefined =>
  ifReadable(() => (lstatIfReadable(file)?.isSymbolicLink() ? fs.readlinkSync(file) : undefined));

/** Replaces `copy` with a copy of the file, link or folder `source`. */
export function copyTree(source: string, copy: string, rules: CopyRules): void {
  removeTree(copy);
  fs.mkdirSync(path.dirname(copy), { recursive: true });
  const { clones = process.platform === "darwin" } = rules;
  fill(source, copy, rules, clones && lstatIfReadable(source)?.isDirectory() === true && clone(source, copy));
}

/** Returns false, and leaves no copy, if the two are not on one APFS volume or a part cannot be read. */
function clone(source: string, copy: string): boolean {
  if (spawnSync("cp", ["-cRp", source, copy], { stdio: "ignore" }).status === 0) return true;
  removeTree(copy);
  return false;
}

function fill(source: string, copy: string, rules: CopyRules, isCloned: boolean): void {
  const stat = lstatIfReadable(source);
  if (stat?.isSymbolicLink()) {
    if (isCloned) fs.rmSync(copy, { force: true });
    const target = path.resolve(path.dirname(source), fs.readlinkSync(source));
    const redirected = rules.redirect(target, copy);
    fs.symlinkSync(redirected === target ? target : path.relative(path.dirname(copy), redirected) || ".", copy);
  } else if (stat?.isDirectory()) {
    fs.mkdirSync(copy, { recursive: true });
    if (isCloned && !(stat.mode & 0o200)) fs.chmodSync(copy, stat.mode | 0o700);
    for (const name of listIfReadable(source)) fill(`${source}/${name}`, `${copy}/${name}`, rules, isCloned);
    if (!rules.keepsTime(copy)) fs.utimesSync(copy, LONG_AGO, LONG_AGO);
  } else if (stat?.isFile()) {
    ifReadable(() => {
      const text = rules.rewrite(source, copy, stat.size);
      if (text !== undefined) {
        fs.rmSync(copy, { force: true });
        fs.writeFileSync(copy, text, { mode: stat.mode });
      } else if (!isCloned) {
        fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
      }
      // If a rewritten Python module kept its time, Python would load its old bytecode.
      const time = text === undefined && rules.keepsTime(copy) ? stat.mtime : LONG_AGO;
      fs.utimesSync(copy, time, time);
    });
  }
}
