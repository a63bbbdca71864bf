// Goes through the files that git could not merge.

import { required } from "../base/collections.js";
import { buildTree } from "../git/objects/build-tree.js";
import type { GitMerge, Unmerged } from "../git/objects/git-merge.js";
import { Snapshot } from "../git/objects/snapshot.js";
import type { GitSession } from "../git/session.js";
import { isRegular } from "../model/entry.js";
import type { ResolvedConflict } from "../model/results.js";
import type { Conflict, MergePlace, TreeMerge } from "./conflict.js";
import { mergeFile, type MergedFile } from "./merge-file.js";

/** Whichever tool wrote it, a lockfile is never merged as text. */
const LOCKFILE =
  /[.-]lock(\.json|\.ya?ml|\.hcl|b|file)?$|(^|\/)(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)$/;

export async function resolveConflicts(place: MergePlace, merge: GitMerge): Promise<TreeMerge> {
  const contents = new Map<string, Buffer>();
  const resolved: ResolvedConflict[] = [];
  const unresolved: Conflict[] = [];
  const mayResolve = place.resolve !== false && !merge.hasPathConflicts;
  for (const [file, sides] of merge.unmerged ?? []) {
    place.signal?.throwIfAborted();
    const merged = await mergeStored(place, file, sides, mayResolve && !LOCKFILE.test(file));
    if (merged) contents.set(file, merged.bytes);
    if (merged?.places.length === 0) resolved.push({ file, rule: merged.bothAdded ? "both-added" : "adjacent-edits" });
    else unresolved.push({ file, places: merged?.places ?? [], deletedBy: deleterOf(sides, merge) });
  }
  const store = (): Promise<string> => treeWith(place.session, merge.tree, contents);
  if (unresolved.length === 0 && resolved.length > 0) return { tree: await store(), resolved };
  return { resolved, conflicts: unresolved.map(({ file }) => file), unresolved, markedTree: store };
}

function deleterOf({ base, ours, theirs }: Unmerged, { hasPathConflicts }: GitMerge): Conflict["deletedBy"] {
  if (!base || hasPathConflicts || !ours === !theirs) return undefined;
  return ours ? "theirs" : "ours";
}

/** A file that both sides created gets markers, and no rule. */
async function mergeStored(
  { session, names = { ours: "ours", theirs: "theirs" } }: MergePlace,
  file: string,
  sides: Unmerged,
  mayResolve: boolean,
): Promise<MergedFile | undefined> {
  const entries = [sides.base, sides.ours, sides.theirs];
  if (sides.hasDriver || !sides.ours || !sides.theirs || entries.some((entry) => entry && !isRegular(entry.mode)))
    return undefined;
  const [base, ours, theirs] = await Promise.all(
    entries.map(async (entry) => (entry ? session.objects.reader.readIfSmall(entry.id) : Buffer.of())),
  );
  if (!base || !ours || !theirs) return undefined;
  const appliesRules = mayResolve && sides.base !== undefined && !sides.isGenerated;
  return mergeFile(session, file, { base, ours, theirs }, { names, appliesRules });
}

/** The tree with other contents in some files. Git has merged their modes already. */
async function treeWith({ objects }: GitSession, tree: string, contents: Map<string, Buffer>): Promise<string> {
  const [writer, snapshot] = [await objects.writer(), Snapshot.ofTree(objects.reader, tree)];
  const ids = await writer.writeBlobs([...contents.values()]);
  const changes = [...contents.keys()].map(async (file, at) => {
    const entry = await snapshot.entry(file);
    return entry ? [[file, { mode: entry.mode, id: required(ids[at]) }] as const] : [];
  });
  return buildTree(
    writer,
    snapshot,
    (await Promise.all(changes)).flat().map(([file, entry]) => [file, entry]),
  );
}
