import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { lstat } from "../../system/files.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { PLAIN_INDEX } from "./index-file.js";
import { ignoredAmong } from "./path-status.js";

/**
 * Those of `files` that are links in the place of an ignored folder. Git itself does not apply a rule such as `.venv/`
 * to a link.
 */
export async function linksForIgnoredFolders(
  session: GitSession,
  checkout: Checkout,
  files: string[],
): Promise<Set<string>> {
  const links = files.filter((file) => {
    const link = path.join(checkout.root, file);
    // With the slash, only a link to a folder exists.
    return lstat(link)?.isSymbolicLink() && (fs.existsSync(`${link}/`) || !fs.existsSync(link));
  });
  if (links.length === 0) return new Set();
  // Git is asked in a scratch folder that has the same rules, and a folder for each link.
  const root = session.scratch();
  for (const link of links) fs.mkdirSync(path.join(root, link), { recursive: true });
  for (const folder of ["", ...unique(links.flatMap(ancestorsOf))]) {
    const rules = joinPath(folder, ".gitignore");
    if (lstat(path.join(checkout.root, rules))?.isFile())
      fs.copyFileSync(path.join(checkout.root, rules), path.join(root, rules));
  }
  const git = checkout.git.with({ cwd: root, workTree: root }).withSettings(...PLAIN_INDEX);
  return ignoredAmong({ ...checkout, root, git }, links);
}
