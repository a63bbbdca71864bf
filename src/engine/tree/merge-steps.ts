import { listSome, required } from "../../base/collections.js";
import { readPatches } from "../../formats/read-patches.js";
import { buildTree } from "../../git/objects/build-tree.js";
import { compareTrees, emptyTree } from "../../git/objects/diff.js";
import { commitBeforeRemoval } from "../../git/refs/history.js";
import type { Conflict, MergePlace } from "../../merge/conflict.js";
import { describeConflicts } from "../../merge/describe.js";
import { mergePlace, mergeTrees } from "../../merge/merge.js";
import { isRegular, MODE, sameEntry, type EntryChange } from "../../model/entry.js";
import type { Problem } from "../../model/errors/error-report.js";
import { touchedPathsOf, type FileChange } from "../../model/plan.js";
import type { ResolvedConflict } from "../../model/results.js";
import type { Base } from "../repo/base.js";
import { patchStored } from "../repo/blob-patch.js";
import { storedChange } from "../repo/commits.js";
import type { Context } from "../repo/context.js";
import { pathValidator } from "../repo/paths.js";
import { readRepoState } from "../repo/state.js";
import type { BoundPlan, Step } from "./bound-plan.js";

const HINT = "Undo the later change first, or make this one by hand; `git log` on that file shows what happened.";

/**
 * Adapts the plan to `base`. Some steps say which version of their file they start from: those of `undo`, `run`, a
 * build, and a diff with blob ids. If the base has another version, such a step is merged three ways. A diff that
 * conflicts is left as it is, and is later placed by its context lines.
 */
export async function mergeSteps(bound: BoundPlan, base: Base): Promise<BoundPlan> {
  const { context, steps } = bound;
  const sound = steps.filter((step) => step.problems.length === 0);
  const stored = sound.flatMap(({ change: { path, stored: sides } }) => (sides ? { path, ...sides } : []));
  const diffs = (await Promise.all(sound.map(({ change }) => diffAsStored(context, base, change)))).flat();
  let merged = await mergeChanges(context, base, [...stored, ...diffs], "regenerate");
  if (merged?.conflicts && diffs.length > 0) merged = await mergeChanges(context, base, stored, "regenerate");
  if (!merged) return bound;

  const { changes, given, resolved } = merged;
  const conflicts = merged.conflicts?.map(({ file }) => file);
  const shown = (merged.conflicts ?? []).filter(({ places, lockfile }) => places.length > 0 || lockfile);
  const names = { ours: base.target.name, theirs: "This change" };
  const described = await describeConflicts(context.repository.git, shown, { tip: base.commit, names });
  const ruleFor = (path: string): string | undefined => resolved.find(({ file }) => file === path)?.rule;
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const snapshot = context.session.objects.at(base.commit);
  // A conflict can be at a path that the plan does not name, such as a file's new name.
  const blamed = conflicts && (conflicts.some((file) => given.has(file)) ? conflicts : [...given].slice(0, 1));
  const own = await Promise.all(
    steps.map(async (step): Promise<Step> => {
      const { path, patch: _patch, ...change } = step.change;
      const problems = described.filter(({ file }) => file === path).map((one) => ({ ...one, hint: one.hint ?? HINT }));
      if (problems.length > 0) return { ...step, problems };
      if (blamed?.includes(path))
        return { ...step, problems: [conflictIn(conflicts?.includes(path) ? path : listSome(conflicts ?? []), path)] };
      if (!given.has(path)) return step;
      const current = await snapshot.entry(path);
      return {
        ...step,
        change: { ...change, ...storedChange(byPath.get(path) ?? { path, before: current, after: current }) },
        resolvedBy: ruleFor(path),
      };
    }),
  );
  const validate = pathValidator(context);
  const named = new Set(steps.flatMap((step) => touchedPathsOf(step.change)));
  const moved = changes.filter(({ path }) => !given.has(path)).map(storedChange);
  const phase = steps.at(-1)?.phase ?? 0;
  const more = moved.map((change) => ({
    change,
    phase,
    resolvedBy: ruleFor(change.path),
    problems: named.has(change.path) ? [conflictIn(change.path, change.path)] : validate(change),
  }));
  return { ...bound, steps: [...own, ...more] };
}

function conflictIn(names: string, file: string): Problem {
  const message = `${names} has been changed, moved or deleted since, in a way that conflicts with this change.`;
  return { code: "MERGE_CONFLICT", file, message, hint: HINT };
}

interface MergedChanges {
  given: Set<string>;
  /** What the merge changes in the base. */
  changes: EntryChange[];
  resolved: ResolvedConflict[];
  conflicts?: Conflict[];
}

/** Returns `undefined` if every change starts from the version that the base has. */
export async function mergeChanges(
  context: Context,
  base: Base,
  changes: EntryChange[],
  lockfiles?: MergePlace["lockfiles"],
): Promise<MergedChanges | undefined> {
  const { session, repository } = context;
  const snapshot = session.objects.at(base.commit);
  const current = await Promise.all(changes.map(({ path }) => snapshot.entry(path)));
  if (changes.every(({ before }, at) => sameEntry(before, current[at] ?? null))) return undefined;

  // To see a rename, git needs an ancestor from before it.
  const missing = changes.filter(({ before }, at) => before && !current[at]).map(({ path }) => path);
  const earlier =
    base.commit && missing.length > 0 ? await commitBeforeRemoval(repository.git, base.commit, missing) : null;
  const writer = await session.objects.writer();
  const treeWith = (side: "before" | "after"): Promise<string> =>
    buildTree(
      writer,
      session.objects.at(earlier ?? base.commit),
      changes.map((change) => [change.path, change[side]]),
    );
  const sides = {
    base: await treeWith("before"),
    ours: base.commit ?? emptyTree(repository),
    theirs: await treeWith("after"),
  };
  const merge = await mergeTrees(mergePlace(context, (base.checkout ?? repository).git, lockfiles), sides);
  const given = new Set(changes.map(({ path }) => path));
  if (merge.conflicts) return { given, changes: [], resolved: [], conflicts: merge.unresolved };
  const compared = await compareTrees(repository, base.commit, merge.tree);
  return { given, changes: compared.changes, resolved: merge.resolved ?? [] };
}

/**
 * Turns a diff that git made from an older version of a file into the two versions, if the repository has the older
 * one.
 */
async function diffAsStored(context: Context, base: Base, change: FileChange): Promise<EntryChange[]> {
  const { repository, session } = context;
  const { operation, path, patch } = change;
  const patches = operation === "modify" && patch !== undefined ? readPatches(change) : [];
  const short = patches[0]?.kind === "diff" ? patches[0].ids?.before : undefined;
  const current = short === undefined ? null : await session.objects.at(base.commit).entry(path);
  if (short === undefined || current?.id.startsWith(short) || !isRegular(current?.mode ?? MODE.file)) return [];
  // A diff against the user's staged version is about their uncommitted work, which `--dirty` deals with.
  if (
    (await readRepoState(context, base, [path])).statuses.get(path)?.index?.id.startsWith(short) &&
    base.commit === base.head
  )
    return [];
  const { status, stdout } = await repository.git.attempt(["rev-parse", "--quiet", "--verify", `${short}^{blob}`]);
  if (status !== 0) return [];
  const before = { id: stdout.toString().trim(), mode: current?.mode ?? MODE.file };
  const patched = await patchStored(context, change, patches, before);
  if (!patched) return [];
  const [id] = await (await session.objects.writer()).writeBlobs([patched.bytes]);
  return [{ path, before, after: { id: required(id), mode: patched.mode } }];
}
