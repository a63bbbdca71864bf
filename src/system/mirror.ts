import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ancestorsOf } from "../base/paths.js";
import {
  copyTree,
  listIfReadable as listFolder,
  LONG_AGO,
  lstatIfReadable as lstat,
  type CopyRules,
} from "./copy-tree.js";
import { removeTree } from "./files.js";

/** For each copied part: its original, and how that and the copy looked just after the copying. */
export type MirrorState = Record<string, [source: string, original: string, copy: string]>;

interface Mirroring {
  root: string;
  /** For each path from `root`, what it is to be a copy of; `undefined` if it is to hold only `spared` parts. */
  sources: Map<string, string | undefined>;
  rules: CopyRules;
  /** Those parts of an earlier state that are intact. They are not copied again. */
  intact?: MirrorState;
  /** Paths that stay as they are. */
  spared?: string[];
}

/** The parts of which neither the original nor the copy has changed. This is nearly all the work of a warm `mirror`. */
export function intactParts(root: string, previous: MirrorState): MirrorState {
  return Object.fromEntries(
    Object.entries(previous).filter(
      ([part, [source, original, copy]]) => original === signature(source) && copy === signature(`${root}/${part}`),
    ),
  );
}

/** Makes each path a copy of its source. A folder is copied in parts, such as its packages. */
export function mirror({ root, sources, rules, intact = {}, spared = [] }: Mirroring): MirrorState {
  const state: MirrorState = {};
  const folderMode = fs.lstatSync(root).mode;
  const isSpared = new Set(spared);
  const leadsToSpared = new Set(spared.flatMap(ancestorsOf));
  const visit = (part: string, source: string | undefined, splits: boolean): void => {
    if (isSpared.has(part)) return;
    const copy = path.join(root, part);
    if (leadsToSpared.has(part) || (splits && source !== undefined && lstat(source)?.isDirectory())) {
      if (!lstat(copy)?.isDirectory()) removeTree(copy);
      fs.mkdirSync(copy, { recursive: true });
      if (fs.lstatSync(copy).mode !== folderMode) fs.chmodSync(copy, folderMode);
      const names = new Set(source === undefined ? [] : listFolder(source));
      for (const name of new Set([...listFolder(copy), ...names])) {
        visit(`${part}/${name}`, names.has(name) ? `${source}/${name}` : undefined, holdsPackages(name));
      }
      if (!rules.keepsTime(copy)) fs.utimesSync(copy, LONG_AGO, LONG_AGO);
    } else if (source === undefined) {
      removeTree(copy);
    } else if (intact[part]?.[0] === source && lstat(copy)) {
      state[part] = intact[part];
    } else {
      const original = signature(source);
      copyTree(source, copy, rules);
      state[part] = [source, original, signature(copy)];
    }
  };
  for (const [part, source] of sources) visit(part, source, true);
  return state;
}

/** The parts in which `mirror` would copy these paths from `root`. */
export function partsOf(root: string, paths: string[]): string[] {
  const split = (part: string, splits: boolean): string[] =>
    splits && lstat(path.join(root, part))?.isDirectory()
      ? listFolder(path.join(root, part)).flatMap((name) => split(`${part}/${name}`, holdsPackages(name)))
      : [part];
  return paths.flatMap((part) => split(part, true));
}

function holdsPackages(name: string): boolean {
  return /^(@.*|\.pnpm|lib(64)?|(python|pypy)[\d.]+t?|site-packages)$/.test(name);
}

/**
 * A hash that changes whenever anything under `target` does, because no program can set a file's ctime back. Python's
 * bytecode is ignored: every run may add to it, and Python itself notices a changed source.
 */
export function signature(target: string): string {
  const hash = createHash("sha1");
  const numbers: number[] = [];
  const pending = [target];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const stat = lstat(next);
    if (stat?.isDirectory()) {
      const names = listFolder(next).filter((name) => name !== "__pycache__");
      numbers.push(stat.ino, stat.mode);
      hash.update(`${names.join("/")}\0`);
      for (const name of names) pending.push(`${next}/${name}`);
    } else if (stat) {
      numbers.push(stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs);
    }
  }
  return hash.update(new Float64Array(numbers)).digest("base64");
}
