// Build output that stays in a warm worktree. Git gives each file that it rewrites a new time, so a build tool notices.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { joinPath, splitPath } from "../../base/paths.js";
import { ifReadable, listIfReadable, LONG_AGO, lstatIfReadable } from "../../system/copy-tree.js";

/** Cargo knows which sources its output came from, so that output is kept unasked. Maven's, of the same name, is not. */
export function safeOutput(root: string, manifests: string[]): string[] {
  return manifests
    .map(splitPath)
    .filter(([folder, name]) => name === "Cargo.toml" && !fs.existsSync(path.join(root, folder, "pom.xml")))
    .map(([folder]) => joinPath(folder, "target"));
}

/** Makes what was written under `paths` from the time `since` look older than every source, so that it is built again. */
export function outdate(root: string, paths: string[], since = 0): void {
  const pending = paths.map((file) => path.join(root, file));
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const [file, stat] = [next, lstatIfReadable(next)];
    if (stat && stat.ctimeMs >= since) ifReadable(() => fs.lutimesSync(file, LONG_AGO, LONG_AGO));
    if (stat?.isDirectory()) for (const name of listIfReadable(file)) pending.push(`${file}/${name}`);
  }
}

/** The make of macOS compares whole seconds, and would miss a source that is written in its output's second. */
export async function outlastSecond(lastWrite: number): Promise<void> {
  const left = 1000 - (lastWrite % 1000) - (Date.now() - lastWrite);
  if (process.platform === "darwin" && left > 0 && left <= 1000) await sleep(left + 10);
}
