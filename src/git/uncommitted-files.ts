import fs from "node:fs";
import path from "node:path";
import { bestEffort, lstat, sha256 } from "../system/plain-files.js";
import { runAndWait } from "../system/run-and-wait.js";
import { gitEnvironment } from "./exec/environment.js";

const STATUS = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
/** Well within the shortest time that a client gives a hook. */
const TIME_LIMIT_MS = 20_000;
const LARGEST_HASHED = 1 << 20;

/**
 * A checkout's uncommitted files, each with a text that changes when the file does. It takes one git process, locks
 * nothing and writes nothing. Gives `undefined` if git cannot tell.
 */
export function uncommittedFiles(root: string, env: NodeJS.ProcessEnv): Map<string, string> | undefined {
  const output = runAndWait("git", STATUS, { cwd: root, env: gitEnvironment(env), timeout: TIME_LIMIT_MS });
  if (output === undefined) return undefined;
  // Another repository or worktree inside this one is listed as a folder.
  const entries = output.split("\0").filter((entry) => entry !== "" && !entry.endsWith("/"));
  return new Map(entries.map((entry) => [entry.slice(3), versionOf(path.join(root, entry.slice(3)))]));
}

/** By content where that is cheap, since `git stash` and formatters write files again as they were. */
function versionOf(file: string): string {
  const stat = bestEffort(() => lstat(file));
  if (!stat) return "none";
  const hash = stat.isFile() && stat.size <= LARGEST_HASHED && bestEffort(() => sha256(fs.readFileSync(file)));
  return `${stat.mode} ${hash || `${stat.size} ${stat.mtimeMs}`}`;
}
