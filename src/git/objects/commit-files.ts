import { getOrCreate } from "../../base/collections.js";
import { MODE, toMode, type Entry } from "../../model/entry.js";
import { foldCase, joinPath, splitPath } from "../../base/paths.js";
import type { ObjectReader } from "./reader.js";

export interface TreeItem {
  mode: string;
  id: string;
}

/** A tree's items. Keys are the names' bytes as Latin-1, so that names that are not UTF-8 survive a rewrite. */
export type Tree = Map<string, TreeItem>;

export function treeKey(name: string): string {
  return Buffer.from(name).toString("latin1");
}

export function nameOfKey(key: string): string {
  return Buffer.from(key, "latin1").toString();
}

export function parseTree(bytes: Buffer, idLength: number): Tree {
  const tree: Tree = new Map();
  for (let at = 0; at < bytes.length;) {
    const space = bytes.indexOf(32, at);
    const end = bytes.indexOf(0, space);
    const mode = bytes.toString("latin1", at, space).replace(/^0/, "");
    at = end + 1 + idLength;
    tree.set(bytes.toString("latin1", space + 1, end), { mode, id: bytes.toString("hex", end + 1, at) });
  }
  return tree;
}

/** The files of one commit, read a folder at a time as they are asked for. */
export class CommitFiles {
  private readonly folders = new Map<string, Promise<Tree>>();
  private byName: Promise<Map<string, string[]>> | undefined;
  private rootId: Promise<string | null> | undefined;

  constructor(
    private readonly reader: ObjectReader,
    /** `null` for the empty state before the first commit. */
    readonly commit: string | null,
  ) {}

  /** For a tree that no commit may have yet. */
  static ofTree(reader: ObjectReader, tree: string): CommitFiles {
    const files = new CommitFiles(reader, null);
    files.rootId = Promise.resolve(tree);
    return files;
  }

  /** The file, link or submodule at `path`; `null` for a folder or for nothing. */
  async entry(path: string): Promise<Entry | null> {
    const item = await this.item(path);
    return item && item.mode !== MODE.tree ? { mode: toMode(item.mode), id: item.id } : null;
  }

  async exists(path: string): Promise<boolean> {
    return (await this.item(path)) !== undefined;
  }

  /** The id of the folder at `path`, if there is one. */
  async treeId(path: string): Promise<string | null> {
    if (path === "") return (this.rootId ??= this.readRootId());
    const item = await this.item(path);
    return item?.mode === MODE.tree ? item.id : null;
  }

  /** The items of the folder at `path`; none if there is no such folder. */
  tree(path: string): Promise<Tree> {
    return getOrCreate(this.folders, path, async (): Promise<Tree> => {
      const id = await this.treeId(path);
      return id === null ? new Map() : parseTree(await this.reader.read(id), id.length / 2);
    });
  }

  /** Every path below `folder` that is not itself a folder. */
  async filesUnder(folder: string): Promise<string[]> {
    const lists = [...(await this.tree(folder))].map(async ([key, item]) => {
      const path = joinPath(folder, nameOfKey(key));
      return item.mode === MODE.tree ? this.filesUnder(path) : [path];
    });
    return (await Promise.all(lists)).flat();
  }

  /** The files anywhere in the commit that have this name, in any case. */
  async filesNamed(name: string): Promise<string[]> {
    this.byName ??= this.filesUnder("").then((files) => {
      const byName = new Map<string, string[]>();
      for (const file of files) getOrCreate(byName, foldCase(splitPath(file)[1]), () => []).push(file);
      return byName;
    });
    return (await this.byName).get(foldCase(name)) ?? [];
  }

  private async item(path: string): Promise<TreeItem | undefined> {
    const [folder, name] = splitPath(path);
    return (await this.tree(folder)).get(treeKey(name));
  }

  private async readRootId(): Promise<string | null> {
    if (this.commit === null) return null;
    const commit = await this.reader.read(this.commit);
    return commit.toString("latin1", "tree ".length, commit.indexOf("\n"));
  }
}
