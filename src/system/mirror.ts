import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../base/paths.js";
import { removeTree, tolerate } from "./files.js";

/** For each copied part, how the original and the copy looked just after the copying. */
export type MirrorState = Record<string, string>;

/** What the user cannot read is of no use to their own checks either, so it counts as absent. */
function ifReadable<T>(action: () => T): T | undefined {
  return tolerate(["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP"], action);
}

const lstat = (file: string): fs.Stats | undefined => ifReadable(() => fs.lstatSync(file, { throwIfNoEntry: false }));
const listFolder = (folder: string): string[] => ifReadable(() => fs.readdirSync(folder)) ?? [];

interface Roots {
  from: string;
  to: string;
}

/** The parts of which neither the original nor the copy has changed. This is nearly all the work of a warm `mirror`. */
export function intactParts({ from, to }: Roots, previous: MirrorState): Set<string> {
  const isIntact = (part: string): boolean =>
    previous[part] === signature(`${from}/${part}`) + signature(`${to}/${part}`);
  return new Set(Object.keys(previous).filter(isIntact));
}

/**
 * Makes each of `paths` under `roots.to` a copy of the same under `roots.from`. A folder is copied in parts,
 * each again unless it is among the `intact` parts of `previous`.
 */
export function mirror(roots: Roots, paths: string[], previous: MirrorState, intact: Set<string>): MirrorState {
  const state: MirrorState = {};
  const folderMode = fs.lstatSync(roots.to).mode;
  const visit = (relative: string, source: string, split: boolean): void => {
    const copy = path.join(roots.to, relative);
    if (split && lstat(source)?.isDirectory()) {
      if (!lstat(copy)?.isDirectory()) removeTree(copy);
      fs.mkdirSync(copy, { recursive: true });
      if (fs.lstatSync(copy).mode !== folderMode) fs.chmodSync(copy, folderMode);
      const names = new Set(listFolder(source));
      for (const name of listFolder(copy)) if (!names.has(name)) removeTree(path.join(copy, name));
      for (const name of names) visit(`${relative}/${name}`, path.join(source, name), holdsPackages(name));
      return;
    }
    const known = previous[relative];
    if (known !== undefined && intact.has(relative) && lstat(copy)) {
      state[relative] = known;
      return;
    }
    const original = signature(source);
    removeTree(copy);
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    copyTree(source, copy, roots);
    state[relative] = original + signature(copy);
  };
  for (const relative of paths) {
    // Following a link here means that the worktree gets files of its own, not a way into the user's.
    const source = ifReadable(() => fs.realpathSync(path.join(roots.from, relative)));
    if (source !== undefined) visit(relative, source, true);
  }
  return state;
}

function holdsPackages(name: string): boolean {
  return name.startsWith("@") || name === ".pnpm";
}

/** Changes whenever anything under `target` does. No program can set a file's change time back. */
function signature(target: string): string {
  const numbers: number[] = [];
  const pending = [target];
  // A name needs no place in it, since a rename changes its folder's time.
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const stat = lstat(next);
    if (stat) numbers.push(stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs);
    if (stat?.isDirectory()) for (const name of listFolder(next)) pending.push(`${next}/${name}`);
  }
  return createHash("sha1").update(new Float64Array(numbers)).digest("base64");
}

function copyTree(source: string, copy: string, roots: Roots): void {
  const stat = lstat(source);
  if (stat?.isDirectory()) {
    fs.mkdirSync(copy);
    for (const name of listFolder(source)) copyTree(`${source}/${name}`, `${copy}/${name}`, roots);
  } else if (stat?.isSymbolicLink()) {
    fs.symlinkSync(linkTarget(source, copy, roots), copy);
  } else if (stat?.isFile()) {
    ifReadable(() => {
      fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
      fs.utimesSync(copy, stat.atime, stat.mtime);
    });
  }
}

/** A link into the original tree leads to the same place in the copy; any other leads where it did. */
function linkTarget(source: string, copy: string, roots: Roots): string {
  const written = fs.readlinkSync(source);
  const target = path.resolve(path.dirname(source), written);
  const real = isWithin(target, roots.from) ? target : (ifReadable(() => fs.realpathSync(target)) ?? target);
  if (isWithin(real, roots.from)) {
    return path.relative(path.dirname(copy), path.join(roots.to, path.relative(roots.from, real))) || ".";
  }
  return isWithin(source, roots.from) ? target : written;
}
