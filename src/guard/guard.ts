import { createHash } from "node:crypto";
import path from "node:path";
import { findCheckout, type FoundCheckout } from "../git/find-checkout.js";
import { messageOf, MfcError } from "../model/errors/errors.js";
import { staleFile } from "../model/stale-file.js";
import type { StaleFile } from "../model/stale.js";
import { Sightings } from "../store/read-records.js";
import { forEachChunk, ifPresent, lstat, realPath } from "../system/plain-files.js";
import type { ToolUse } from "./event.js";
import { logDenial } from "./log-denial.js";

interface Target {
  real: string;
  /** The real path, then the agent's spelling, which still finds the record after a link is re-pointed or removed. */
  names: string[];
  checkout: FoundCheckout;
  sightings: Sightings;
}

/** Notes what the agent now knows the file to hold. */
export function recordSight(use: ToolUse): void {
  const target = locate(use);
  if (!target || isSpecial(target.real)) return;
  target.sightings.save(target.names, hashOf(target.real));
}

/** Gives the conflict, once it is in the ledger, if the file is not as the agent last saw it. */
export function checkWrite(use: ToolUse): StaleFile | undefined {
  const target = locate(use);
  const seen = target?.sightings.find(target.names);
  if (!target || !seen) return undefined;
  const actual = hashOf(target.real);
  if (actual === seen.hash) return undefined;
  const stale = staleFile(use.file, seen.hash, actual);
  logDenial(target.checkout, use, stale);
  // A missing file cannot be read again, so the denial itself counts as the news.
  if (actual === null) target.sightings.save(target.names, null);
  return stale;
}

/** The file's own repository comes first, so that its record does not depend on where the agent stands. */
function locate({ file, cwd, agent }: ToolUse): Target | undefined {
  const real = realPath(file);
  const checkout = findCheckout(path.dirname(real)) ?? findCheckout(realPath(cwd));
  if (!checkout) return undefined;
  return { real, names: [...new Set([real, file])], checkout, sightings: new Sightings(checkout.stateDir, agent) };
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
