import fs from "node:fs";
import path from "node:path";
import { Low, type Adapter } from "lowdb";
import type * as z from "zod";
import { listSome } from "../base/collections.js";
import { MfcError } from "../model/errors/errors.js";
import { parseStored } from "../model/errors/stored.js";
import { listFolder, readText, tolerate, writeDurably } from "../system/files.js";
import { makeSharedFolder } from "../system/shared-files.js";
import { isIdLike, newestFirst } from "./ids.js";

const NOUNS = {
  plan: { unknown: "UNKNOWN_PLAN", ambiguous: "AMBIGUOUS_PLAN_ID", lister: "git mfc log" },
  build: { unknown: "UNKNOWN_BUILD", ambiguous: "AMBIGUOUS_BUILD_ID", lister: "git mfc build list" },
} as const;

const START_BYTES = 2048;
/** Finds a record's top-level status, if only plain values come before it. */
const LEADING_STATUS = /^\{(?:"\w+":(?:"(?:[^"\\]|\\.)*"|\w+),)*"status":"(\w+)"/;

interface RecordKind<Data> {
  /** The folder under `.git/mfc`. */
  folder: string;
  format: number;
  schema: z.ZodType<Data>;
  noun: keyof typeof NOUNS;
}

/** lowdb's own file adapter neither syncs nor validates. */
class DurableJsonFile<Data> implements Adapter<Data | false> {
  constructor(
    private readonly file: string,
    private readonly kind: RecordKind<Data>,
  ) {}

  async read(): Promise<Data | null> {
    const text = readText(this.file);
    return text === undefined ? null : parseStored(text, { file: this.file, ...this.kind });
  }

  write(data: Data | false): Promise<void> {
    return writeDurably(this.file, `${JSON.stringify({ format: this.kind.format, ...data })}\n`);
  }
}

/** Moves something unreadable out of the way, and gives its new path. */
export function setAside(stateDir: string, damaged: string): string {
  const aside = path.join(stateDir, "damaged", `${Date.now()}-${path.basename(damaged)}`);
  makeSharedFolder(path.dirname(aside));
  fs.renameSync(damaged, aside);
  return aside;
}

/**
 * One lowdb database for each record, so that the cost of a write does not grow with the log, and so that
 * processes never share a file. Only the process that has claimed an id writes its record.
 */
export class RecordStore<Data extends object> {
  protected readonly folder: string;

  constructor(
    private readonly stateDir: string,
    private readonly kind: RecordKind<Data>,
    private readonly warn: (message: string) => void,
  ) {
    this.folder = path.join(stateDir, kind.folder);
  }

  /** Newest first: all of them, or those older than `before`. */
  *ids(before?: string): Generator<string> {
    for (const name of listFolder(this.folder).sort(newestFirst)) {
      const id = name.slice(0, -".json".length);
      if (name.endsWith(".json") && isIdLike(id) && (before === undefined || newestFirst(before, id) < 0)) yield id;
    }
  }

  /** The records that have one of `statuses`, newest first. Of the others, which may be large, only the start is read. */
  async withStatus(statuses: string[]): Promise<Data[]> {
    const found: Data[] = [];
    const start = Buffer.alloc(START_BYTES);
    for (const id of this.ids()) {
      const fd = tolerate(["ENOENT", "EACCES"], () => fs.openSync(this.file(id), "r"));
      if (fd === undefined) continue;
      const length = tolerate(["EISDIR"], () => fs.readSync(fd, start)) ?? 0;
      fs.closeSync(fd);
      const status = LEADING_STATUS.exec(start.toString("latin1", 0, length))?.[1];
      const record = status === undefined || statuses.includes(status) ? await this.loadIfSound(id) : undefined;
      if (record && "status" in record && statuses.includes(String(record.status))) found.push(record);
    }
    return found;
  }

  async save(id: string, data: Data): Promise<void> {
    const database = this.open(id);
    database.data = data;
    await database.write();
  }

  /** A damaged record is set aside, and the error says where. */
  async load(id: string): Promise<Data | undefined> {
    const database = this.open(id);
    try {
      await database.read();
    } catch (error) {
      if (!(error instanceof MfcError) || error.code !== "DAMAGED_RECORD") throw error;
      const aside = tolerate(["ENOENT", "EACCES", "EROFS", "ENOSPC"], () => setAside(this.stateDir, this.file(id)));
      const message = `The record of ${id} is damaged${aside === undefined ? "" : `, and was moved to ${aside}`}.`;
      throw new MfcError(error.code, message, { hint: "Its commit, if it made one, is safe in git.", cause: error });
    }
    return database.data || undefined;
  }

  /** The record whose id is, or uniquely begins with, `prefix`. */
  async find(prefix: string): Promise<Data> {
    const { noun } = this.kind;
    const { unknown, ambiguous, lister } = NOUNS[noun];
    const exact = isIdLike(prefix) ? await this.load(prefix) : undefined;
    if (exact) return exact;
    const [id, ...others] = isIdLike(prefix) ? [...this.ids()].filter((known) => known.startsWith(prefix)) : [];
    if (id !== undefined && others.length > 0) {
      const message = `Several ${noun}s begin with ${prefix}: ${listSome([id, ...others])}.`;
      throw new MfcError(ambiguous, message, { hint: "Give more of the id." });
    }
    const record = id === undefined ? undefined : await this.load(id);
    if (record) return record;
    throw new MfcError(unknown, `There is no ${noun} ${prefix}.`, { hint: `\`${lister}\` lists the ${noun}s.` });
  }

  /** Like `load`, but one record that cannot be read is only a warning. */
  async loadIfSound(id: string): Promise<Data | undefined> {
    try {
      return await this.load(id);
    } catch (error) {
      if (!(error instanceof MfcError)) throw error;
      this.warn(error.message);
      return undefined;
    }
  }

  remove(id: string): void {
    fs.rmSync(this.file(id), { force: true });
  }

  /** Removes what a killed `save` left. */
  removePartial(id: string): void {
    fs.rmSync(`${this.file(id)}.partial`, { force: true });
  }

  private file(id: string): string {
    return path.join(this.folder, `${id}.json`);
  }

  private open(id: string): Low<Data | false> {
    return new Low<Data | false>(new DurableJsonFile(this.file(id), this.kind), false);
  }
}
