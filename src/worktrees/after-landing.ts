import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { isAncestor } from "../git/refs/refs.js";
import { toMfcError } from "../model/errors/errors.js";
import type { SourceSummary } from "../model/results.js";
import { SNAPSHOT_DAYS } from "../store/snapshot-store.js";
import { moveSource, type Ending } from "./move-source.js";
import { closeEnded, closeNote } from "./notes.js";
import { undoOfLastLanding } from "./own-plans.js";
import { pruneRecords } from "./record.js";
import { removeSource } from "./removal/remove-source.js";
import { openNotesOf, type Taken } from "./take.js";
import { recordTarget } from "./targets/route.js";

type Afterwards = Pick<SourceSummary, "moved" | "removed"> & { warnings: string[] };

/** Updates the source and its record after a landing. The work has landed, so a failure here is only a warning. */
export async function afterLanding(
  context: ConfiguredContext,
  ending: Ending,
  { hasCommit, remove }: { hasCommit: boolean; remove: boolean | undefined },
): Promise<Afterwards> {
  const { repository } = context;
  const { taken, note, landed, base } = ending;
  const { source, route, work } = taken;
  const { record, target, overview } = route;
  const done: Afterwards = { moved: false, removed: false, warnings: [] };
  const attempt = (what: string, action: () => Promise<boolean | void>): Promise<boolean> =>
    action().then(
      (answer) => answer !== false,
      (error: unknown) => (
        done.warnings.push(`${source.name} was not ${what}. ${toMfcError(error, context.signal).message}`),
        false
      ),
    );
  const closeEarlier = (which: "all" | "failed"): Promise<void> =>
    closeEnded(
      context,
      openNotesOf(context, source, route).filter(({ planId }) => work.earlier.includes(planId)),
      which,
    );
  if (!record || landed === undefined) {
    await closeNote(repository, note.planId, hasCommit);
    if (route.isOwn) await closeEarlier("all");
    return done;
  }

  // Leave a branch alone if it had nothing to land. It may be an old release.
  const isUntouched =
    !hasCommit &&
    work.paths.length === 0 &&
    work.head !== null &&
    (await isAncestor(repository.git, work.head, landed));
  if (isUntouched) await warnIfUndone(context, taken, done.warnings);
  else if (!route.isLongLived) {
    const latest = hasCommit ? { planId: note.planId, takenAt: work.takenAt } : record.landed;
    await attempt("recorded as landed", () =>
      recordTarget(context, overview, { ...record, landed: latest }, target, base ?? undefined),
    );
    done.moved = await attempt("moved to the landed commit; the next `land` brings only what is new", () =>
      moveSource(context, { ...ending, landed }, hasCommit, (text) => done.warnings.push(text)),
    );
  }
  const isSettled =
    done.moved || (route.isLongLived && work.paths.length === 0 && work.only === undefined && hasCommit);
  if (isSettled || !hasCommit) await closeNote(repository, note.planId, hasCommit);
  await closeEarlier(isSettled ? "all" : "failed");

  if (remove && route.isLongLived) done.warnings.push(`${source.name} was not removed, since other work lands on it.`);
  else if (remove && (done.moved || isUntouched)) {
    done.removed = await attempt("removed", async () => {
      const { kept } = await removeSource(context, source, landed);
      if (kept !== undefined)
        done.warnings.push(`The ignored files of ${source.name} are kept for ${SNAPSHOT_DAYS} days, in ${kept}.`);
    });
    await pruneRecords(context);
    if (done.removed) await closeEarlier("all");
  }
  return done;
}

async function warnIfUndone(context: Context, { source, route }: Taken, warnings: string[]): Promise<void> {
  const undo = await undoOfLastLanding(context, route);
  if (undo !== undefined)
    warnings.push(
      `The last landing of ${source.name} was undone. \`git mfc undo ${undo}\` brings it back, if that is wanted.`,
    );
}
