import { promisify } from "node:util";
import type { NativeApi } from "nodegit";
import pLimit from "p-limit";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import type { ObjectWriter } from "./writer.js";

/** Throws if libgit2 cannot open the repository. */
export async function openNodegitWriter(nodegit: NativeApi, commonDir: string): Promise<ObjectWriter> {
  const { Blob, Oid, Repository, Tree, Treebuilder } = nodegit;
  const repository = await promisify(Repository.openBare)(commonDir);
  const createBlob = promisify(Blob.createFromBuffer);
  return {
    name: "nodegit",

    writeBlobs: (contents) =>
      pLimit(4).map(contents, (content) =>
        explained(async () => (await createBlob(repository, content, content.length)).tostrS()),
      ),

    writeTree: (base, changes) =>
      explained(async () => {
        const source = base.id === null ? null : await promisify(Tree.lookup)(repository, Oid.fromString(base.id));
        const builder = await promisify(Treebuilder.create)(repository, source);
        for (const [name, item] of changes) {
          if (item === null) builder.remove(name);
          else builder.insert(name, Oid.fromString(item.id), Number.parseInt(item.mode, 8));
        }
        return (await promisify(builder.write).call(builder)).tostrS();
      }),

    close: () => Promise.resolve(),
  };
}

async function explained(write: () => Promise<string>): Promise<string> {
  try {
    return await write();
  } catch (error) {
    const hint = "Check that .git/objects is writable and that the disk is not full, then try again.";
    throw new MfcError("IO_ERROR", `Could not write to the repository: ${messageOf(error)}`, { hint, cause: error });
  }
}
