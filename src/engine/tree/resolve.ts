import { splitPath } from "../../base/paths.js";
import { readPatches } from "../../formats/read-patches.js";
import { isDiskFile } from "../../git/checkout/disk.js";
import { isDirty } from "../../git/checkout/path-status.js";
import { MODE, sameEntry } from "../../model/entry.js";
import { MfcError, refusal, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { lacksContent, replacesContent, sourcePathOf, vacatedPathOf, type FileChange } from "../../model/plan.js";
import { modeAfter, transform, type Means, type Version } from "../../plan/edit/transform.js";
import { blobIdIn, patchStored } from "../repo/blob-patch.js";
import type { BoundPlan, Step } from "./bound-plan.js";
import { dirtyConflict, refuseDirtyDeletion, resolveDirty } from "./dirty.js";
import type { Preflight } from "./preflight.js";
import { isVersion, type ResolvedFile, type ResolvedFiles } from "./resolved-files.js";
import { SourceFiles, versionOf } from "./source-files.js";

export interface ResolveObserver {
  /** Supplies the text of a change that has none. */
  fill(change: FileChange): Promise<string>;
  /** Called for each step in order, until one fails. */
  resolved?(step: Step, changesNothing: boolean): void;
  failed?(step: Step): void;
  warn(message: string): void;
}

interface Resolver {
  bound: BoundPlan;
  state: Preflight;
  sources: SourceFiles;
  observer: ResolveObserver;
}

/**
 * Works out what each planned path will hold. It continues after a change that does not fit, so as to report them all
 * at once.
 */
export async function resolveFiles(
  bound: BoundPlan,
  state: Preflight,
  observer: ResolveObserver,
): Promise<ResolvedFiles> {
  const sources = new SourceFiles(bound.context, state);
  const reading = state.steps.filter(
    ({ change, problems }) => problems.length === 0 && (change.operation !== "delete" || change.patch),
  );
  await sources.prepare(reading.flatMap(({ change }) => sourcePathOf(change) ?? []));

  const resolved: ResolvedFiles = new Map();
  const problems: Problem[][] = [];
  for (const step of state.steps) {
    bound.context.signal?.throwIfAborted();
    const needsText = lacksContent(step.change);
    // The plan has already failed, so do not pay a generator for its text.
    if (needsText && problems.length > 0) continue;
    try {
      refuseIfAny(step.problems);
      const file = await resolveChange({ bound, state, sources, observer }, step.change);
      const vacated = vacatedPathOf(step.change);
      if (vacated !== undefined && !resolved.has(vacated)) resolved.set(vacated, { result: null, previous: null });
      resolved.set(step.change.path, step.change.operation === "rename" ? { ...file, movedFrom: vacated } : file);
      if (problems.length === 0)
        observer.resolved?.(step, step.change.operation !== "rename" && isAsBefore(bound, file));
    } catch (error) {
      if (problems.length === 0) observer.failed?.(step);
      if (!(error instanceof MfcError) || error.problems.length === 0) throw error;
      problems.push(error.problems);
    }
  }
  refuseIfAny(problems.flat());
  return resolved;
}

function isAsBefore({ context }: BoundPlan, { result, previous }: ResolvedFile): boolean {
  if (!previous || !isVersion(result)) return !isVersion(result) && sameEntry(result, previous);
  return result.mode === previous.mode && blobIdIn(context)(result.bytes) === previous.id;
}

async function resolveChange(resolver: Resolver, given: FileChange): Promise<ResolvedFile> {
  const { bound, state, sources, observer } = resolver;
  const source = sourcePathOf(given);
  const previous = await state.base.entry(source ?? given.path);
  const status = source === undefined ? undefined : state.statuses.get(source);
  const dirty = status && isDirty(status) ? status : undefined;
  if (source !== given.path && !(given.stored && previous)) {
    const taken = await state.conflicts.takenProblem(given);
    if (taken) throw refusal([taken]);
  }
  if (source !== undefined && !previous && !dirty && !given.stored) throw await missingFile(resolver, source);
  if (dirty && !sameEntry(dirty.head, previous))
    throw dirtyConflict(dirty.path, "are in a file that has also changed on the remote");

  const stored = given.stored?.after;
  const change = lacksContent(given) ? { ...given, content: await observer.fill(given) } : given;
  const patches = readPatches(change);
  const means = { patches, blobId: blobIdIn(bound.context), allowPlaceholders: bound.allowPlaceholders };
  const apply = async (to: Version | null): Promise<Version> => {
    if (stored) return versionOf(state, change.path, stored);
    const { notes, ...version } = transform(change, to, means);
    notes.forEach((note) => observer.warn(note));
    return version;
  };
  const proven = dirty
    ? undefined
    : await patchStored(bound.context, change, patches, source === undefined ? null : previous);

  if (change.operation === "delete") {
    if (dirty) refuseDirtyDeletion(dirty);
    // A diff shows what it deletes, and that must be what is there.
    if (change.patch && previous && !proven) await apply(sources.committed(change.path, previous));
    return { result: null, previous };
  }
  if (proven) {
    const isConverted =
      status &&
      previous &&
      sources.isOnDisk(status.path, previous) &&
      isDiskFile(status.disk) &&
      status.disk.blobId !== previous.id;
    const onDisk = isConverted ? asSeen(change, sources.committed(status.path, previous), means) : undefined;
    return { result: proven, isStored: true, previous, ...(onDisk && { local: { version: onDisk } }) };
  }
  if (dirty) {
    const committed = previous ? sources.committed(dirty.path, previous) : undefined;
    const mine = sources.onDisk(dirty.path);
    return resolveDirty(bound, { change, status: dirty, committed, mine, apply, warn: (text) => observer.warn(text) });
  }
  if (stored !== undefined) return { result: stored, previous };
  if (source === undefined || !previous) return { result: await apply(null), previous: null };
  const keepsContent = !replacesContent(change) && !change.edits && !change.patch;
  if (keepsContent && (previous.mode === MODE.submodule || sources.isTooLarge(source))) {
    return { result: { id: previous.id, mode: modeAfter(change, previous.mode) }, previous };
  }
  const result = await apply(sources.committed(source, previous));
  // Writing these very bytes keeps what a checkout would drop: the user's line endings, or what a filter strips.
  return { result, previous, ...(sources.isOnDisk(source, previous) && { local: { version: result } }) };
}

/** The same change in the form that the user has on disk, if it fits there too. */
function asSeen(change: FileChange, onDisk: Version, means: Means): Version | undefined {
  try {
    return transform(change, onDisk, { ...means, allowPlaceholders: true });
  } catch (error) {
    if (error instanceof MfcError) return undefined;
    throw error;
  }
}

async function missingFile({ state }: Resolver, file: string): Promise<MfcError> {
  const problem = (what: string, hint: string): MfcError =>
    refusal([{ code: "FILE_MISSING", file, message: `${file} ${what}.`, hint }]);
  if (await state.base.treeId(file)) return problem("is a folder, not a file", "List each of its files.");
  const namesakes = await state.base.filesNamed(splitPath(file)[1]);
  const longer = namesakes.filter((other) => other.endsWith(`/${file}`));
  const meant = (longer.length > 0 ? longer : namesakes).slice(0, 3);
  if (meant.length > 0)
    return problem(`does not exist, but ${meant.join(" and ")} does`, "Give the path from the repository's root.");
  return problem("does not exist", 'Correct the path, or use the operation "create".');
}
