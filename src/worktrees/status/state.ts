// Works out a worktree's state from its work, its agent's turn and its last landing.

import path from "node:path";
import { listSome } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { isHeldBack } from "../../model/errors/codes.js";
import { requestName, type PullRequest } from "../../model/team/pull-requests.js";
import type { WorktreeStatus } from "../../model/worktrees.js";
import { Claim } from "../../store/claims.js";
import { readHistory, sessionsInTurn, type PastEntry } from "../../store/worktree-history.js";
import { bestEffort, lstat } from "../../system/plain-files.js";
import type { NamedCheckout } from "../names.js";
import { proposalOf, pullRequestOf, type Proposal } from "../pull-requests/proposals.js";
import type { Overview } from "../targets/overview.js";
import type { WorkSummary } from "./summary.js";

type Judged = Pick<WorktreeStatus, "state" | "reason" | "next">;

const MOST_FILES_TIMED = 100;

export async function statusOf(
  context: Context,
  { proposals }: Overview,
  { checkout, branch }: NamedCheckout,
  summary: WorkSummary,
): Promise<WorktreeStatus> {
  const { root, gitDir } = checkout;
  const { target, ahead, behind, uncommitted, conflicts, problem, diff, movedAt = 0 } = summary;
  const history = readHistory(context.repository.stateDir, gitDir);
  const saves = uncommitted
    .slice(0, MOST_FILES_TIMED)
    .map((file) => bestEffort(() => lstat(path.join(root, file)))?.mtimeMs ?? 0);
  const activeAt = Math.min(Math.max(movedAt, Date.parse(history.at(-1)?.time ?? "") || 0, ...saves), Date.now());
  const proposal = summary.record === undefined ? undefined : proposalOf(proposals, { id: summary.record });
  const pullRequest = proposal && pullRequestOf(proposal);
  return {
    path: root,
    branch: branch ?? null,
    ...(await judge(context, branch ?? root, { ...summary, proposal }, history)),
    target,
    ahead,
    behind,
    uncommitted,
    conflicts,
    problem,
    lastActive: activeAt > 0 ? new Date(activeAt).toISOString() : undefined,
    agent: history.flatMap((entry) => ("agent" in entry && entry.agent) || []).at(-1),
    lastPlanId: history.findLast((entry) => entry.type === "taken")?.planId,
    pullRequest,
    diff,
  };
}

async function judge(
  context: Context,
  name: string,
  summary: WorkSummary & { proposal: Proposal | undefined },
  history: PastEntry[],
): Promise<Judged> {
  const { stateDir } = context.repository;
  const { tree, conflicts, problem, hint, hasWorked, marked = [], undoneBy } = summary;
  const mfc = (...words: string[]): string => shellWords(["git", "mfc", ...words]);
  const taken = history.filter((entry) => entry.type === "taken");
  if (taken.slice(-5).some(({ planId }) => Claim.isApplying(stateDir, planId) && Claim.isHeld(stateDir, planId)))
    return { state: "queued" };
  if (conflicts.length > 0) {
    const reason = problem ?? `It conflicts with ${summary.target} in ${listSome(conflicts)}.`;
    return { state: "conflict", reason, next: problem === undefined ? mfc("sync", name) : hint };
  }
  if (problem !== undefined) return { state: "held", reason: problem, next: hint };
  const isInTurn = sessionsInTurn(history).length > 0;
  if (undoneBy !== undefined && !isInTurn)
    return { state: "undone", reason: "Its last landing has been undone.", next: mfc("show", undoneBy) };
  if (tree === undefined)
    return isInTurn
      ? { state: "working" }
      : hasWorked
        ? { state: "landed", next: mfc("remove", name) }
        : { state: "empty" };

  // A landing's result applies only to the files that it took, and not to later edits.
  const last = taken.findLast((entry) => entry.tree === tree);
  const record = last && (await context.plans.loadIfSound(last.planId));
  // If a landing was refused for these markers, the state is `held`, since a person may allow them.
  if (marked.length > 0 && !(record?.error && isHeldBack(record.error))) {
    const reason = `It has conflict markers in ${listSome(marked)}.`;
    return { state: "conflict", reason, next: "Resolve the conflict, and delete its markers." };
  }
  const { proposal, isSent, target } = summary;
  // The source may not have been able to move to the commit that was pushed.
  const isPushed = record?.commit !== undefined && record.commit === proposal?.pushed && !proposal.answer?.merged;
  const sent =
    proposal && (isSent || isPushed)
      ? ofRequest(pullRequestOf(proposal), target, (command, ...flags) => mfc(command, name, ...flags))
      : undefined;
  if (sent && (!record?.error || sent.state === "held")) return sent;
  if (!record || record.status === "completed") return { state: "working" };
  const { planId, error, dryRun, checks = [] } = record;
  if (error && isHeldBack(error)) return { state: "held", reason: error.message, next: mfc("diff", name) };
  // The conflict must have been resolved, or the summary would have found it.
  if (error?.code === "MERGE_CONFLICT") return { state: "working" };
  if (error) return { state: "failed", reason: error.message, next: mfc("show", planId) };
  if (!dryRun)
    return { state: "failed", reason: "mfc was killed before its last landing ended.", next: mfc("land", name) };
  const isChecked = checks.some(({ status }) => status === "passed");
  return { state: "passed", reason: isChecked ? undefined : "No check ran.", next: mfc("diff", name) };
}

/** The state of a worktree whose pull request has all its work. */
function ofRequest(
  request: PullRequest,
  target: string | undefined,
  run: (command: string, ...flags: string[]) => string,
): Judged {
  const { state, base, checks = [] } = request;
  const its = `Its ${request.number === undefined ? "branch " : ""}${requestName(request)}`;
  if (state === "closed")
    return { state: "held", reason: `${its} was closed without being merged.`, next: run("land", "--pr", "--again") };
  if (state === "merged")
    return {
      state: "proposed",
      reason: `${its} was merged, but mfc has not fetched the merge yet.`,
      next: run("sync"),
    };
  if (base !== target)
    return {
      state: "proposed",
      reason: `${its} is based on ${base}, but the work now lands on ${target}.`,
      next: run("land", "--pr"),
    };
  const failed = checks.filter(({ status }) => status === "failed").map((check) => check.name);
  return { state: "proposed", reason: failed.length > 0 ? `On the forge, ${listSome(failed)} failed.` : undefined };
}
