import { isCheckFailure } from "../../model/errors/codes.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import type { CheckResult } from "../../model/results.js";
import type { Draft } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { commitDraft, withDraft, type Candidate, type Checked } from "../prepare.js";

/** The result of preparing a plan on one base. */
export interface Attempt {
  /** The tip that it was made on, or the commit of the plan `after`. */
  on: string | null;
  after?: string;
  draft?: Draft;
  candidate?: Candidate;
  checked?: Checked;
  refusal?: MfcError;
  /** What hooks and checks have logged. */
  checks: CheckResult[];
}

/**
 * Returns an error that may be temporary or another plan's fault. An interruption, a bug or a need for recovery is
 * thrown again.
 */
export function asRefusal({ context }: Execution, thrown: unknown): MfcError {
  const error = toMfcError(thrown, context.signal);
  if (["INTERRUPTED", "INTERNAL", "RECOVERY_NEEDED"].includes(error.code)) throw thrown;
  return error;
}

/** Makes the draft's commit. If `last` had the same tree on the same commit, what its hooks and checks said still holds. */
export async function attemptOn(
  execution: Execution,
  draft: Draft,
  last: Attempt | undefined,
): Promise<Omit<Attempt, "on" | "after">> {
  const { context, report } = execution;
  const { base, planned } = draft;
  const isSame =
    last?.draft?.base.commit === base.commit &&
    last.draft.rules === draft.rules &&
    last.draft.planned?.tree === planned?.tree;
  if (!planned || !isSame || (last.refusal && !isCheckFailure(last.refusal))) {
    const made = await commitDraft(execution, draft).then(
      (candidate) => ({ candidate }),
      (thrown: unknown) => ({ refusal: asRefusal(execution, thrown) }),
    );
    return { draft, ...made, checks: [...report.checks] };
  }
  report.checks = [...last.checks];
  const checked = last.checked && (await withDraft(context, last.checked, planned));
  const candidate = checked ?? (last.candidate && (await withDraft(context, last.candidate, planned)));
  if (candidate && report.proposed)
    report.propose({ ...report.proposed, base, commit: candidate.commit, stats: candidate.stats });
  return { draft, candidate, checked, refusal: last.refusal, checks: last.checks };
}
