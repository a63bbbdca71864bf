import path from "node:path";
import { indexVersion, readIndex, type IndexEntry } from "./index-file.js";
import type { Checkout } from "../repository.js";

/** Reads checkouts' indexes. It caches the last answer for as long as that index does not change. */
export class IndexReader {
  private last: { question: string; entries: Map<string, IndexEntry> } | undefined;

  async read({ git, gitDir }: Checkout, paths: string[]): Promise<Map<string, IndexEntry>> {
    const file = path.join(gitDir, "index");
    const version = paths.length === 0 ? undefined : indexVersion(file);
    const question = [file, version, ...paths].join("\0");
    if (this.last?.question === question) return this.last.entries;
    const entries = await readIndex(git, paths);
    if (version !== undefined && version === indexVersion(file)) this.last = { question, entries };
    return entries;
  }
}
