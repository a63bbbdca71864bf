import { getOrCreate } from "../../base/collections.js";
import { flakyChecks } from "../../checks/verdicts.js";
import { recoverBeforeReading } from "../../engine/recovery/recover.js";
import type { Context } from "../../engine/repo/context.js";
import type { GlancedWorktree, GlanceResult, Verdict } from "../../model/views/glance.js";
import { messageOfPlan } from "../../model/views/plan-title.js";
import { WORKTREE_STATES } from "../../model/worktrees.js";
import { readDayOfHistories, readEndOfHistory, type PastEntry } from "../../store/worktree-history.js";
import { namedCheckouts } from "../../worktrees/names.js";
import { isPlanRunning } from "../queue.js";
import { lookAtWorktrees, readLastLooks, type Look } from "./last-looks.js";
import { glanceAtQueue } from "./queue.js";

/** Once a glance has spent this long on refreshing worktrees, it leaves the others as they were last seen. */
const LOOKING_MS = 300;
const LONGEST_PROMPT = 2000;
const DAY_MS = 86_400_000;

/**
 * What `status` last found, with each worktree's latest prompt and landing, and the queue as it is now. It is quick
 * however many worktrees there are, because it refreshes only a few, whose landing has ended since they were last seen.
 */
export async function glance(context: Context): Promise<GlanceResult> {
  const { repository } = context;
  await recoverBeforeReading(context);
  // A worktree may have several landings in the queue, so its history is read back to one that has ended.
  const isEnough = (history: PastEntry[]): boolean =>
    history.some((entry) => entry.type === "prompt") &&
    history.some((entry) => entry.type === "taken" && !isPlanRunning(context, entry.planId));
  const promptBefore = promptFinder(repository.stateDir);
  let { target, looks } = readLastLooks(context);
  let lookingMs = 0;
  const worktrees: GlancedWorktree[] = [];
  const sources = new Map<string, string>();

  for (const { checkout, branch } of await namedCheckouts(context)) {
    const { root: path, gitDir } = checkout;
    const history = readEndOfHistory(repository.stateDir, gitDir, isEnough);
    for (const entry of history) if (entry.type === "taken") sources.set(entry.planId, path);
    const verdict = await verdictOf(context, history);
    if (lookingMs < LOOKING_MS && isOutdated(looks.get(path), branch, verdict)) {
      const started = performance.now();
      await lookAtWorktrees(context, { diffOf: path, offline: true });
      ({ target, looks } = readLastLooks(context));
      lookingMs += performance.now() - started;
    }
    const look = looks.get(path);
    if (look ? !look.found : gitDir === repository.commonDir) continue;
    const author = history.findLast((entry) => "session" in entry);
    // A prompt is recorded in the checkout that the agent was in at the time, which need not be the one that it edits.
    const prompt = author && (history.findLast((entry) => entry.type === "prompt")?.prompt ?? promptBefore(author));
    worktrees.push({
      ...look?.found,
      ...(verdict?.isRunning && { state: "queued", reason: undefined, next: undefined }),
      path,
      branch: branch ?? null,
      lookedAt: look?.at,
      agent: author?.agent ?? look?.found?.agent,
      lastPrompt: prompt?.slice(0, LONGEST_PROMPT),
      verdict,
    });
  }
  const rank = ({ state }: GlancedWorktree): number =>
    state ? WORKTREE_STATES.indexOf(state) : WORKTREE_STATES.length;
  return {
    target,
    queue: await glanceAtQueue(context, sources),
    worktrees: worktrees.toSorted((a, b) => rank(a) - rank(b)),
    flaky: flakyChecks(repository),
  };
}

/** Returns a function that finds a session's last prompt up to a time, in any worktree, on that day or the one before. */
function promptFinder(stateDir: string): (entry: { session: string; time: string }) => string | undefined {
  const days = new Map<string, PastEntry[]>();
  return ({ session, time }) =>
    [0, DAY_MS]
      .map((ago) => new Date(Date.parse(time) - ago).toISOString().slice(0, 10))
      .flatMap((day) => getOrCreate(days, day, () => readDayOfHistories(stateDir, day)))
      .filter((entry) => entry.type === "prompt")
      .filter((entry) => entry.session === session && entry.time <= time)
      .toSorted((a, b) => a.time.localeCompare(b.time))
      .at(-1)?.prompt;
}

function isOutdated(look: Look | undefined, branch: string | undefined, verdict: Verdict | undefined): boolean {
  if (!look || verdict?.isRunning) return false;
  if (look.branch !== branch) return true;
  const { found, at } = look;
  return (
    found !== undefined &&
    (found.state === "queued" || found.lastPlanId !== verdict?.planId || at < (verdict?.at ?? ""))
  );
}

async function verdictOf(context: Context, history: PastEntry[]): Promise<Verdict | undefined> {
  const taken = history.findLast((entry) => entry.type === "taken");
  // Ask this before loading the record. Otherwise the landing could end in between, and the record would lack its
  // result.
  const isRunning = taken !== undefined && isPlanRunning(context, taken.planId);
  const record = taken && (await context.plans.loadIfSound(taken.planId));
  if (!record) return undefined;
  const { planId, status, branch, commit, dryRun, skipped, options, pullRequest, error } = record;
  const at = record.executionCompletedAt ?? taken.time;
  const failure = error && { code: error.code, message: error.message, wasCancelled: error.wasCancelled };
  return {
    message: messageOfPlan(record),
    planId,
    status,
    branch,
    commit,
    dryRun,
    skipped,
    options,
    pullRequest,
    at,
    isRunning,
    error: failure,
  };
}
