import path from "node:path";
import { membersOf } from "../base/json-object.js";
import { messageOf, MfcError, systemCode } from "../model/errors/errors.js";
import { parseStored, type Schema } from "../model/errors/stored.js";
import { listFolder, lstat, readText, removeIfEmpty, removeTree, replaceFile, sha256 } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";

const FORMAT = 1;
const KEEP_DAYS = 7;
const DAY_MS = 86_400_000;

export interface Agent {
  session: string;
  subagent: string | undefined;
}

/** What an agent last saw of a file. A hash of `null` stands for no file. */
interface ReadRecord {
  hash: string | null;
}

const schema: Schema<ReadRecord> = {
  safeParse(value) {
    const { hash } = membersOf(value);
    const isSound = hash === null || (typeof hash === "string" && /^[0-9a-f]{64}$/.test(hash));
    return isSound ? { success: true, data: { hash } } : { success: false };
  },
};

/** What one agent has read. Each record is a file of its own, replaced in one step, so parallel tool calls need no lock. */
export class ReadRecords {
  private readonly folder: string;

  constructor(
    private readonly stateDir: string,
    agent: Agent,
  ) {
    this.folder = path.join(guardFolder(stateDir), nameFor(JSON.stringify([agent.session, agent.subagent])));
  }

  /** A file may have several names. Returns the record of the first name that has one. */
  find(names: string[]): ReadRecord | undefined {
    for (const file of names.map((name) => this.recordOf(name))) {
      try {
        const text = isOlder(file, KEEP_DAYS) ? undefined : readText(file);
        if (text !== undefined) return parseStored(text, { file, format: FORMAT, schema });
      } catch (cause) {
        const code = cause instanceof MfcError ? cause.code : "IO_ERROR";
        const hint = `Read the file again, which replaces the record. If that fails, remove ${file}.`;
        throw new MfcError(code, `Cannot read the record of ${names[0]}: ${messageOf(cause)}`, { hint, cause });
      }
    }
    return undefined;
  }

  save(names: string[], hash: string | null): void {
    try {
      for (const name of names) this.write(name, `${JSON.stringify({ format: FORMAT, path: name, hash })}\n`);
    } catch (cause) {
      const hint = `Make ${guardFolder(this.stateDir)} a writable folder, then read the file again.`;
      throw new MfcError("IO_ERROR", `Cannot record ${names[0]}: ${messageOf(cause)}`, { hint, cause });
    }
  }

  private write(name: string, content: string): void {
    try {
      replaceFile(this.recordOf(name), content);
    } catch (error) {
      if (systemCode(error) !== "ENOENT") throw error;
      makeSharedFolder(this.folder);
      replaceFile(this.recordOf(name), content);
      this.removeIdleAgents();
    }
    share(this.recordOf(name));
  }

  /** Runs once for each new agent, which keeps the store bounded at no cost to other calls. */
  private removeIdleAgents(): void {
    try {
      for (const folder of entriesOf(guardFolder(this.stateDir)))
        if (isOlder(folder, KEEP_DAYS)) sweep(folder, KEEP_DAYS);
    } catch (error) {
      // The record is saved, and `gc` reports what cannot be removed.
      if (systemCode(error) === undefined) throw error;
    }
  }

  private recordOf(name: string): string {
    return path.join(this.folder, `${nameFor(name)}.json`);
  }
}

/** Removes the records that have expired, or are older than `keepDays`. */
export function sweepReadRecords(stateDir: string, keepDays: number): void {
  for (const folder of entriesOf(guardFolder(stateDir))) sweep(folder, Math.min(keepDays, KEEP_DAYS));
}

/** Removes the files in `folder` that are older than `days`, and the folder too if that empties it. */
export function sweep(folder: string, days: number): void {
  // A new folder that is still empty is about to get its first record.
  const isIdle = isOlder(folder, days);
  const old = entriesOf(folder).filter((file) => isOlder(file, days));
  for (const file of old) removeTree(file);
  if (isIdle || old.length > 0) removeIfEmpty(folder);
}

export function guardFolder(stateDir: string): string {
  return path.join(stateDir, "guard");
}

export function entriesOf(folder: string): string[] {
  return listFolder(folder).map((name) => path.join(folder, name));
}

/** A safe file name for an id or a path. These come from outside, and may contain anything. */
export function nameFor(key: string): string {
  return sha256(key).slice(0, 32);
}

function isOlder(file: string, days: number): boolean {
  return Date.now() - (lstat(file)?.mtimeMs ?? Infinity) >= days * DAY_MS;
}
