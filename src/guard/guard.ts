import { createHash } from "node:crypto";
import path from "node:path";
import { findCheckout, type FoundCheckout } from "../git/find-checkout.js";
import { messageOf, MfcError } from "../model/errors/errors.js";
import { staleFile } from "../model/stale-file.js";
import type { StaleFile } from "../model/stale.js";
import { ReadRecords } from "../store/read-records.js";
import { forEachChunk, ifPresent, lstat, realPath } from "../system/plain-files.js";
import type { ToolUse } from "./event.js";
import { logDenial } from "./log-denial.js";

interface GuardedFile {
  real: string;
  /** The real path, then the path that the agent used. The second still finds the record if a symlink is changed or deleted. */
  names: string[];
  checkout: FoundCheckout;
  reads: ReadRecords;
}

/** Records the hash of a file that the agent has just read or written. */
export function recordRead(use: ToolUse): void {
  const target = recordsFor(use);
  if (!target || isSpecial(target.real)) return;
  target.reads.save(target.names, hashOf(target.real));
}

/** If the file has changed since the agent last saw it, logs the conflict in the ledger and returns it. */
export function checkWrite(use: ToolUse): StaleFile | undefined {
  const target = recordsFor(use);
  const seen = target?.reads.find(target.names);
  if (!target || !seen) return undefined;
  const actual = hashOf(target.real);
  if (actual === seen.hash) return undefined;
  const stale = staleFile(use.file, seen.hash, actual);
  logDenial(target.checkout, use, stale);
  // A deleted file cannot be read again. This denial tells the agent that it is gone, so the next write may pass.
  if (actual === null) target.reads.save(target.names, null);
  return stale;
}

/** Prefers the repository that holds the file, so that the record does not depend on the agent's current folder. */
function recordsFor({ file, cwd, agent }: ToolUse): GuardedFile | undefined {
  const real = realPath(file);
  const checkout = findCheckout(path.dirname(real)) ?? findCheckout(realPath(cwd));
  if (!checkout) return undefined;
  return { real, names: [...new Set([real, file])], checkout, reads: new ReadRecords(checkout.stateDir, agent) };
}

function isSpecial(file: string): boolean {
  return lstat(file)?.isFile() === false;
}

/** `null` if there is no file. */
function hashOf(file: string): string | null {
  try {
    if (isSpecial(file)) throw new Error("it is not a regular file");
    const hash = createHash("sha256");
    return ifPresent(() => (forEachChunk(file, (chunk) => hash.update(chunk)), hash.digest("hex"))) ?? null;
  } catch (cause) {
    const hint = "Make it a readable file, then read it again.";
    throw new MfcError("FILE_UNREADABLE", `Cannot read ${file}: ${messageOf(cause)}`, { hint, cause });
  }
}
