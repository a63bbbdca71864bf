import fs from "node:fs";
import path from "node:path";
import { bestEffort, lstat, sha256 } from "../system/plain-files.js";
import { runAndWait } from "../system/run-and-wait.js";
import { parseStatus, STATUS_ARGUMENTS, type CheckoutStatus } from "./checkout/porcelain-status.js";
import { gitEnvironment } from "./exec/environment.js";

/** Well within the shortest time that a client gives a hook. */
const TIME_LIMIT_MS = 20_000;
const LARGEST_HASHED = 1 << 20;

/** Runs git in a checkout, for a hook. Returns `undefined` if it fails. */
export function askGit(
  root: string,
  env: NodeJS.ProcessEnv,
  args: string[],
  { input, variables }: { input?: string; variables?: NodeJS.ProcessEnv } = {},
): string | undefined {
  return runAndWait("git", args, {
    cwd: root,
    env: { ...gitEnvironment(env), ...variables },
    timeout: TIME_LIMIT_MS,
    input,
  });
}

/** It takes one git process, locks nothing and writes nothing. Returns `undefined` if git cannot tell. */
export function checkoutStatus(root: string, env: NodeJS.ProcessEnv): CheckoutStatus | undefined {
  const output = askGit(root, env, STATUS_ARGUMENTS);
  return output === undefined ? undefined : parseStatus(output);
}

/** A checkout's uncommitted files, each with a text that changes when the file does. */
export function versionsOf(root: string, { paths }: CheckoutStatus): Map<string, string> {
  const files = paths.map((one) => one.path).filter((file) => !file.endsWith("/"));
  return new Map(files.map((file) => [file, versionOf(path.join(root, file))]));
}

export function uncommittedFiles(root: string, env: NodeJS.ProcessEnv): Map<string, string> | undefined {
  const status = checkoutStatus(root, env);
  return status && versionsOf(root, status);
}

/**
 * A text that changes when the file does. A small file is hashed, because `git stash` and formatters rewrite files with
 * the same content.
 */
export function versionOf(file: string): string {
  const stat = bestEffort(() => lstat(file));
  if (!stat) return "none";
  const hash = stat.isFile() && stat.size <= LARGEST_HASHED && bestEffort(() => sha256(fs.readFileSync(file)));
  return `${stat.mode} ${hash || `${stat.size} ${stat.mtimeMs}`}`;
}
