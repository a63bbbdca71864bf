import path from "node:path";
import { required, unique } from "../../base/collections.js";
import { isRegular, MODE, sameEntry, type Entry, type Mode } from "../../model/entry.js";
import { ancestorsOf, foldCase } from "../../base/paths.js";
import { DiskView, fingerprint, isDiskFile, type DiskFile, type DiskState } from "./disk.js";
import { nulTerminated } from "../exec/git.js";
import { PLAIN_INDEX, updateIndex, type IndexEntry } from "./index-file.js";
import type { CommitFiles } from "../objects/commit-files.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { outsideSparseCheckout } from "./sparse.js";

/** One path as HEAD, the index and the disk have it. */
export interface PathStatus {
  path: string;
  head: Entry | null;
  index: IndexEntry | null;
  disk: DiskState;
  /** A staged file that is not in HEAD and stands above or below this path. */
  stagedNeighbour: string | undefined;
  /** A folder above this path that HEAD does not have, and that is a repository of its own. */
  separateRepository: string | undefined;
  /** A sparse checkout leaves this path out, or would if it existed. */
  sparse: boolean;
  /** The disk differs from HEAD in git's eyes, whatever the index claims. */
  edited: boolean;
}

export type PathStatuses = Map<string, PathStatus>;
type RawStatus = Omit<PathStatus, "edited">;

export function isStaged(state: PathStatus): boolean {
  return !sameEntry(state.index, state.head) || state.index?.unmerged === true;
}

export function isDirty(state: PathStatus): boolean {
  return state.edited || isStaged(state);
}

/** The mode that `git add` would record. */
export function modeOnDisk(session: GitSession, disk: DiskFile, head: Entry | null): Mode {
  if (disk.kind === "link") return MODE.link;
  if (head?.mode === MODE.link && !session.settings.isOn("core.symlinks", true)) return MODE.link;
  if (session.settings.isOn("core.filemode", true)) return disk.executable ? MODE.executable : MODE.file;
  return head && isRegular(head.mode) ? head.mode : MODE.file;
}

export async function readPathStatuses(
  session: GitSession,
  checkout: Checkout,
  head: CommitFiles,
  paths: string[],
): Promise<PathStatuses> {
  const found = await look(session, checkout, head, paths);
  const verdicts = found.map((raw) => isEdited(session, raw));
  const undecided = found.filter((_, index) => verdicts[index] === undefined);
  const unused = found.filter((seen) => !seen.head && !seen.index && seen.disk.kind === "absent");
  const [modified, outside] = await Promise.all([
    modifiedAfterConversion(session, checkout, undecided),
    outsideSparseCheckout(
      session,
      checkout,
      unused.map((seen) => seen.path),
    ),
  ]);
  return new Map(
    found.map((seen, index) => {
      const edited = verdicts[index] ?? modified.has(seen.path);
      return [seen.path, { ...seen, edited, sparse: seen.sparse || outside.has(seen.path) }];
    }),
  );
}

/** Whether the index and the disk still hold exactly what they held when these statuses were read. */
export async function isUnchanged(
  session: GitSession,
  checkout: Checkout,
  head: CommitFiles,
  earlier: PathStatuses,
): Promise<boolean> {
  const describe = ({ index, disk, stagedNeighbour, separateRepository }: RawStatus): string =>
    JSON.stringify([index, fingerprint(disk), stagedNeighbour, separateRepository]);
  const now = await look(session, checkout, head, [...earlier.keys()]);
  return now.every((raw) => describe(raw) === describe(required(earlier.get(raw.path))));
}

/** Those of the `paths` that an ignore rule matches. */
export async function ignoredAmong(checkout: Checkout, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // "./" keeps a name that starts with a colon from being read as pathspec magic.
  const input = nulTerminated(paths.map((file) => `./${file}`));
  const { stdout } = await checkout.git.attempt(["check-ignore", "--no-index", "-z", "--stdin"], { input });
  return new Set(
    stdout
      .toString()
      .split("\0")
      .map((file) => file.slice(2)),
  );
}

async function look(session: GitSession, checkout: Checkout, head: CommitFiles, paths: string[]): Promise<RawStatus[]> {
  const folders = unique(paths.flatMap(ancestorsOf));
  const [entries, folderIds] = await Promise.all([
    Promise.all(paths.map((file) => head.entry(file))),
    Promise.all(folders.map((folder) => head.treeId(folder))),
  ]);
  const newFolders = folders.filter((_, at) => folderIds[at] === null);
  const index = await session.indexes.read(checkout, [...paths, ...newFolders]);
  const neighbours = await stagedNeighbours(index, head, paths);

  const view = new DiskView(checkout.root, session.repository.objectFormat);
  const repositories = new Set(newFolders.filter((folder) => view.isRepository(folder)));
  const foldsCase = session.settings.isOn("core.ignorecase");
  const tracked = new Set(foldsCase ? paths.filter((_, at) => entries[at]).map(foldCase) : []);
  return paths.map((file, at) => {
    const entry = entries[at] ?? null;
    // In a rename from a.txt to A.txt on a case-folding disk, the file found at the new name is the old one.
    const isAlias = !entry && tracked.has(foldCase(file)) && !view.isSpelledExactly(file);
    const disk: DiskState = isAlias ? { kind: "absent" } : view.state(file);
    const staged = index.get(file) ?? null;
    const sparse = staged?.skipWorktree === true && disk.kind === "absent";
    const separateRepository = ancestorsOf(file).find((folder) => repositories.has(folder));
    const stagedNeighbour = neighbours.get(file);
    return { path: file, head: entry, index: staged, disk, sparse, stagedNeighbour, separateRepository };
  });
}

async function stagedNeighbours(
  index: Map<string, IndexEntry>,
  head: CommitFiles,
  paths: string[],
): Promise<Map<string, string>> {
  const asked = new Set(paths);
  const pairs = paths.flatMap((file) =>
    ancestorsOf(file).flatMap((above) => (index.has(above) ? [[file, above]] : [])),
  );
  for (const staged of index.keys()) {
    for (const above of ancestorsOf(staged)) if (asked.has(above)) pairs.push([above, staged]);
  }
  const found = new Map<string, string>();
  for (const [file = "", staged = ""] of pairs) if (!(await head.entry(staged))) found.set(file, staged);
  return found;
}

/** `undefined` where only git can tell, because the bytes may differ by a conversion alone. */
function isEdited(session: GitSession, { head, disk, sparse }: RawStatus): boolean | undefined {
  if (sparse) return false;
  if (head === null || head.mode === MODE.submodule) return isDiskFile(disk) || disk.kind === "special";
  if (!isDiskFile(disk) || modeOnDisk(session, disk, head) !== head.mode) return true;
  return disk.blobId === head.id ? false : undefined;
}

async function modifiedAfterConversion(
  session: GitSession,
  checkout: Checkout,
  files: RawStatus[],
): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  // The entries of this new index have no file times, which makes git compare the content.
  const git = checkout.git.with({ index: path.join(session.scratch(), "index"), settings: PLAIN_INDEX });
  const entries = files.map((file) => ({ path: file.path, entry: file.head }));
  await updateIndex(git, session.repository.objectFormat, entries);
  return new Set(await git.fields(["ls-files", "-z", "--modified"]));
}
