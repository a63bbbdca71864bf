import { listSome, required, unique } from "../../base/collections.js";
import { recoverUnderLock } from "../../engine/recovery/recover.js";
import { tipOf } from "../../engine/repo/commits.js";
import { withCheckout, type ConfiguredContext, type Context } from "../../engine/repo/context.js";
import { lockTimeoutOf, waitForRepositoryLock } from "../../engine/repo/lock.js";
import { updatesKeepingEdits } from "../../engine/tree/keep-edits.js";
import { discardJournal } from "../../git/landing/journal.js";
import { landCommit } from "../../git/landing/land.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { compareTrees } from "../../git/objects/diff.js";
import { isAncestor } from "../../git/refs/refs.js";
import type { Checkout } from "../../git/repository.js";
import { describeConflicts } from "../../merge/describe.js";
import type { EntryChange } from "../../model/entry.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { SyncedWorktree } from "../../model/worktrees.js";
import { Claim } from "../../store/claims.js";
import { newId } from "../../store/ids.js";
import { gitHint } from "../conflict-hint.js";
import { stagedOnly } from "../move-source.js";
import { closeEnded } from "../notes.js";
import { lastingSnapshot } from "../snapshots/find.js";
import { sourceIn } from "../source.js";
import { updateSupplied } from "../supplied.js";
import { openNotesOf, takeWork, type Taken } from "../take.js";
import { readOverview } from "../targets/overview.js";
import { recordTarget, routeOf } from "../targets/route.js";
import { underRules } from "../targets/rules.js";
import { teamRemote, tipFor } from "../targets/tip.js";
import { manifestsToInstall, updateDependencies } from "./dependencies.js";
import { fromTargetTip, markedFiles } from "./prepare.js";
import { isAsLeft } from "./reflog.js";
import { fromRequest, requestHead } from "./request.js";

/** The sync starts again if something is committed or saved at that very moment. */
const MOST_TRIES = 5;

export interface SyncRules {
  branch?: string;
  /** Whether a conflict is written into the files. Otherwise it leaves the worktree as it is. */
  marks: boolean;
  ifIdle?: boolean;
  /**
   * Says why the worktree must be left alone, if it must. It is called at the start, and again just before anything
   * changes.
   */
  objection?: (isLastCall: boolean) => string | undefined;
}

type Outcome = Omit<SyncedWorktree, "name" | "path" | "warnings">;

/**
 * Brings a worktree's target into it, as a landing with a journal. A failure is reported in the result, and not thrown.
 */
export async function syncWorktree(
  context: Context,
  { checkout, name }: { checkout: Checkout; name: string },
  rules: SyncRules,
): Promise<SyncedWorktree> {
  const warnings = new Set<string>();
  const warn = (message: string): void => void warnings.add(message);
  const outcome = await withCheckout(context, checkout, async (there): Promise<Outcome> => {
    // Bring in what was pushed to its pull request first. The target follows, unless that has left conflict markers.
    let first: Outcome | undefined;
    for (let tries = 0; tries < MOST_TRIES; tries += 1) {
      const done = await attempt(there, checkout, rules, warn).catch((thrown: unknown) => {
        if (!first || context.signal?.aborted) throw thrown;
        warn(`${first.target} was not brought in. ${toMfcError(thrown).message}`);
        return { status: "current" } as Outcome;
      });
      if (done?.status === "synced" && done.from !== undefined) first = done;
      else if (done) return first ? together(first, done) : done;
    }
    if (first) return first;
    const hint = "Stop whatever writes there, then try again.";
    throw new MfcError("BRANCH_MOVED", `The files in ${checkout.root} keep changing.`, { hint });
  }).catch((thrown: unknown): Outcome => {
    if (context.signal?.aborted) throw thrown;
    const error = toMfcError(thrown).report();
    return { status: "left", reason: error.message, error };
  });
  return { name, path: checkout.root, ...outcome, warnings: [...warnings] };
}

function together(first: Outcome, second: Outcome): Outcome {
  if (second.commit === undefined) return first;
  const files = unique([...(first.files ?? []), ...(second.files ?? [])]);
  const resolved = [...(first.resolved ?? []), ...(second.resolved ?? [])];
  return { ...second, from: first.from, before: first.before, files, resolved };
}

