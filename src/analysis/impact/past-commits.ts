import { getOrCreate } from "../../base/collections.js";
import type { CommitChanges, PathChange } from "../../model/impact.js";
import { splitPath } from "../../base/paths.js";
import { withoutExtension } from "./file-kinds.js";
import { cleanMessage, scopeOf } from "./query.js";
import type { TermCounter } from "./words.js";

/** What the ranking needs to know about a commit. It can be cached by the commit's id. */
export interface PastCommit {
  id: string;
  /** Seconds since 1970. */
  time: number;
  subject: string;
  scope: string | undefined;
  terms: Int32Array;
  /** The files that it added or modified. Empty for a very large commit, which says little about any one file. */
  paths: string[];
  renames: [from: string, to: string][];
}

const MOST_CHANGED_FILES = 100;
const MESSAGE_READ = 500;

/** Pairs deleted with added files by content, then by name. Git's own detection needs blobs, which may be absent. */
function findRenames(changes: PathChange[]): Map<PathChange, PathChange> {
  const sources = new Map<PathChange, PathChange>();
  const deleted = new Set(changes.filter(({ kind }) => kind === "deleted"));
  const keys: ((change: PathChange) => string)[] = [
    ({ id }) => id,
    ({ path }) => withoutExtension(path),
    ({ path }) => withoutExtension(path).split("/").slice(-2).join("/"),
    ({ path }) => withoutExtension(splitPath(path)[1]),
  ];
  for (const keyOf of keys) {
    if (deleted.size === 0) break;
    const byKey = new Map<string, PathChange[]>();
    for (const change of deleted) getOrCreate(byKey, keyOf(change), () => []).push(change);
    for (const change of changes) {
      if (change.kind !== "added" || sources.has(change)) continue;
      const [source, rival] = byKey.get(keyOf(change)) ?? [];
      if (source && !rival && deleted.delete(source)) sources.set(change, source);
    }
  }
  return sources;
}

export function toPastCommit({ id, time, message, changes }: CommitChanges, counter: TermCounter): PastCommit {
  const sources = findRenames(changes);
  const edited = changes.filter((change) => change.kind !== "deleted" && sources.get(change)?.id !== change.id);
  const subject = message.trim().split("\n", 1).join("").slice(0, 200);
  return {
    id,
    time,
    subject,
    scope: scopeOf(subject),
    terms: counter.count(cleanMessage(message).slice(0, MESSAGE_READ)).terms,
    paths: edited.length > MOST_CHANGED_FILES ? [] : edited.map(({ path }) => path),
    renames: Array.from(sources, ([to, from]) => [from.path, to.path]),
  };
}

/**
 * The history, with each path followed through renames to today's file. A commit's age is its position, and the newest
 * has age 0.
 */
export interface Timeline {
  commits: (Omit<PastCommit, "paths" | "renames"> & { size: number })[];
  /** For each age, the files that the commit changed. */
  filesAt: number[][];
  /** For each file, the ages of its commits, newest first. */
  agesOf: number[][];
}

export function timelineOf(commits: PastCommit[], paths: string[]): Timeline {
  const fileAt = new Map(paths.map((path, file) => [path, file]));
  const agesOf = paths.map((): number[] => []);
  const filesAt = commits.map((commit, age) => {
    const files: number[] = [];
    for (const path of commit.paths) {
      const file = fileAt.get(path);
      if (file === undefined || agesOf[file]?.at(-1) === age) continue;
      files.push(file);
      agesOf[file]?.push(age);
    }
    for (const [from, to] of commit.renames) {
      const file = fileAt.get(to);
      if (file !== undefined) fileAt.set(from, file);
    }
    return files;
  });
  const summaries = commits.map(({ id, time, subject, scope, terms, paths: changed }) => ({
    id,
    time,
    subject,
    scope,
    terms,
    size: changed.length,
  }));
  return { commits: summaries, filesAt, agesOf };
}
