import { isDirty } from "../../git/checkout/path-status.js";
import type { CheckoutUpdates } from "../../git/landing/land.js";
import type { PathUpdate } from "../../git/landing/swap-files.js";
import { CONFLICT, mergeEntries } from "../../git/objects/merge.js";
import { isRegular, MODE, sameEntry, type Entry, type EntryChange } from "../../model/entry.js";
import type { Version } from "../../plan/edit/transform.js";
import type { Context } from "../repo/context.js";
import { readRepoState, type RepoState } from "../repo/state.js";
import { dirtyConflict, mergeVersions } from "./dirty.js";
import { updatesKeepingEdits } from "./keep-edits.js";
import { assertNoLocalWork, needOf } from "./local-work.js";
import { isVersion, type ResolvedFile } from "./resolved-files.js";
import { versionOf } from "./source-files.js";
import type { PlannedTree } from "./write-tree.js";

/**
 * Works out each path's new file and index entry. `changes` lead from the target's commit to `commit`. Changes that the
 * plan did not name came from a hook or a remote, and are refused if the user has uncommitted work at their paths.
 */
export async function checkoutUpdates(
  context: Context,
  planned: Omit<PlannedTree, "tree">,
  commit: string,
  changes: EntryChange[],
): Promise<CheckoutUpdates> {
  const { base, resolved, entries } = planned;
  if (!base.checkout) return { updates: [], overwritten: new Set(), statuses: new Map() };
  if (base.ownWork)
    return updatesKeepingEdits(context, base, { ...base.ownWork, before: base.commit, landed: commit }, changes);
  const unplanned = changes.filter((change) => !resolved.has(change.path));
  const further = await readRepoState(
    context,
    base,
    unplanned.map((change) => change.path),
  );
  const state = { ...further, statuses: new Map([...planned.statuses, ...further.statuses]) };
  const result: CheckoutUpdates = { updates: [], overwritten: new Set(), statuses: state.statuses };
  const vacated = new Set(changes.filter((change) => !change.after).map((change) => change.path));
  await assertNoLocalWork(context, state, unplanned.map(needOf), vacated);

  const finals = new Map(changes.map((change) => [change.path, change.after]));
  // Where the user's edits take part, a file can change on disk although the commit leaves it as it was.
  for (const [path, { local }] of resolved) {
    const status = state.statuses.get(path);
    if (!status || finals.has(path)) continue;
    const carriesEdits = local?.uncommitted !== undefined || local?.included !== undefined;
    if (carriesEdits || (isDirty(status) && sameEntry(entries.get(path) ?? null, status.head)))
      finals.set(path, status.head);
  }
  for (const [path, final] of finals) {
    const file = resolved.get(path);
    const { local, movedFrom } = file ?? {};
    const { uncommitted, included, version } = local ?? {};
    const isAsPlanned = sameEntry(final, entries.get(path) ?? null);
    if (!final && (uncommitted || included)) throw dirtyConflict(path, "would be lost when a hook deletes it");
    if (file && final && uncommitted) {
      result.updates.push(await keepUncommitted(context, state, { path, file, final, isAsPlanned }));
      continue;
    }
    result.updates.push({ path, index: final, disk: isAsPlanned ? asDisk(version) : undefined, movedFrom });
    if (included && (included.overwrites || !isAsPlanned)) result.overwritten.add(included.source);
    if (state.statuses.get(path)?.edited && !isAsPlanned) result.overwritten.add(path);
  }
  return result;
}

function asDisk(version: Version | undefined): PathUpdate["disk"] {
  return version && isRegular(version.mode)
    ? { bytes: version.bytes, executable: version.mode === MODE.executable }
    : undefined;
}

/** Puts the user's edits back on top of what was finally committed, staged ones in the index and the rest on disk. */
async function keepUncommitted(
  { session }: Context,
  state: RepoState,
  { path, file, final, isAsPlanned }: { path: string; file: ResolvedFile; final: Entry; isAsPlanned: boolean },
): Promise<PathUpdate> {
  const { local, result, previous, movedFrom } = file;
  if (!local || !isVersion(result)) throw dirtyConflict(path);
  const version = isAsPlanned
    ? local.version
    : await mergeVersions(session, path, {
        base: result,
        ours: local.version,
        theirs: await versionOf(state, path, final),
      });
  const staged = local.uncommitted?.staged;
  const index = staged ? await mergeEntries(session, { base: previous, ours: staged, theirs: final }) : final;
  const disk = asDisk(version);
  if (index === CONFLICT || !disk) throw dirtyConflict(path);
  return { path, index, disk, movedFrom };
}
