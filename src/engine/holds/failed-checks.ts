// Records a worktree's failed checks, and finds the tests that were deleted or skipped after one of them.

import { unique } from "../../base/collections.js";
import { decodeText } from "../../base/text.js";
import { compareTrees } from "../../git/objects/diff.js";
import { resolveTree } from "../../git/refs/refs.js";
import type { Checkout } from "../../git/repository.js";
import { isRegular, sameEntry, type Entry, type EntryChange } from "../../model/entry.js";
import { isCheckFailure } from "../../model/errors/codes.js";
import type { MfcError } from "../../model/errors/errors.js";
import { addToHistory, readHistory } from "../../store/worktree-history.js";
import type { Execution } from "../execution/execution.js";
import type { PlanRequest } from "../input/request.js";
import type { Context } from "../repo/context.js";
import { lostTests, mayHoldTests, type LostTest } from "./test-cases.js";

/** How many failures are looked at, besides the first since the last landing. Each costs a comparison of two trees. */
const LATEST_FAILURES = 5;

/** The worktree that the plan's work comes from, if that is known. */
function worktreeOf({ workFrom, options, context }: PlanRequest): Checkout | null {
  if (workFrom !== undefined) return workFrom;
  return options.unattended ? context.repository.checkout : null;
}

/** Adds a failed check, or a landing, to the history of the plan's worktree. */
export function noteOutcome(execution: Execution, error: MfcError | undefined, commit: string | undefined): void {
  const { context, planId, report } = execution;
  const { stateDir } = context.repository;
  const worktree = worktreeOf(execution);
  if (!worktree) return;
  if (commit !== undefined) addToHistory(stateDir, worktree, { type: "landed", planId, commit });
  if (!error || !isCheckFailure(error) || !report.proposed) return;
  const { base, tree } = report.proposed;
  addToHistory(stateDir, worktree, { type: "check-failed", planId, base: base.commit, tree });
}

/** `changes` are what the work now changes on the target. */
export async function testsLostSinceFailure(request: PlanRequest, changes: EntryChange[]): Promise<LostTest[]> {
  const { context } = request;
  const worktree = worktreeOf(request);
  const history = worktree ? readHistory(context.repository.stateDir, worktree.gitDir) : [];
  const [first, ...later] = history
    .slice(history.findLastIndex(({ type }) => type === "landed") + 1)
    .filter((entry) => entry.type === "check-failed");
  const lost = new Map<string, LostTest>();
  for (const failure of first ? [first, ...later.slice(-LATEST_FAILURES)] : []) {
    const since = changesSince(await failedWork(context, failure), changes);
    const texts = await Promise.all(
      since.map(async ({ path, before, after }) => ({
        path,
        before: await textOf(context, before),
        after: await textOf(context, after),
      })),
    );
    for (const test of lostTests(texts)) lost.set(test.path, test);
  }
  return [...lost.values()];
}

/**
 * What the work changed at the time of the failure. If git has pruned that tree, all of the present work counts as
 * later.
 */
async function failedWork(
  { repository }: Context,
  { base, tree }: { base: string | null; tree: string },
): Promise<EntryChange[]> {
  const found = await Promise.all([base ?? tree, tree].map((name) => resolveTree(repository.git, name)));
  return found.includes(null) ? [] : (await compareTrees(repository, base, tree)).changes;
}

/**
 * Compares only the files that the work touched, then or now, so that it is not blamed for what others have landed
 * meanwhile.
 */
function changesSince(failed: EntryChange[], present: EntryChange[]): EntryChange[] {
  const [then, now] = [failed, present].map((changes) => new Map(changes.map((change) => [change.path, change])));
  return unique([...failed, ...present].map(({ path }) => path))
    .filter(mayHoldTests)
    .map((path) => {
      const [old, current] = [then?.get(path), now?.get(path)];
      const before = old ? old.after : (current?.before ?? null);
      return { path, before, after: current ? current.after : (old?.before ?? null) };
    })
    .filter(({ before, after }) => !sameEntry(before, after));
}

async function textOf({ session }: Context, entry: Entry | null): Promise<string | null> {
  if (!entry || !isRegular(entry.mode)) return null;
  const bytes = await session.objects.reader.readIfSmall(entry.id);
  return bytes ? decodeText(bytes).text : entry.id;
}
