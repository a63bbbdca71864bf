import fs from "node:fs";
import path from "node:path";
import ignore, { type Ignore } from "ignore";
import { joinPath } from "../base/paths.js";
import { lstat, tolerate } from "./files.js";

/** The rules of one ignore file, which apply below `folder`. */
interface Rules {
  folder: string;
  patterns: Ignore;
}

const UNREADABLE = ["ENOENT", "ENOTDIR", "EISDIR", "EACCES", "EPERM", "ELOOP"];
const NEVER_LISTED = new Set([".git", "node_modules"]);

export function bytesIfReadable(file: string): Buffer | undefined {
  return tolerate(UNREADABLE, () => fs.readFileSync(file));
}

export function readIfReadable(file: string): string | undefined {
  return bytesIfReadable(file)?.toString();
}

/**
 * Lists the regular files below `root` that are not ignored, without running git. Links and nested repositories are
 * left out.
 */
export function listProjectFiles(root: string): string[] {
  const files: string[] = [];
  const rulesIn = (folder: string, name: string): Rules[] => {
    const text = readIfReadable(path.join(root, folder, name));
    return text === undefined
      ? []
      : [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }];
  };
  const visit = (folder: string, outer: Rules[]): void => {
    const entries = tolerate(UNREADABLE, () => fs.readdirSync(path.join(root, folder), { withFileTypes: true })) ?? [];
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (folder !== "" && has(".git")) return;
    const rules = has(".gitignore") ? [...outer, ...rulesIn(folder, ".gitignore")] : outer;
    for (const entry of entries) {
      const file = joinPath(folder, entry.name);
      if (NEVER_LISTED.has(entry.name) || isIgnored(entry.isDirectory() ? `${file}/` : file, rules)) continue;
      if (entry.isDirectory()) visit(file, rules);
      else if (entry.isFile()) files.push(file);
    }
  };
  visit("", lstat(path.join(root, ".git")) ? rulesIn("", ".git/info/exclude") : []);
  return files;
}

/** The innermost file with a matching rule decides. */
function isIgnored(file: string, rules: Rules[]): boolean {
  const verdicts = rules.map(({ folder, patterns }) =>
    patterns.test(file.slice(folder === "" ? 0 : folder.length + 1)),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
