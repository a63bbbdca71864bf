// The files that a workspace has outside its top: mfc's own, and a temporary folder for commands.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ancestorsOf, isWithin } from "../base/paths.js";
import { bestEffort, removeTree, writeNew } from "../system/plain-files.js";
import { readIfReadable } from "../system/project-files.js";
import { markOf } from "./folder-mark.js";
import { pathsIn } from "./languages/project-files.js";
import { OWN_FOLDER } from "./location.js";

const TEMPORARY_PREFIX = "mfc-tmp-";

/** Writes a file beside the workspace, and gives its path. */
export function writeOwn({ own }: { own: string }, name: string, text: string): string {
  const file = path.join(own, name);
  removeTree(file);
  writeNew(file, text);
  return file;
}

/** The file that records the slot's temporary folder, so that mfc can remove that folder after a run was killed. */
function temporaryNote(slotFiles: string): string {
  return path.join(slotFiles, ".tmpdir");
}

/** Gives the slot a new temporary folder. That is outside the slot, because a socket in it must have a short path. */
export function makeTemporary(slotFiles: string, env: NodeJS.ProcessEnv): string {
  removeTemporary(slotFiles);
  const parent = [env["TMPDIR"], os.tmpdir()].find((one) => one && fs.existsSync(one)) ?? slotFiles;
  const folder = fs.mkdtempSync(path.resolve(parent, TEMPORARY_PREFIX));
  writeNew(temporaryNote(slotFiles), folder);
  return folder;
}

export function removeTemporary(slotFiles: string): void {
  const folder = readIfReadable(temporaryNote(slotFiles));
  if (folder === undefined) return;
  if (path.basename(folder).startsWith(TEMPORARY_PREFIX)) bestEffort(() => removeTree(folder));
  removeTree(temporaryNote(slotFiles));
}

/** Removes what commands wrote in the folders above `root`, up to and including `home`, which holds the slots. */
export function clearAbove(root: string, home: string, slotFiles: string): void {
  const own = [path.join(root, "..", OWN_FOLDER), markOf(root), temporaryNote(slotFiles)];
  for (const folder of ancestorsOf(root).filter((one) => isWithin(one, home))) {
    for (const file of pathsIn(folder)) {
      const belongsToHome = folder === home && /^(\d+|kept)$/.test(path.basename(file));
      if (!belongsToHome && !isWithin(root, file) && !own.includes(file)) removeTree(file);
    }
  }
}
