// Git's own three-way merge of two commits, with renames and the user's merge drivers. No checkout changes.

import path from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { toMode, type Entry } from "../../model/entry.js";
import { lstat } from "../../system/files.js";
import { PLAIN_INDEX, updateIndex } from "../checkout/index-file.js";
import { gitFailure, nulTerminated, type Git } from "../exec/git.js";
import type { GitSession } from "../session.js";
import type { Sides } from "./merge.js";

/** `git` runs in the checkout whose .gitattributes choose the merge drivers. */
export interface GitMergePlace {
  session: GitSession;
  git: Git;
}

export interface Unmerged extends Partial<Sides<Entry>> {
  /** The user has given it a merge driver, or has told git not to merge it. */
  hasDriver: boolean;
  /** Its `linguist-generated` attribute is set. */
  isGenerated: boolean;
}

export interface GitMerge {
  /** With git's markers in it, if there are conflicts. */
  tree: string;
  /** Absent if the merge is clean. Empty if it is not, but no one file is at fault, as when a folder was split. */
  unmerged?: Map<string, Unmerged>;
  /** The two sides disagree about where a file belongs, or about what kind of thing a path is. */
  hasPathConflicts?: boolean;
}

const SIDE_OF_STAGE = { "1": "base", "2": "ours", "3": "theirs" } as const;
const PATH_CONFLICT = /^CONFLICT ?\((?!contents?\)|binary\)|add\/add\)|modify\/delete\)|submodule)/m;

export async function gitMerge(place: GitMergePlace, ours: string, theirs: string): Promise<GitMerge> {
  const version = await place.session.version();
  if (!version.isAtLeast(2, 38)) return mergeInScratchIndex(place, ours, theirs);
  const args = ["merge-tree", "--write-tree", "-z", ours, theirs];
  // Git 2.41 and 2.42 crash when told to read attributes from a commit, so they read the checkout's, as 2.40 does.
  const env: Record<string, string> = version.isAtLeast(2, 43) ? { GIT_ATTR_SOURCE: ours } : {};
  const result = await place.git.attempt(args, { env });
  const [tree, ...rest] = result.stdout.toString().split("\0");
  if (!tree || (result.status !== 0 && result.status !== 1)) throw gitFailure(args, result);
  if (result.status === 0) return { tree };
  const stages = rest.splice(0, rest.indexOf(""));
  const hasPathConflicts = rest.some((message) => PATH_CONFLICT.test(message));
  return { tree, unmerged: await readUnmerged(place, stages, env), hasPathConflicts };
}

/** Before 2.38, git merges only in an index. The files that it writes go to an empty folder. */
async function mergeInScratchIndex(
  { session, git: given }: GitMergePlace,
  ours: string,
  theirs: string,
): Promise<GitMerge> {
  const [root, index] = [session.scratch(), path.join(session.scratch(), "index")];
  const git = given.with({ cwd: root, workTree: root, index, settings: [...PLAIN_INDEX, "core.bare=false"] });
  const [bases] = await Promise.all([git.text(["merge-base", "--all", ours, theirs]), git.text(["read-tree", ours])]);
  const args = ["merge-recursive", ...bases.split("\n"), "--", ours, theirs];
  const result = await git.attempt(args, { env: { GIT_LFS_SKIP_SMUDGE: "1", LANGUAGE: "C" } });
  if (result.status === 0) return { tree: await git.text(["write-tree"]) };
  if (result.status !== 1) throw gitFailure(args, result);
  const unmerged = await readUnmerged({ session, git }, await git.fields(["ls-files", "-z", "--unmerged"]), {});

  // Git leaves a file unwritten if it keeps our version of it.
  const onDisk = (file: string): ReturnType<typeof lstat> => lstat(path.join(root, file));
  const kept = [...unmerged].map(([file, sides]) => ({
    path: file,
    entry: onDisk(file)?.isDirectory() ? null : (sides.ours ?? sides.theirs ?? null),
  }));
  await updateIndex(git, session.repository.objectFormat, kept);
  const written = [...unmerged.keys()].filter((file) => onDisk(file)?.isFile());
  await git.text(["update-index", "--add", "-z", "--stdin"], { input: nulTerminated(written) });
  const hasPathConflicts = PATH_CONFLICT.test(result.stdout.toString());
  return { tree: await git.text(["write-tree"]), unmerged, hasPathConflicts };
}

/** `stages` are as `git ls-files --unmerged` prints them. */
async function readUnmerged(
  { session, git }: GitMergePlace,
  stages: string[],
  env: Record<string, string>,
): Promise<Map<string, Unmerged>> {
  const unmerged = new Map<string, Unmerged>();
  for (const line of stages) {
    const [, mode = "", id = "", stage, file = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    const sides = getOrCreate(unmerged, file, (): Unmerged => ({ hasDriver: false, isGenerated: false }));
    sides[SIDE_OF_STAGE[stage as keyof typeof SIDE_OF_STAGE]] = { mode: toMode(mode), id };
  }
  const input = nulTerminated([...unmerged.keys()]);
  const answers = await git.fields(["check-attr", "-z", "--stdin", "merge", "linguist-generated"], { input, env });
  for (const [at, sides] of [...unmerged.values()].entries()) {
    const [merge = "", generated = ""] = [answers[at * 6 + 2], answers[at * 6 + 5]];
    const driver = merge === "unspecified" ? (session.settings.get("merge.default") ?? "text") : merge;
    // Git merges as text where the attribute names a driver that this machine does not have.
    sides.hasDriver = /^(unset|binary|union)$/.test(driver) || !!session.settings.get(`merge.${driver}.driver`);
    sides.isGenerated = generated === "set" || generated === "true";
  }
  return unmerged;
}
