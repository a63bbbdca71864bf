// Finds the pairs of worktrees whose work conflicts with each other, although each could land by itself.

import pLimit from "p-limit";
import { getOrCreate } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { namedTarget } from "../../git/refs/branches.js";
import { mergePlace, mergeTrees } from "../../merge/merge.js";
import { MfcError } from "../../model/errors/errors.js";
import type { StatusOptions } from "../../model/work-options.js";
import type { WorktreeStatus } from "../../model/worktrees.js";
import { Cache } from "../../store/cache.js";
import type { NamedCheckout } from "../names.js";
import { sourceIn } from "../source.js";
import { takeWork } from "../take.js";
import type { Overview } from "../targets/overview.js";
import { routeOf } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { tipFor } from "../targets/tip.js";
import { preview } from "../unlanded.js";
import { writingTo } from "./scratch.js";
import type { WorkSummary } from "./summary.js";

export interface Summarised extends NamedCheckout {
  summary: WorkSummary;
}

type Overlaps = NonNullable<WorktreeStatus["overlaps"]>;

/** Merges only the pairs that change the same file on the same target, and caches each result. */
export async function findOverlaps(
  bare: Context,
  overview: Overview,
  all: Summarised[],
  { branch }: StatusOptions,
): Promise<Map<Summarised, Overlaps>> {
  const found = new Map<Summarised, Overlaps>();
  const pairs = all.flatMap((one, at) => {
    const files = new Set(one.summary.changed);
    return all
      .slice(at + 1)
      .filter(
        ({ summary }) => summary.target === one.summary.target && summary.changed?.some((file) => files.has(file)),
      )
      .map((other) => [one, other] as const);
  });
  if (pairs.length === 0) return found;

  const folder = bare.session.scratch();
  const inScratch = async <T>(
    one: Summarised,
    action: (there: ReturnType<typeof writingTo>) => Promise<T>,
  ): Promise<T> => {
    const there = writingTo(folder, bare, one.checkout);
    return action(there).finally(() => there.context.session.objects.close());
  };
  const trees = new Map<Summarised, Promise<[string, string]>>();
  const sidesOf = (one: Summarised): Promise<[string, string]> =>
    getOrCreate(trees, one, () =>
      inScratch(one, async ({ context, checkout }) => {
        const source = await sourceIn(context, checkout);
        const route = await routeOf(context, overview, source, { branch });
        const ruled = await underRules(context, route.target);
        return (await preview(ruled, await takeWork(ruled, source, route), await tipFor(context, route))).sides();
      }),
    );
  const conflictsOf = (one: Summarised, other: Summarised): Promise<string[]> =>
    inScratch(one, async ({ context, checkout }) => {
      const [base, ours] = await sidesOf(one);
      const [otherBase, theirs] = await sidesOf(other);
      if (base !== otherBase) return [];
      const ruled = await underRules(context, namedTarget(one.summary.target ?? ""));
      return (await mergeTrees(mergePlace(ruled, checkout.git, "foresee"), { base, ours, theirs })).conflicts ?? [];
    });

  const cache = new Cache<Map<string, string[]>>(bare.repository.stateDir, "overlaps", 1);
  const [earlier, current] = [cache.read(), new Map<string, string[]>()];
  const verdicts = await pLimit(4).map(pairs, async ([one, other]) => {
    const key = [one.summary.tip, other.summary.tip, one.summary.tree, other.summary.tree].join();
    try {
      const files = earlier?.get(key) ?? (await conflictsOf(one, other));
      current.set(key, files);
      return { one, other, files };
    } catch (error) {
      // The worktree has changed since its summary, as when a rebase began.
      if (!(error instanceof MfcError) || bare.signal?.aborted) throw error;
      return { one, other, files: [] };
    }
  });
  if ([...current.keys()].some((key) => !earlier?.has(key))) cache.write(current);
  const add = (to: Summarised, { checkout, branch: name }: Summarised, files: string[]): void =>
    void getOrCreate(found, to, () => []).push({ path: checkout.root, branch: name ?? null, files });
  for (const { one, other, files } of verdicts.filter((verdict) => verdict.files.length > 0)) {
    add(one, other, files);
    add(other, one, files);
  }
  return found;
}
