// Reads a branch's tip and HEAD from their files, which saves starting git. Any unusual case gives `undefined`, and the
// caller then asks git.
import path from "node:path";
import { forEachChunk, tolerate } from "../../system/files.js";

const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})(?=\n$)/;

function readRef(folder: string, ref: string): string | undefined {
  return tolerate(["ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "EACCES", "ENAMETOOLONG"], () => {
    let text = "";
    // It follows no symbolic link, which is an old form of symbolic ref.
    forEachChunk(path.join(folder, ref), (chunk) => (text += chunk.toString()));
    return text;
  });
}

/** The commit of a branch that has a file of its own: one that is not packed, symbolic, unborn or in a reftable. */
export function looseTip(commonDir: string, ref: string): string | undefined {
  const isBranch = ref.startsWith("refs/heads/") && !ref.includes("..");
  return isBranch ? OBJECT_ID.exec(readRef(commonDir, ref) ?? "")?.[0] : undefined;
}

/** The branch that a git folder's HEAD names, if that is such a branch; `null` if HEAD is detached. */
export function looseHead(commonDir: string, gitDir: string): string | null | undefined {
  const head = readRef(gitDir, "HEAD") ?? "";
  if (OBJECT_ID.test(head)) return null;
  const branch = /^ref: (\S+)\n$/.exec(head)?.[1];
  return branch !== undefined && looseTip(commonDir, branch) !== undefined ? branch : undefined;
}
