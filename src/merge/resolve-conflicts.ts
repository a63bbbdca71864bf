// Tries mfc's rules on each file that git could not merge.

import { required } from "../base/collections.js";
import { buildTree } from "../git/objects/build-tree.js";
import type { GitMerge, Unmerged } from "../git/objects/git-merge.js";
import type { Sides } from "../git/objects/merge.js";
import { CommitFiles } from "../git/objects/commit-files.js";
import type { GitSession } from "../git/session.js";
import { isRegular, type Entry } from "../model/entry.js";
import type { ResolvedConflict } from "../model/results.js";
import type { Conflict, MergePlace, TreeMerge } from "./conflict.js";
import { isLockfile, resolveLockfile } from "./lockfiles.js";
import { mergeFile } from "./merge-file.js";
import type { LockfileConflict } from "./regenerate.js";

export async function resolveConflicts(place: MergePlace, merge: GitMerge, ours: string): Promise<TreeMerge> {
  const { session, names = { ours: "ours", theirs: "theirs" } } = place;
  const mayResolve = place.resolve !== false && !merge.hasPathConflicts;
  const contents = new Map<string, Buffer>();
  const resolved: ResolvedConflict[] = [];
  const unresolved = new Map<string, Conflict>();
  const lockfiles: LockfileConflict[] = [];
  const snapshot = CommitFiles.ofTree(session.objects.reader, merge.tree);
  const store = (): Promise<string> => treeWith(session, snapshot, contents);

  for (const [file, sides] of merge.unmerged ?? []) {
    place.signal?.throwIfAborted();
    // A file whose name is not UTF-8 cannot be looked up again by that name.
    const versions = (await snapshot.entry(file)) ? await versionsOf(session, sides) : undefined;
    // If both sides created the file, its two contents are unrelated, so no rule applies.
    const appliesRules = mayResolve && sides.base !== undefined && !sides.isGenerated && !isLockfile(file);
    const merged = versions && (await mergeFile(session, file, versions, { names, appliesRules }));
    if (merged) contents.set(file, merged.bytes);
    if (merged?.places.length === 0) resolved.push({ file, rule: merged.bothAdded ? "both-added" : "adjacent-edits" });
    else unresolved.set(file, { file, places: merged?.places ?? [], deletedBy: deleterOf(sides, merge) });
    if (versions && mayResolve && place.lockfiles && isLockfile(file))
      lockfiles.push({ file, versions, marked: merged?.bytes ?? versions.ours });
  }
  for (const lockfile of lockfiles) {
    const { file } = lockfile;
    const outcome = await resolveLockfile(place, lockfile, {
      ours,
      unresolved: [...unresolved.keys()],
      gitTree: merge.tree,
      tree: store,
    });
    if (!Buffer.isBuffer(outcome)) {
      required(unresolved.get(file)).lockfile = outcome;
      continue;
    }
    contents.set(file, outcome);
    resolved.push({ file, rule: "lockfile" });
    unresolved.delete(file);
  }
  if (unresolved.size === 0 && resolved.length > 0) return { tree: await store(), resolved };
  return { resolved, conflicts: [...unresolved.keys()], unresolved: [...unresolved.values()], markedTree: store };
}

function deleterOf({ base, ours, theirs }: Unmerged, { hasPathConflicts }: GitMerge): Conflict["deletedBy"] {
  if (!base || hasPathConflicts || !ours === !theirs) return undefined;
  return ours ? "theirs" : "ours";
}

/** Gives `undefined` unless both sides have a regular file, and no merge driver applies to it. */
async function versionsOf({ objects }: GitSession, sides: Unmerged): Promise<Sides<Buffer> | undefined> {
  const entries = [sides.base, sides.ours, sides.theirs];
  if (sides.hasDriver || !sides.ours || !sides.theirs || entries.some((entry) => entry && !isRegular(entry.mode)))
    return undefined;
  const [base, ours, theirs] = await Promise.all(
    entries.map(async (entry) => (entry ? objects.reader.readIfSmall(entry.id) : Buffer.of())),
  );
  return base && ours && theirs ? { base, ours, theirs } : undefined;
}

/** Writes the tree with new `contents` for some files. Git has already merged their modes. */
async function treeWith(
  { objects }: GitSession,
  snapshot: CommitFiles,
  contents: Map<string, Buffer>,
): Promise<string> {
  const writer = await objects.writer();
  const ids = await writer.writeBlobs([...contents.values()]);
  const changes: [string, Entry][] = [];
  for (const [at, file] of [...contents.keys()].entries()) {
    const { mode } = required((await snapshot.entry(file)) ?? undefined);
    changes.push([file, { mode, id: required(ids[at]) }]);
  }
  return buildTree(writer, snapshot, changes);
}
