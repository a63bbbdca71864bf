import { getOrCreate } from "../../base/collections.js";
import { MODE, type Entry } from "../../model/entry.js";
import { joinPath } from "../../base/paths.js";
import { treeKey, type CommitFiles, type TreeItem } from "./commit-files.js";
import type { ObjectWriter } from "./writer.js";

type Change = [path: string, entry: Entry | null];

/** Writes `base` with the changes made. Only touched folders are rebuilt, and emptied ones are dropped. */
export async function buildTree(writer: ObjectWriter, base: CommitFiles, changes: Iterable<Change>): Promise<string> {
  const root = await buildFolder(writer, base, "", [...changes]);
  return root ?? writer.writeTree({ id: null, items: new Map() }, new Map());
}

async function buildFolder(
  writer: ObjectWriter,
  base: CommitFiles,
  folder: string,
  changes: Change[],
): Promise<string | null> {
  const [id, items] = await Promise.all([base.treeId(folder), base.tree(folder)]);
  const direct = new Map<string, TreeItem | null>();
  const nested = new Map<string, Change[]>();
  for (const [path, entry] of changes) {
    const slash = path.indexOf("/");
    if (slash === -1) direct.set(path, entry);
    else getOrCreate(nested, path.slice(0, slash), () => []).push([path.slice(slash + 1), entry]);
  }
  await Promise.all(
    [...nested].map(async ([name, inner]) => {
      const subtree = await buildFolder(writer, base, joinPath(folder, name), inner);
      if (subtree !== null) direct.set(name, { mode: MODE.tree, id: subtree });
      // A file may take the place of a folder that was emptied.
      else if (!direct.has(name)) direct.set(name, null);
    }),
  );

  let size = items.size;
  for (const [name, item] of direct) {
    const existed = items.has(treeKey(name));
    if (item === null && !existed) direct.delete(name);
    size += Number(item !== null) - Number(existed);
  }
  return size === 0 ? null : writer.writeTree({ id, items }, direct);
}
