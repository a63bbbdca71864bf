// Git can give a new worktree the same git folder as one that is gone, so mfc tells worktrees apart by an id that it
// keeps in that folder.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { linkOrCopy } from "../system/files.js";
import { ifPresent, replaceFile, tolerate } from "../system/plain-files.js";
import { share } from "../system/shared-files.js";

const ID_FILE = "mfc-id";

/** Returns `undefined` for a worktree that mfc has not given an id yet. */
export function knownWorktreeId(gitDir: string): string | undefined {
  return ifPresent(() => fs.readFileSync(path.join(gitDir, ID_FILE), "utf8"));
}

export function worktreeId(gitDir: string): string {
  const known = knownWorktreeId(gitDir);
  if (known !== undefined) return known;
  const id = randomBytes(8).toString("hex");
  const draft = path.join(gitDir, `${ID_FILE}.${id}`);
  fs.writeFileSync(draft, id);
  share(draft);
  // If two processes do this at once, the first one's id wins.
  tolerate(["EEXIST"], () => linkOrCopy(draft, path.join(gitDir, ID_FILE)));
  fs.rmSync(draft);
  return worktreeId(gitDir);
}

/** For a worktree that is made again, and goes on with the snapshots and the history that it had. */
export function adoptWorktreeId(gitDir: string, id: string): void {
  replaceFile(path.join(gitDir, ID_FILE), id);
  share(path.join(gitDir, ID_FILE));
}
