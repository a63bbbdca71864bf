import fs from "node:fs";
import path from "node:path";
import { MfcError } from "../../model/errors/errors.js";
import { lstat } from "../../system/files.js";
import { PLAIN_INDEX } from "./index-file.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";

/** The tree that committing an index would give. A relative `indexFile` starts at the checkout's top, as for git. */
export function stagedTree(session: GitSession, checkout: Checkout, indexFile?: string): Promise<string> {
  const own = path.join(checkout.gitDir, "index");
  const file = path.resolve(checkout.root, indexFile ?? own);
  // `write-tree` locks and rewrites the index that it reads.
  const copy = path.join(session.scratch(), "index");
  if (lstat(file)) fs.copyFileSync(file, copy);
  else if (file !== own) {
    throw new MfcError("USAGE", `There is no index at ${file}.`, {
      hint: "Name an index of this repository, or none.",
    });
  }
  return checkout.git.with({ index: copy, settings: PLAIN_INDEX }).text(["write-tree"]);
}
