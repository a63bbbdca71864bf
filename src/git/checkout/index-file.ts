import fs from "node:fs";
import { toMode, type Entry } from "../../model/entry.js";
import { ifPresent } from "../../system/files.js";
import { nulTerminated, pathspecs, type Git } from "../exec/git.js";

export interface IndexEntry extends Entry {
  /** The path has unresolved conflicts. */
  unmerged: boolean;
  skipWorktree: boolean;
  assumeUnchanged: boolean;
}

/** The index entries at and below `paths`, and perhaps others. All of them if no paths are given. */
export async function readIndex(git: Git, paths?: string[]): Promise<Map<string, IndexEntry>> {
  const entries = new Map<string, IndexEntry>();
  if (paths?.length === 0) return entries;
  for (const field of await git.fields(["ls-files", "-z", "--stage", "-v", ...((paths && pathspecs(paths)) ?? [])])) {
    const tab = field.indexOf("\t");
    const [tag = "", mode = "", id = "", stage] = field.slice(0, tab).split(" ");
    entries.set(field.slice(tab + 1), {
      mode: toMode(mode),
      id,
      unmerged: stage !== "0",
      skipWorktree: tag.toUpperCase() === "S",
      assumeUnchanged: tag !== tag.toUpperCase(),
    });
  }
  return entries;
}

/** The coarsest file times in use, FAT's. */
const TIME_GRAIN_MS = 2000;

/**
 * A text that is equal for two index files only if they have the same content. `undefined` if that cannot be told
 * cheaply.
 */
export function indexVersion(file: string): string | undefined {
  const fd = ifPresent(() => fs.openSync(file, "r"));
  if (fd === undefined) return undefined;
  try {
    const { size, ino, mtimeMs } = fs.fstatSync(fd);
    const end = Buffer.alloc(20);
    if (size < end.length || fs.readSync(fd, end, 0, end.length, size - end.length) < end.length) return undefined;
    // It ends with a hash of the rest, unless index.skipHash is on.
    if (end.some((byte) => byte !== 0)) return `${size} ${end.toString("hex")}`;
    return Date.now() - mtimeMs > TIME_GRAIN_MS ? `${size} ${ino} ${mtimeMs}` : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

export interface IndexChange {
  path: string;
  entry: Entry | null;
  skipWorktree?: boolean;
  assumeUnchanged?: boolean;
}

/** Sets and removes entries without looking at any file. */
export async function updateIndex(given: Git, objectFormat: string, changes: IndexChange[]): Promise<void> {
  if (changes.length === 0) return;
  // Git does not expand a collapsed folder that is the last entry of a sparse index, and would list it beside its file.
  const git = given.withSettings("index.sparse=false");
  const noObject = "0".repeat(objectFormat === "sha256" ? 64 : 40);
  // Removals go first, so that a file and a folder can change places.
  const lines = [
    ...changes.flatMap(({ path, entry }) => (entry ? [] : `0 ${noObject}\t${path}`)),
    ...changes.flatMap(({ path, entry }) => (entry ? `${entry.mode} ${entry.id}\t${path}` : [])),
  ];
  await git.text(["update-index", "--add", "--replace", "-z", "--index-info"], { input: nulTerminated(lines) });
  for (const [flag, option] of [
    ["skipWorktree", "--skip-worktree"],
    ["assumeUnchanged", "--assume-unchanged"],
  ] as const) {
    const paths = changes.filter((change) => change.entry && change[flag]).map((change) => change.path);
    if (paths.length > 0) await git.text(["update-index", option, "-z", "--stdin"], { input: nulTerminated(paths) });
  }
}

/** Settings for an index of mfc's own, which must be one plain file whatever the user's is. */
export const PLAIN_INDEX = [
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
];
