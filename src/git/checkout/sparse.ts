import path from "node:path";
import { MODE } from "../../model/entry.js";
import { lstat } from "../../system/files.js";
import { PLAIN_INDEX, readIndex, updateIndex } from "./index-file.js";
import { blobHasher } from "../objects/object-store.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";

/** Those of `paths` that the checkout's sparse patterns leave out. */
export async function outsideSparseCheckout(
  session: GitSession,
  checkout: Checkout,
  paths: string[],
): Promise<Set<string>> {
  if (paths.length === 0 || !lstat(path.join(checkout.gitDir, "info/sparse-checkout"))) return new Set();
  const { objectFormat } = session.repository;
  const entry = { mode: MODE.file, id: blobHasher(objectFormat, 0).digest("hex") };
  const git = checkout.git.with({ index: path.join(session.scratch(), "index"), settings: PLAIN_INDEX });
  await updateIndex(
    git,
    objectFormat,
    paths.map((file) => ({ path: file, entry })),
  );
  // `sparse-checkout check-rules` needs git 2.41. But `git rm` leaves exactly the entries outside the patterns, also in
  // older versions.
  const sparse = git.with({ settings: PLAIN_INDEX.filter((setting) => !setting.startsWith("core.sparseCheckout=")) });
  await sparse.lookup(["rm", "--cached", "-rfq", "--ignore-unmatch", "."]);
  return new Set((await readIndex(git)).keys());
}
