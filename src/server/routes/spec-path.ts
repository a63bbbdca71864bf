import fs from "node:fs";
import path from "node:path";
import { MfcError } from "../../index.js";
import { foldCase } from "../../base/paths.js";
import { realPath, tolerate } from "../../system/plain-files.js";

/** The real path of a task list, which must be an ordinary file of the checkout once every link is followed. */
export function confineSpecPath(root: string, given: string): string {
  const file = tolerate(["ELOOP", "EACCES", "ENAMETOOLONG"], () => realPath(path.resolve(root, given)));
  const parts = file === undefined ? [".."] : path.relative(realPath(root), file).split(path.sep);
  const hint = "Give the path of a task list, from the repository's root.";
  const shown = JSON.stringify(given.slice(0, 200));
  if (file === undefined || parts.some((part) => part === ".." || foldCase(part) === ".git"))
    throw new MfcError("INVALID_PATH", `The task list ${shown} is not inside the checkout.`, { hint });
  if (tolerate(["ENOENT", "ENOTDIR"], () => fs.statSync(file))?.isFile()) return file;
  throw new MfcError("INPUT_UNREADABLE", `There is no file ${shown}.`, { hint });
}
