import { MODE } from "../../model/entry.js";
import type { Dialogue } from "../../system/dialogue.js";
import { gitFailure, type Git } from "../exec/git.js";
import { treeKey } from "./commit-files.js";
import type { ObjectWriter } from "./writer.js";

const TYPE_OF_MODE: Record<string, string> = { [MODE.tree]: "tree", [MODE.submodule]: "commit" };

export function openPlumbingWriter(git: Git): ObjectWriter {
  let mktree: Dialogue | undefined;
  return {
    name: "git",

    async writeBlobs(contents) {
      if (contents.length === 0) return [];
      const args = ["fast-import", "--quiet"];
      const importer = git.converse(args);
      const answers = contents.map((content) =>
        importer.ask([`blob\nmark :1\ndata ${content.length}\n`, content, "\nget-mark :1\n"], () => importer.line()),
      );
      const [ids, end] = await Promise.all([Promise.all(answers), importer.close()]);
      if (end.status !== 0) throw gitFailure(args, end);
      return ids;
    },

    writeTree(base, changes) {
      const items = new Map(base.items);
      for (const [name, item] of changes) {
        if (item) items.set(treeKey(name), item);
        else items.delete(treeKey(name));
      }
      const lines = [...items].map(([key, { mode, id }]) => `${mode} ${TYPE_OF_MODE[mode] ?? "blob"} ${id}\t${key}\0`);
      // --missing: a partial clone need not have the blobs that stay as they are.
      const dialogue = (mktree ??= git.converse(["mktree", "-z", "--batch", "--missing"]));
      return dialogue.ask([Buffer.from(`${lines.join("")}\0`, "latin1")], () => dialogue.line());
    },

    async close() {
      await mktree?.close().catch(() => {});
    },
  };
}