/** Gives `undefined` if the worktree changed meanwhile. */
async function attempt(
  bare: Context,
  checkout: Checkout,
  rules: SyncRules,
  warn: (message: string) => void,
): Promise<Outcome | undefined> {
  const [source, overview] = await Promise.all([sourceIn(bare, checkout), readOverview(bare)]);
  const route = await routeOf(bare, overview, source, { branch: rules.branch });
  const target = route.target.name;
  if (route.isOwn)
    throw new MfcError(
      "USAGE",
      `Work in ${checkout.root} lands on ${target} itself, so there is nothing to bring in.`,
      {
        hint: "Name another worktree, use --all, or name a branch to bring in with --branch.",
      },
    );
  const { git } = checkout;
  const targetTip = await tipFor(bare, route);
  const has = async (commit: string | undefined): Promise<boolean> =>
    commit === undefined || (source.head !== null && (await isAncestor(git, commit, source.head)));
  if (targetTip === null) return { status: "current", target };
  const [hasTarget, hasRequest] = await Promise.all([has(targetTip), rules.ifIdle || has(requestHead(route))]);
  if (hasTarget && hasRequest) return { status: "current", target };

  const context = await underRules(bare, route.target);
  (await updateSupplied(context, checkout)).forEach(warn);
  const taken = await takeWork(context, source, route);
  const reason = rules.ifIdle && !isAsLeft(taken) ? "It has changed since mfc left it." : rules.objection?.(false);
  if (reason !== undefined) return { status: "left", target, reason };
  refuseWhileLanding(context, taken);
  const incoming =
    (hasRequest ? undefined : await fromRequest(context, taken, targetTip)) ??
    (hasTarget ? undefined : await fromTargetTip(context, taken, targetTip));
  if (!incoming) return { status: "current", target };
  const { name, tip, merge, isTarget } = incoming;
  const names = { ours: name, theirs: source.name };
  const files = merge.conflicts
    ? rules.marks && (await markedFiles(context, names, merge))
    : await throwawayCommit(git, merge.tree);
  let conflict: MfcError | undefined;
  if (merge.conflicts) {
    const isFetched = isTarget && tip !== (await tipOf(context, route.target));
    const upstream = isFetched ? `${teamRemote(overview, route.record)}/${name}` : name;
    const hint = files
      ? "Edit the marked places so that they keep what both sides meant, and remove the markers. No git command is needed."
      : rules.marks
        ? `No markers can show that. ${gitHint(taken, { upstream, after: incoming.after })}`
        : undefined;
    const problems = await describeConflicts(git, merge.unresolved, { tip, names, isMarked: !!files });
    const message = `${source.name} conflicts with ${name} in ${listSome(merge.conflicts) || "a folder that was renamed"}.`;
    conflict = new MfcError("MERGE_CONFLICT", message, { hint, problems });
  }
  if (!files) throw required(conflict);

  const manifests = await manifestsToInstall(context, taken.work.snapshot, files);
  if (rules.ifIdle && (incoming.hasWork || manifests.length > 0)) {
    const why = manifests.length > 0 ? `${target} has changed ${listSome(manifests)}.` : "It has work to land.";
    return { status: "left", target, reason: why };
  }
  const moved = await move(context, taken, { ...(await incoming.next()), files, tip, isTarget }, rules, warn);
  if (!moved || moved.status === "left") return moved && { ...moved, target };
  const change = { manifests, files, conflicts: merge.conflicts ?? [] };
  await updateDependencies(context, checkout, change).then(
    (warnings) => warnings.forEach(warn),
    (error: unknown) => warn(`The dependencies are not up to date. ${toMfcError(error, context.signal).message}`),
  );
  return {
    ...moved,
    target,
    ...(!isTarget && { from: name }),
    resolved: merge.resolved,
    ...(conflict && { status: "conflict", error: conflict.report() }),
  };
}

function refuseWhileLanding(context: Context, { source, route }: Taken): void {
  const note = openNotesOf(context, source, route).find(({ planId }) =>
    Claim.isHeld(context.repository.stateDir, planId),
  );
  if (note)
    throw new MfcError("BRANCH_MOVED", `The work of ${source.name} is being landed just now.`, {
      hint: `Try again after \`git mfc wait ${note.planId}\`.`,
    });
}

/** `files` is a commit of what the worktree is to hold. */
async function move(
  context: ConfiguredContext,
  taken: Taken,
  {
    commit,
    reason,
    files,
    tip,
    isTarget,
  }: Record<"commit" | "reason" | "files" | "tip", string> & { isTarget: boolean },
  rules: SyncRules,
  warn: (message: string) => void,
): Promise<Outcome | undefined> {
  const { repository, session } = context;
  const { source, route, work } = taken;
  const checkout = required(source.checkout ?? undefined);
  const planId = newId();
  const lock = await waitForRepositoryLock(context, planId);
  try {
    (await recoverUnderLock(context, lock)).warnings.forEach(warn);
    refuseWhileLanding(context, taken);
    const from = await sourceIn(context, checkout);
    if (from.head !== work.head || from.target.ref !== source.target.ref) return undefined;
    const before = await lastingSnapshot(context, checkout, "sync");
    const committed = await compareTrees(repository, from.head, commit);
    const onDisk = (await compareTrees(repository, work.snapshot, files)).changes;
    const paths = onDisk.map(({ path }) => path);
    // Stage each updated file that the new commit lacks as a new file.
    const staged: EntryChange[] = [];
    for (const change of onDisk)
      if (change.after && !(await session.objects.at(commit).entry(change.path))) staged.push(change);
    const wanted = { snapshot: work.snapshot, landed: files, paths };
    const updates = await updatesKeepingEdits(context, from, wanted, [...committed.changes, ...staged]);
    const objection = rules.objection?.(true);
    if (objection !== undefined) return { status: "left", reason: objection };

    const listing = ["rev-list", "--objects", "--no-object-names", commit, "--not", tip, from.head ?? tip, "--"];
    const made = (await repository.git.text(listing)).split("\n").filter(Boolean);
    const landing = { planId, from, commit, reason, objects: made, movesSource: true, ...updates };
    const outcome = await landCommit(session, landing, {
      lock: lock.fd,
      timeout: lockTimeoutOf(context, planId),
      warn,
    });
    if (outcome.status === "outdated") return undefined;
    discardJournal(repository, outcome.journal);
    stagedOnly(updates).forEach(warn);
    if (isTarget && route.record && !route.isLongLived)
      await recordTarget(context, route.overview, route.record, route.target, tip);
    const earlier = openNotesOf(context, source, route).filter((note) => work.earlier.includes(note.planId));
    await closeEnded(context, earlier, "all");
    return { status: "synced", commit, before: before.id, files: paths };
  } finally {
    lock.release();
  }
}
