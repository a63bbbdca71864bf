// Applies a build's checkpoints again, on top of another commit.
import {
  applySource,
  changesBetween,
  commitsBetween,
  forkPoint,
  moveBranch,
  setRef,
  tipOf,
  type Context,
  type PlanRequest,
  type Target,
} from "../../engine/index.js";
import type { BuildRecord } from "../../model/build.js";
import { MfcError } from "../../model/errors/errors.js";
import type { FileChange, PlanInput } from "../../model/plan.js";
import type { ExecutionResult } from "../../model/results.js";
import type { BuildSession } from "./session.js";
import { branchOf } from "./summary.js";

/** The ref on which the new commits are made, before a branch moves to the last of them. */
export function seriesOf({ id }: BuildRecord): Target {
  return { ref: `refs/mfc/builds/${id}`, name: `mfc/${id}` };
}

interface ReplayedCheckpoint {
  checkpoint: string;
  plan: PlanInput;
  /** `parent` and `commit` are equal if the checkpoint was dropped, or if its change was already there. */
  parent: string | null;
  commit: string | null;
}

interface ReplayOptions {
  noVerify?: boolean;
  /** Checkpoints to leave out. */
  dropped?: string[];
  /** Returns the files for a commit. `message` is the checkpoint's message, or `undefined` for the last checkpoint. */
  amend?: (request: PlanRequest, files: FileChange[], message: string | undefined) => Promise<FileChange[]>;
}

/**
 * Applies each checkpoint on top of `onto` without checks, and stops at the first that fails. If a hook refuses a
 * checkpoint, it is squashed into the next one. A repair comes last, and could otherwise never fix it.
 */
export async function replay(
  session: BuildSession,
  onto: string | null,
  { noVerify, amend, dropped }: ReplayOptions,
): Promise<{ steps: ReplayedCheckpoint[]; failure?: ExecutionResult }> {
  const { record } = session;
  const series = seriesOf(record);
  const checkpoints = await session.look(async (context) => {
    await setRef(context, series, onto);
    const tip = await tipOf(context, branchOf(record));
    return tip === null ? [] : commitsBetween(context, record.base, tip);
  });
  const steps: ReplayedCheckpoint[] = [];
  let refused: string[] = [];
  for (const [index, { commit: checkpoint, message: own }] of checkpoints.entries()) {
    const previous = steps.at(-1) ?? { checkpoint: record.base, commit: onto };
    if (dropped?.includes(checkpoint)) {
      steps.push({ checkpoint, plan: {}, parent: previous.commit, commit: previous.commit });
      continue;
    }
    const isLast = index === checkpoints.length - 1;
    const message = [...refused, own].join("\n");
    const result = await session.step(series, { skipChecks: true, noVerify }, async (request) => {
      const changes = await changesBetween(request.context, previous.checkpoint, checkpoint);
      const files = (await amend?.(request, changes, isLast ? undefined : message)) ?? changes;
      const plan = { featureId: record.specId, message: message.replace(/^Change-Plan: .*\n?/gm, ""), files };
      return { plan, ...(await applySource(request, plan)) };
    });
    if (result.error?.code === "HOOK_FAILED" && !isLast) {
      refused.push(own);
      continue;
    }
    if (result.error) return { steps, failure: result };
    if (refused.length > 0)
      session.warn(`A hook refused "${message.split("\n")[0]}" on its own, so it shares a commit with later work.`);
    refused = [];
    steps.push({ checkpoint, plan: result.plan, parent: previous.commit, commit: result.commit ?? previous.commit });
  }
  return { steps };
}

/** Records each attempt's new commit. Call this once the build's branch has moved. */
export function adoptReplay({ attempts }: BuildRecord, steps: ReplayedCheckpoint[]): void {
  const remade = new Map(steps.map(({ checkpoint, commit }) => [checkpoint, commit]));
  for (const attempt of attempts) {
    attempt.commit = attempt.isOutdated ? undefined : (remade.get(attempt.commit ?? "") ?? attempt.commit);
  }
}

/** The target's commit. Throws if the target was deleted, because landing would create it again with no history. */
export async function targetTip(session: BuildSession): Promise<string | null> {
  const { target, base, settings } = session.record;
  const head = await session.look((context) => tipOf(context, target));
  if (head !== null || base === null || settings.autoCommit === false) return head;
  throw new MfcError("UNKNOWN_BRANCH", `The build is for ${target.name}, and that branch is gone.`, {
    hint: `Make it again with \`git branch ${target.name}\`, then resume.`,
  });
}

/**
 * Updates the record's base from git. The user may have rebased the build's branch, or a kill may have come after the
 * branch moved and before the record was saved.
 */
export async function findBase(context: Context, record: BuildRecord): Promise<void> {
  const [head, tip] = await Promise.all([tipOf(context, record.target), tipOf(context, branchOf(record))]);
  if (head !== null && tip !== null) record.base = await forkPoint(context, branchOf(record), head, record.base);
}

/**
 * Rebases the checkpoints onto the target's new commits. After a conflict they stay where they are, and the landing
 * reports the conflict.
 */
export async function catchUp(session: BuildSession): Promise<void> {
  const { record } = session;
  const branch = branchOf(record);
  const head = await targetTip(session);
  if (head === null) return;
  await session.look((context) => findBase(context, record));
  if (record.base !== head) {
    const { steps, failure } = await replay(session, head, { noVerify: true });
    if (!failure && (await session.look((context) => moveBranch(context, branch, steps.at(-1)?.commit ?? head)))) {
      adoptReplay(record, steps);
      record.base = head;
    }
  }
  await session.save();
}
