import fs from "node:fs";
import path from "node:path";
import { MODE } from "../model/entry.js";
import { ancestorsOf } from "../base/paths.js";
import { lstat, removeTree } from "../system/files.js";
import type { ObjectReader } from "../git/objects/reader.js";
import { parseTree, treeKey, type Tree } from "../git/objects/commit-files.js";

/**
 * A folder as a sweep left it: its tree's id, its inode and change time if it held only tracked files, and its
 * subfolders.
 */
export type Swept = [tree: string, stamp: string | null, folders: [name: string, swept: Swept][]];

interface Sweeping {
  reader: ObjectReader;
  root: string;
  tree: string;
  spared: string[];
  /** The result of the last sweep. */
  last: Swept | undefined;
}

/**
 * Removes everything that `tree` does not have, except the `spared` paths and the content of submodules. `git clean` is
 * not enough: it leaves pipes, a `.git` inside a tracked folder, and folders that a check made read-only. A folder is
 * not read again while its tree and its change time are the same, since no program can set that time back.
 */
export function sweep({ reader, root, tree, spared, last }: Sweeping): Promise<Swept> {
  // File names need not be UTF-8, so their bytes are handled as Latin-1 throughout.
  const isSpared = new Set(spared.map(treeKey));
  const leadsToSpared = new Set(spared.map(treeKey).flatMap(ancestorsOf));
  const top = `${treeKey(root)}/`;
  const absolute = (file: string): Buffer => Buffer.from(top + file, "latin1");
  const usual = fs.lstatSync(path.dirname(root)).mode & 0o7777;
  // Read the file system's own clock. A folder's time from the present tick cannot be trusted, because another change
  // within that tick would leave it the same.
  fs.chmodSync(root, usual);
  const now = fs.lstatSync(root).ctimeMs;

  const visit = async (folder: string, id: string, before: Swept | undefined): Promise<Swept> => {
    const stat = lstat(absolute(folder));
    if (!stat) return [id, null, []];
    let stamp = stat.ctimeMs < now ? `${stat.ino} ${stat.ctimeMs}` : null;
    if ((stat.mode & 0o7777) !== usual) fs.chmodSync(absolute(folder), usual);
    const known = new Map(before?.[2]);
    const inner: [name: string, id: string][] = [];
    if (stamp !== null && before?.[0] === id && before[1] === stamp) {
      for (const [name, [innerId]] of known) inner.push([name, innerId]);
    } else {
      const items: Tree = id === "" ? new Map() : parseTree(await reader.read(id), id.length / 2);
      for (const item of fs.readdirSync(absolute(folder), { encoding: "latin1", withFileTypes: true })) {
        const file = folder + item.name;
        const wanted = items.get(item.name) ?? (leadsToSpared.has(file) ? { mode: MODE.tree, id: "" } : undefined);
        const wantsFolder = wanted?.mode === MODE.tree || wanted?.mode === MODE.submodule;
        const stays = wanted === undefined ? isSpared.has(file) : wantsFolder === item.isDirectory();
        if (!stays) removeTree(absolute(file));
        else if (wanted?.mode === MODE.tree) inner.push([item.name, wanted.id]);
        if (!stays || !items.has(item.name)) stamp = null;
      }
    }
    const visits = inner.map(async ([name, innerId]): Promise<[string, Swept]> => {
      return [name, await visit(`${folder}${name}/`, innerId, known.get(name))];
    });
    // After a failure the caller empties the workspace, so every visit must have ended by then.
    await Promise.allSettled(visits);
    return [id, stamp, await Promise.all(visits)];
  };
  return visit("", tree, last);
}
