import { isDiskFile } from "../../git/checkout/disk.js";
import { CONFLICT, mergeBytes, mergeModes, type Sides } from "../../git/objects/merge.js";
import type { GitSession } from "../../git/session.js";
import { isStaged, type PathStatus } from "../../git/checkout/path-status.js";
import { isRegular } from "../../model/entry.js";
import { MfcError, refusal } from "../../model/errors/errors.js";
import { replacesContent, type FileChange } from "../../model/plan.js";
import type { Version } from "../../plan/edit/transform.js";
import type { ResolvedFile } from "./resolved-files.js";
import type { BoundPlan } from "./bound-plan.js";
import { blobIdIn } from "../repo/blob-patch.js";

/** A change whose source has uncommitted edits, under `--dirty include` or `--dirty merge`. */
interface DirtyChange {
  change: FileChange;
  status: PathStatus;
  /** `undefined` for a file that no commit has. */
  committed: Version | undefined;
  /** `undefined` if the user has deleted it. */
  mine: Version | undefined;
  apply: (to: Version) => Promise<Version>;
  warn: (message: string) => void;
}

export function dirtyConflict(file: string, how = "overlap the change"): MfcError {
  const hint = "Commit or stash your changes, then try again.";
  return refusal([{ code: "DIRTY_CONFLICT", file, message: `Your uncommitted changes to ${file} ${how}.`, hint }]);
}

export async function mergeVersions(session: GitSession, file: string, sides: Sides<Version>): Promise<Version> {
  const { base, ours, theirs } = sides;
  const mode = mergeModes({ base: base.mode, ours: ours.mode, theirs: theirs.mode });
  const bytes = await mergeBytes(session, { base: base.bytes, ours: ours.bytes, theirs: theirs.bytes });
  const sameKind = [ours, theirs].every((side) => isRegular(side.mode) === isRegular(base.mode));
  if (mode === CONFLICT || bytes === CONFLICT || !sameKind) throw dirtyConflict(file);
  return { bytes, mode };
}

/** Deleting is safe only where the user has deleted the file too, and staged nothing else. */
export function refuseDirtyDeletion(status: PathStatus): void {
  const isGone = status.disk.kind === "absent" && (status.index === null || !isStaged(status));
  if (!isGone) throw dirtyConflict(status.path, "would be lost when the change deletes it");
}

/**
 * Whether the index holds a version that is neither committed nor on disk. The empty file that `git add -N` stages does
 * not count.
 */
function hasOtherStagedVersion({ context }: BoundPlan, status: PathStatus): boolean {
  const nothing = blobIdIn(context)(Buffer.of());
  return isStaged(status) && isDiskFile(status.disk) && ![status.disk.blobId, nothing].includes(status.index?.id ?? "");
}

export async function resolveDirty(bound: BoundPlan, dirty: DirtyChange): Promise<ResolvedFile> {
  const { change, status, committed, mine, apply } = dirty;
  const { head: previous, index, path: file } = status;
  if (!mine) throw dirtyConflict(file, "remove the file that the change edits");
  const merge = (sides: Sides<Version>): Promise<Version> => mergeVersions(bound.context.session, file, sides);
  // New content for the whole file is taken to include the user's edits only if its author's hash proves that they were
  // read.
  const overwrites = replacesContent(change) && change.expectedHash !== undefined && !change.hashRecorded;
  const isCopy = change.operation === "create";

  if (bound.dirty === "include" || !committed) {
    const fitsAnyVersion = overwrites || !(replacesContent(change) || change.stored);
    if (!fitsAnyVersion && !committed) throw dirtyConflict(file, "would be overwritten");
    const result =
      fitsAnyVersion || !committed
        ? await apply(mine)
        : await merge({ base: committed, ours: mine, theirs: await apply(committed) });
    if (isCopy) return { result, previous, local: { version: result } };
    if (index && hasOtherStagedVersion(bound, status)) {
      dirty.warn(`${file} was committed as it is on disk. \`git show ${index.id}\` prints the version you had staged.`);
    }
    return { result, previous, local: { version: result, included: { source: file, overwrites } } };
  }

  if (isCopy) return { result: await apply(committed), previous };
  if (!index) throw dirtyConflict(file, "remove it from the index");
  const uncommitted = { staged: isStaged(status) ? { mode: index.mode, id: index.id } : undefined };
  if (overwrites) {
    const version = await apply(mine);
    const result = await merge({ base: mine, ours: committed, theirs: version });
    const onTop = await merge({ base: committed, ours: mine, theirs: result });
    if (!onTop.bytes.equals(version.bytes)) throw dirtyConflict(file, "are missing from the plan's content");
    return { result, previous, local: { version, uncommitted } };
  }
  const result = await apply(committed).catch(async (error: unknown) => {
    const fitsMine = await apply(mine).then(Boolean, () => false);
    throw error instanceof MfcError && fitsMine ? dirtyConflict(file, "contain the lines that the plan edits") : error;
  });
  const version = await merge({ base: committed, ours: mine, theirs: result });
  return { result, previous, local: { version, uncommitted } };
}
