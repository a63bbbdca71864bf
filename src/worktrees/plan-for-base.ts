import { listSome } from "../base/collections.js";
import type { PlanForBase } from "../engine/draft.js";
import type { Execution } from "../engine/execution/execution.js";
import { titleOf } from "../engine/input/commit-message.js";
import { orderInput } from "../engine/input/read-input.js";
import { changesBetween, storedChange } from "../engine/repo/commits.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { pathValidator } from "../engine/repo/paths.js";
import { compareTrees } from "../git/objects/diff.js";
import type { PastCommit } from "../git/refs/history.js";
import type { Conflict, MergePlace } from "../merge/conflict.js";
import { describeConflicts } from "../merge/describe.js";
import { mergePlace } from "../merge/merge.js";
import { replayCommits } from "../merge/replay-commits.js";
import type { EntryChange } from "../model/entry.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import type { ResolvedConflict } from "../model/results.js";
import { findDependencies } from "../workspace/supply/dependencies.js";
import { isManifest } from "../workspace/supply/manifests.js";
import { gitHint, syncHint } from "./conflict-hint.js";
import { measure, type Measured, type MeasureOptions } from "./measure/measure.js";
import type { Allowance } from "./screen/allowance.js";
import { screenMessages, screenWork } from "./screen/screen.js";
import type { Source } from "./source.js";
import { squash } from "./squash.js";
import { committedCopies } from "./supplied.js";
import { canBeMarked } from "./sync/prepare.js";
import type { Taken } from "./take.js";
import { teamRemote } from "./targets/tip.js";

export interface WorkToLand extends Taken, MeasureOptions {
  message: string | undefined;
  keepCommits: boolean;
  allowance: Allowance;
  onMeasured: (measured: Measured) => Promise<void>;
  /** Git's name for the target, if that is a remote-tracking branch. */
  upstreamName?: string;
  /** Puts the work on a commit other than the target's. */
  onto?: (place: MergePlace, own: Merged) => Promise<Merged>;
}

/** Work that has been merged with its target. */
export interface Merged {
  tree: string;
  resolved?: ResolvedConflict[];
  /** The commit that the work will be built on. `commits` are the source's commits that this one lacks. */
  parent: string | null;
  commits: PastCommit[];
}

/** Turns the work into a plan, by merging it again with each base. */
export function planFromWork(execution: Execution, given: WorkToLand): PlanForBase {
  const { context, target } = execution;
  const { source, route, work, message, keepCommits, allowance } = given;
  return async (start) => {
    let base = start;
    if (base.head === null && route.overview.local.has(target.name))
      throw new MfcError("BRANCH_MOVED", `${target.name} was deleted while the work waited.`, { hint: "Land again." });
    const place = mergePlace(context, (base.checkout ?? context.repository).git, "regenerate");
    const measured = await measure(context, place.git, given, base.commit, { ...given, lockfiles: place.lockfiles });
    await given.onMeasured(measured);
    const { after, merge } = measured;
    const refusal = (left: Conflict[], { isOfOneCommit = false } = {}): Promise<MfcError> =>
      conflict(execution, given, base.commit, left, isOfOneCommit, after);
    if (merge.conflicts) throw await refusal(merge.unresolved);
    const own = { ...merge, parent: base.commit, commits: measured.commits };
    const { tree, resolved, parent, commits } = (await given.onto?.(place, own)) ?? own;
    if (parent !== base.commit) base = { ...base, head: parent, commit: parent, parent };
    const { changes } = await compareTrees(context.repository, base.commit, tree);

    const series =
      keepCommits && changes.length > 0 ? await replayCommits(place, commits, base.commit) : { commits: [] };
    if (series.conflicts) throw await refusal(series.unresolved, { isOfOneCommit: true });
    // The commit that has the merged tree is left out here, because the plan's own commit takes its place.
    const end = series.commits.findIndex((one) => one.tree === tree);
    const earlier = end === -1 ? series.commits : series.commits.slice(0, end);
    await assertAllowed(context, earlier);
    const copies = await committedCopies(context, source.checkout, changes);
    await screenWork(
      execution,
      { base: base.commit, tree, changes, copies, kept: earlier, uncommitted: work },
      allowance,
    );
    const described = squash(keepCommits ? series.commits.slice(earlier.length, earlier.length + 1) : commits, message);
    await screenMessages([described, ...earlier].map((one) => one.message));

    const isOwn = source.checkout !== null && source.checkout.gitDir === base.checkout?.gitDir;
    const featureId = isOwn ? titleOf(described, described.message ?? execution.options.defaultMessage) : source.name;
    const ordered = await orderInput(execution, {
      featureId,
      ...described,
      phases: [{ files: changes.map(storedChange) }],
    });
    return {
      ordered,
      resolved,
      base: {
        ...base,
        parent: earlier.at(-1)?.commit ?? base.parent,
        commitsBefore: earlier.length,
        committedOn: source.key === undefined ? undefined : source.target,
        dependenciesFrom: (await hasOwnDependencies(context, source, changes)) ? source : undefined,
        ownWork: isOwn ? work : undefined,
      },
    };
  };
}

/** With --keep-commits, no commit may touch a protected file, even if a later one reverts that. */
async function assertAllowed(context: ConfiguredContext, commits: PastCommit[]): Promise<void> {
  if (!context.config.protect?.length && !context.namesCommands) return;
  for (const { parent, commit } of commits)
    refuseIfAny((await changesBetween(context, parent, commit)).flatMap(pathValidator(context)));
}

/**
 * Whoever changes a manifest usually installs in their own worktree. If there is a set-up command, that is more
 * reliable.
 */
async function hasOwnDependencies(
  { config }: ConfiguredContext,
  { checkout }: Source,
  changes: EntryChange[],
): Promise<boolean> {
  if (!checkout || config.worktree?.setup !== undefined || !changes.some(({ path }) => isManifest(path))) return false;
  return (await findDependencies(checkout, [])).length > 0;
}

async function conflict(
  { context, target, options }: Execution,
  given: WorkToLand,
  tip: string | null,
  conflicts: Conflict[],
  isOfOneCommit: boolean,
  after: string | undefined,
): Promise<MfcError> {
  const { source, route, message: subject = options.defaultMessage } = given;
  const isPushed = options.push !== undefined;
  const upstream = given.upstreamName ?? (isPushed ? `${options.push}/${target.name}` : target.name);
  const syncsWithIt = !isPushed || teamRemote(route.overview, route.record) === options.push;
  // `sync` would refuse work that needs --again.
  const canSync = source.isLinked && !route.isOwn && syncsWithIt && !isOfOneCommit && !given.again;
  const hint =
    canSync && canBeMarked(conflicts)
      ? syncHint(given)
      : gitHint(given, { upstream, after, subject, how: isOfOneCommit ? "rebase" : undefined });
  const names = { ours: target.name, theirs: source.name };
  const described = await describeConflicts(context.repository.git, conflicts, { tip, names });
  const problems = described.map((problem) => ({ ...problem, hint: problem.hint ?? hint }));
  const files = listSome(conflicts.map(({ file }) => file)) || "a folder that was renamed";
  return new MfcError("MERGE_CONFLICT", `${source.name} conflicts with ${target.name} in ${files}.`, {
    hint,
    problems,
  });
}
