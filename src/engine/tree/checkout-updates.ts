import type { PathUpdate } from "../../git/landing/swap-files.js";
import { CONFLICT, mergeEntries } from "../../git/objects/merge.js";
import { isDirty, survey } from "../../git/checkout/path-status.js";
import { isRegular, MODE, sameEntry, type Entry, type EntryChange } from "../../model/entry.js";
import type { Version } from "../../plan/edit/transform.js";
import type { Context } from "../repo/context.js";
import { dirtyConflict, mergeVersions } from "./dirty.js";
import { isVersion, type DraftFile } from "./resolved-files.js";
import type { Ground } from "../repo/state.js";
import { refuseObstacles, type Need } from "./local-work.js";
import { versionOf } from "./source-files.js";
import type { Written } from "./write-tree.js";

/** How a checkout follows a commit. */
export interface CheckoutUpdates {
  updates: PathUpdate[];
  overwritten: Set<string>;
}

/**
 * Works out each path's new file and index entry. `changes` lead from the target's commit to the new one. Those that
 * the plan did not name came from a hook or a remote: they join the survey, and must meet no work of the user's.
 */
export async function checkoutUpdates(
  context: Context,
  written: Pick<Written, "ground" | "draft" | "entries">,
  changes: EntryChange[],
): Promise<CheckoutUpdates> {
  const { ground, draft, entries } = written;
  const result: CheckoutUpdates = { updates: [], overwritten: new Set() };
  const { checkout } = ground.site;
  if (!checkout) return result;
  const unplanned = changes.filter((change) => !draft.has(change.path));
  const paths = unplanned.map((change) => change.path);
  for (const [path, state] of await survey(context.session, checkout, ground.head, paths)) ground.seen.set(path, state);
  const vacated = new Set(changes.filter((change) => !change.after).map((change) => change.path));
  await refuseObstacles(context, ground, unplanned.map(needOf), vacated);

  const finals = new Map(changes.map((change) => [change.path, change.after]));
  // Where the user's edits take part, a file can change on disk although the commit leaves it as it was.
  for (const [path, { local }] of draft) {
    const state = ground.seen.get(path);
    if (!state || finals.has(path)) continue;
    const carriesEdits = local?.uncommitted !== undefined || local?.included !== undefined;
    if (carriesEdits || (isDirty(state) && sameEntry(entries.get(path) ?? null, state.head)))
      finals.set(path, state.head);
  }
  for (const [path, final] of finals) {
    const file = draft.get(path);
    const { local, movedFrom } = file ?? {};
    const { uncommitted, included, version } = local ?? {};
    const isAsPlanned = sameEntry(final, entries.get(path) ?? null);
    if (!final && (uncommitted || included)) throw dirtyConflict(path, "would be lost when a hook deletes it");
    if (file && final && uncommitted) {
      result.updates.push(await keepUncommitted(context, ground, { path, file, final, isAsPlanned }));
      continue;
    }
    result.updates.push({ path, index: final, disk: isAsPlanned ? asDisk(version) : undefined, movedFrom });
    if (included && (included.overwrites || !isAsPlanned)) result.overwritten.add(included.source);
    if (ground.seen.get(path)?.edited && !isAsPlanned) result.overwritten.add(path);
  }
  return result;
}

function needOf({ path, after }: EntryChange): Need {
  const becomes = after === null ? undefined : after.mode === MODE.submodule ? "submodule" : "file";
  return { path, becomes, isSource: false, accepts: "nothing" };
}

function asDisk(version: Version | undefined): PathUpdate["disk"] {
  return version && isRegular(version.mode)
    ? { bytes: version.bytes, executable: version.mode === MODE.executable }
    : undefined;
}

/** Puts the user's edits back on top of what was finally committed, staged ones in the index and the rest on disk. */
async function keepUncommitted(
  { session }: Context,
  ground: Ground,
  { path, file, final, isAsPlanned }: { path: string; file: DraftFile; final: Entry; isAsPlanned: boolean },
): Promise<PathUpdate> {
  const { local, result, previous, movedFrom } = file;
  if (!local || !isVersion(result)) throw dirtyConflict(path);
  const version = isAsPlanned
    ? local.version
    : await mergeVersions(session, path, {
        base: result,
        ours: local.version,
        theirs: await versionOf(ground, path, final),
      });
  const staged = local.uncommitted?.staged;
  const index = staged ? await mergeEntries(session, { base: previous, ours: staged, theirs: final }) : final;
  const disk = asDisk(version);
  if (index === CONFLICT || !disk) throw dirtyConflict(path);
  return { path, index, disk, movedFrom };
}
