// What one worktree holds, compared with its target. This takes a dozen git commands, so `status` caches it.

import { globMatcher } from "../../base/globs.js";
import type { Context } from "../../engine/repo/context.js";
import { readIndex } from "../../git/checkout/index-file.js";
import { compareTrees, patchOf } from "../../git/objects/diff.js";
import { madeItsCommit } from "../../git/refs/reflog.js";
import { resolveTree } from "../../git/refs/refs.js";
import { readTarget, refuseOperationInProgress } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import type { StatusOptions } from "../../model/work-options.js";
import type { WorktreeStatus } from "../../model/worktrees.js";
import { undoOfLastLanding } from "../own-plans.js";
import { isAllSent } from "../pull-requests/sent.js";
import { filesWithMarkers } from "../screen/unresolved.js";
import { sourceIn } from "../source.js";
import { takeWork } from "../take.js";
import type { Overview } from "../targets/overview.js";
import { routeOf } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { tipFor } from "../targets/tip.js";
import { preview } from "../unlanded.js";
import { writingTo } from "./scratch.js";

export interface WorkSummary extends Pick<
  WorktreeStatus,
  "target" | "ahead" | "behind" | "uncommitted" | "conflicts" | "problem" | "diff"
> {
  /** Whether the worktree is its target's own checkout. */
  isOwn?: boolean;
  /** The tree of its work. Absent if landing it would change nothing on the target. */
  tree?: string;
  /** The files that it would change on the target. Absent if it conflicts. */
  changed?: string[];
  /** The files to which it adds conflict markers. */
  marked?: string[];
  /** If it has nothing to land: the plan that has undone its last landing. */
  undoneBy?: string;
  /** The target's commit that it was compared with. */
  tip?: string | null;
  /** The id of its record. `isSent` says whether its pull request has all its work. */
  record?: string;
  isSent?: boolean;
  /** Whether it has ever had work of its own. */
  hasWorked?: boolean;
  /** What to do about the `problem`. */
  hint?: string;
  /** When its HEAD last moved, in milliseconds. */
  movedAt?: number;
  /** The other branches that the summary depends on. Absent if the summary must not be cached. */
  dependsOn?: string[];
}

/** Takes no lock, and writes nothing to the repository. */
export async function summariseWork(
  bare: Context,
  overview: Overview,
  given: Checkout,
  { branch, diffOf }: StatusOptions,
): Promise<WorkSummary> {
  const { context, checkout } = writingTo(bare.session.scratch(), bare, given);
  const { repository, session } = context;
  const summary: WorkSummary = { ahead: 0, behind: 0, uncommitted: [], conflicts: [] };
  try {
    const source = await sourceIn(context, checkout, readTarget);
    summary.movedAt = source.headLog[0] && source.headLog[0].time * 1000;
    const route = await routeOf(context, overview, source, { branch });
    if (route.isOwn) return { ...summary, isOwn: true };
    summary.target = route.target.name;
    const tip = await tipFor(context, route);
    Object.assign(summary, { tip, record: route.record?.id });
    if (tip !== null && source.head !== null && tip !== source.head)
      summary.behind = Number(await repository.git.text(["rev-list", "--count", `${source.head}..${tip}`, "--"]));
    await refuseOperationInProgress(checkout, session.settings);
    const ruled = await underRules(context, route.target);
    const taken = await takeWork(ruled, source, route);
    summary.uncommitted = taken.work.paths;
    const { ahead, merge, sides } = await preview(ruled, taken, tip);
    const { record, destination } = route;
    const parent = overview.records.find(({ id }) => id === record?.parent?.id);
    const dependsOn = [
      route.target.name,
      ...(destination?.parents ?? []),
      ...(parent?.target === undefined ? [] : [parent.target]),
    ];
    const isEmpty = ahead === 0 && summary.uncommitted.length === 0;
    const hasWorked =
      !isEmpty || record?.landed !== undefined || [...source.reflog, ...source.headLog].some(madeItsCommit);
    if (isEmpty) return { ...summary, hasWorked, dependsOn, undoneBy: await undoOfLastLanding(context, route) };
    const [from, to] = await sides();
    const isThere = !merge.conflicts && (await resolveTree(repository.git, from)) === to;
    const changes = merge.conflicts ? undefined : (await compareTrees(repository, from, to)).changes;
    const isAllowed = globMatcher(ruled.config.allow ?? [], { ignoreCase: session.settings.isOn("core.ignorecase") });
    return {
      ...summary,
      ahead,
      conflicts: merge.conflicts ?? [],
      changed: changes?.map(({ path }) => path),
      marked: (await filesWithMarkers(session, changes ?? [])).filter((file) => !isAllowed(file)),
      undoneBy: isThere ? await undoOfLastLanding(context, route) : undefined,
      tree: isThere ? undefined : taken.work.tree,
      isSent: await isAllSent(context, taken, tip),
      hasWorked,
      dependsOn,
      ...(diffOf !== undefined && { diff: await patchOf(repository, from, to) }),
    };
  } catch (error) {
    if (!(error instanceof MfcError) || context.signal?.aborted) throw error;
    const unmerged = [...(await readIndex(checkout.git))].filter(([, entry]) => entry.unmerged).map(([file]) => file);
    return { ...summary, conflicts: unmerged, problem: error.message, hint: error.hint };
  } finally {
    await session.objects.close();
  }
}
