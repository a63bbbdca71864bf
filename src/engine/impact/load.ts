import { NO_FACTS, readFacts, type FileFacts, type KnownFile } from "../../analysis/impact/facts.js";
import { isSkippedPath, syntaxOf } from "../../analysis/impact/file-kinds.js";
import { toPastCommit, type PastCommit } from "../../analysis/impact/past-commits.js";
import { TermCounter } from "../../analysis/impact/words.js";
import type { Git } from "../../git/exec/git.js";
import { readableObjects, readBlobs, readChanges, recentCommits, type TreeFile } from "../../git/objects/bulk-read.js";

/** A cache of what earlier calls worked out. Each write keeps only that call's entries, which limits its size. */
export interface Memory<Entry> {
  read(): Map<string, Entry> | undefined;
  write(entries: Map<string, Entry>): void;
}

const MOST_COMMITS = 3000;
/**
 * A file larger than `FILE_BYTES` is ranked by its path and history alone. So is every file after `TOTAL_BYTES` have
 * been read.
 */
export const FILE_BYTES = 1024 * 1024;
const TOTAL_BYTES = 128 * 1024 * 1024;

/** The commits up to `commit`, newest first. */
export async function loadHistory(git: Git, commit: string, memory: Memory<PastCommit>): Promise<PastCommit[]> {
  const ids = await recentCommits(git, commit, MOST_COMMITS);
  const known = memory.read() ?? new Map<string, PastCommit>();
  const unknown = ids.filter((id) => !known.has(id));
  const read = await readChanges(git, unknown);
  const counter = new TermCounter();
  for (const changes of read) known.set(changes.id, toPastCommit(changes, counter));
  const commits = ids.flatMap((id) => known.get(id) ?? []);
  if (read.length > 0) memory.write(new Map(commits.map((one) => [one.id, one])));
  return commits;
}

export async function loadFacts(
  git: Git,
  commit: string,
  listed: TreeFile[],
  memory: Memory<FileFacts>,
): Promise<KnownFile[]> {
  const files = listed
    .filter(({ path }) => !isSkippedPath(path))
    .map(({ path, id }) => ({ path, id, syntax: syntaxOf(path), key: `${id} ${syntaxOf(path)}` }));
  const known = memory.read();
  const facts = new Map<string, FileFacts>();
  let bytesLeft = TOTAL_BYTES;
  const keep = (key: string, found: FileFacts | undefined): void => {
    if (!found || facts.has(key)) return;
    facts.set(key, found);
    bytesLeft -= found.size;
  };
  for (const { key } of files) keep(key, known?.get(key));

  const unknown = files.filter(({ key }) => !facts.has(key));
  if (unknown.length > 0 && bytesLeft > 0) {
    const readable = await readableObjects(git, commit, FILE_BYTES);
    const wanted = unknown
      .filter(({ id }) => readable.has(id))
      .toSorted((a, b) => Number(a.syntax === "text") - Number(b.syntax === "text"));
    const counter = new TermCounter();
    for await (const [{ key, syntax }, bytes] of readBlobs(git, wanted)) {
      if (!facts.has(key)) keep(key, readFacts(bytes, syntax, counter));
      if (bytesLeft <= 0) break;
    }
    if (wanted.length > 0) memory.write(facts);
  }
  return files.map(({ path, key }) => ({ path, facts: facts.get(key) ?? NO_FACTS }));
}
