import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import { systemCode } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import { removeTree, sha256 } from "../system/files.js";
import { removeOlder, replaceFile } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";

const MOST_BYTES = 256 * 1024 * 1024;
const ABANDONED_MS = 10 * 60_000;

function cacheFolder(stateDir: string): string {
  return path.join(stateDir, "cache");
}

export function dropCaches(stateDir: string): void {
  removeTree(cacheFolder(stateDir));
}

/** Removes the caches in `folder` that were written longer ago than `ms`. */
export function pruneCaches(stateDir: string, folder: string, ms: number): void {
  removeOlder(path.join(cacheFolder(stateDir), folder), ms);
}

/** One value that can always be worked out again. So a file that is damaged, or of another format, counts as absent. */
export class Cache<Value> {
  private readonly file: string;

  constructor(
    stateDir: string,
    name: string,
    private readonly format: number,
  ) {
    this.file = path.join(cacheFolder(stateDir), name);
  }

  read(): Value | undefined {
    try {
      const bytes = fs.readFileSync(this.file);
      const body = bytes.subarray(bytes.indexOf("\n") + 1);
      const isSound = bytes.toString("utf8", 0, bytes.length - body.length) === this.header(body);
      return isSound ? (v8.deserialize(body) as Value) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Replaces the file in one step, so parallel processes need no lock. A full or read-only disk is no error. */
  write(value: Value): void {
    const body = v8.serialize(value);
    if (body.length > MOST_BYTES) return;
    const partial = `${this.file}.${randomUUID()}.new`;
    try {
      // Remove what killed writers have left.
      removeOlder(path.dirname(this.file), ABANDONED_MS, ".new");
      makeSharedFolder(path.dirname(this.file));
      replaceFile(this.file, Buffer.concat([Buffer.from(this.header(body)), body]), { partial, beforeRename: share });
    } catch (error) {
      if (systemCode(error) === undefined) throw error;
    }
  }

  private header(body: Buffer): string {
    return `${JSON.stringify({ format: this.format, version: VERSION, sha256: sha256(body) })}\n`;
  }

  remove(): void {
    removeTree(this.file);
  }
}
