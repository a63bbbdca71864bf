// Making a build's checkpoints again, on another commit.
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

/** Where the new commits are put together, before a branch moves to the last of them. */
export function seriesOf({ id }: Pick<BuildRecord, "id">): Target {
  return { ref: `refs/mfc/builds/${id}`, name: `mfc/${id}` };
}

interface Replayed {
  checkpoint: string;
  plan: PlanInput;
  /** The same, where the change was there already. */
  parent: string | null;
  commit: string | null;
}

interface Replaying {
  noVerify?: boolean;
  /** Checkpoints to leave out. */
  dropped?: string[];
  /** Gives a commit's files. It gets the checkpoint's message, or `undefined` for the last. */
  amend?: (request: PlanRequest, files: FileChange[], message: string | undefined) => Promise<FileChange[]>;
}

/**
 * Applies each checkpoint on top of `onto`, unchecked, as far as the first that fails. One that a hook refuses joins
 * the next, since a repair comes last and could never fix it otherwise.
 */
export async function replay(
  session: BuildSession,
  onto: string | null,
  { noVerify, amend, dropped }: Replaying,
): Promise<{ steps: Replayed[]; failure?: ExecutionResult }> {
  const { record } = session;
  const series = seriesOf(record);
  const checkpoints = await session.look(async (context) => {
    await setRef(context, series, onto);
    const tip = await tipOf(context, branchOf(record));
    return tip === null ? [] : commitsBetween(context, record.base, tip);
  });
  const steps: Replayed[] = [];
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

/** Notes each attempt's new commit, once the build's branch has moved there. */
export function adoptReplay({ attempts }: BuildRecord, steps: Replayed[]): void {
  const remade = new Map(steps.map(({ checkpoint, commit }) => [checkpoint, commit]));
  for (const attempt of attempts) {
    attempt.commit = attempt.isOutdated ? undefined : (remade.get(attempt.commit ?? "") ?? attempt.commit);
  }
}

/** The commit of the branch that the build is for. Were that gone, landing would make it anew with no history. */
export async function destinationOf(session: BuildSession): Promise<string | null> {
  const { target, base, settings } = session.record;
  const head = await session.look((context) => tipOf(context, target));
  if (head !== null || base === null || settings.autoCommit === false) return head;
  throw new MfcError("UNKNOWN_BRANCH", `The build is for ${target.name}, and that branch is gone.`, {
    hint: `Make it again with \`git branch ${target.name}\`, then resume.`,
  });
}

/** The user may have rebased the build's branch, or a kill may have come between a move of it and its record. */
export async function findBase(context: Context, record: BuildRecord): Promise<void> {
  const [head, tip] = await Promise.all([tipOf(context, record.target), tipOf(context, branchOf(record))]);
  if (head !== null && tip !== null) record.base = await forkPoint(context, branchOf(record), head, record.base);
}

/** Moves the checkpoints onto what the user has committed since. On a conflict they stay, and landing reports it. */
export async function catchUp(session: BuildSession): Promise<void> {
  const { record } = session;
  const branch = branchOf(record);
  const head = await destinationOf(session);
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
