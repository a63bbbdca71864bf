import path from "node:path";
import { isWithin } from "../base/paths.js";
import { recoverBeforeReading } from "../engine/recovery/recover.js";
import { mainCheckout, type Context } from "../engine/repo/context.js";
import { argumentPath, repositoryPath } from "../engine/repo/paths.js";
import { patchOf } from "../git/objects/diff.js";
import { undonePlans } from "../git/refs/history.js";
import { resolveCommit } from "../git/refs/refs.js";
import { allCheckouts } from "../git/refs/target.js";
import { MfcError } from "../model/errors/errors.js";
import type { PlanLog, PlanProgress, RunningCheck } from "../model/results.js";
import type { LogFilter } from "../model/work-options.js";
import { checkedWith } from "../model/worktrees.js";
import { readProgress } from "../store/live-output.js";
import { Origins, plansFrom } from "../worktrees/origins.js";
import { isPlanRunning } from "./queue.js";

const UNIT_SECONDS = {
  second: 1,
  minute: 60,
  hour: 3600,
  day: 86_400,
  week: 604_800,
  month: 2_592_000,
  year: 31_536_000,
};

function parseSince(since: string | Date): number {
  if (since instanceof Date) return since.getTime();
  const text = since.trim().toLowerCase();
  if (text === "today") return new Date().setHours(0, 0, 0, 0);
  if (text === "yesterday") return new Date(Date.now() - UNIT_SECONDS.day * 1000).setHours(0, 0, 0, 0);
  const [, count, unit] = /^(\d+)[ .]?([a-z]+?)s?(?:[ .]ago)?$/.exec(text) ?? [];
  const seconds = Object.entries(UNIT_SECONDS).find(([name]) => unit !== undefined && name.startsWith(unit))?.[1];
  if (seconds !== undefined) return Date.now() - Number(count) * seconds * 1000;
  // Without a time, a date means the user's midnight, not UTC's. 01/02/2026 is refused: it has two readings.
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return Date.parse(`${text}T00:00`);
  return /^\d{4}-\d\d-\d\d[t ]/.test(text) ? Date.parse(since) : Number.NaN;
}

export async function listPlans(context: Context, filter: LogFilter): Promise<PlanLog[]> {
  const { feature, status, failed, search = "", limit = Infinity } = filter;
  const since = filter.since === undefined ? -Infinity : parseSince(filter.since);
  if (Number.isNaN(since)) {
    const hint = 'Write a date such as 2026-01-31 or 2026-01-31T09:00, or an age such as "2 days ago".';
    throw new MfcError("USAGE", `Cannot read ${JSON.stringify(filter.since)} as a date.`, { hint });
  }
  const place = filter.file === undefined ? undefined : argumentPath(context, filter.file).replace(/^\.$/, "");
  const touches = (record: PlanLog): boolean =>
    place === undefined ||
    record.files.some((row) => [row.path, row.from ?? row.path].some((file) => isWithin(file, place)));
  const mentions = searchFor(context, search);

  await recoverBeforeReading(context);
  const chosen = await plansFrom(context, filter);
  const found: PlanLog[] = [];
  for (const id of context.plans.ids(filter.before)) {
    if (found.length >= limit) break;
    if (chosen && !chosen.has(id)) continue;
    context.signal?.throwIfAborted();
    const record = await context.plans.loadIfSound(id);
    if (!record || Date.parse(record.createdAt) < since || !touches(record) || !mentions(record)) continue;
    if (filter.unchecked && checkedWith(record) === undefined) continue;
    if (failed !== undefined && failed !== (record.error !== undefined)) continue;
    if ((feature ?? record.featureId) === record.featureId && (status ?? record.status) === record.status)
      found.push(record);
  }
  return withUndos(context, found);
}

/**
 * A filter for the start of a plan's or a commit's id, or text in a title or a path. A path may be absolute or start
 * with `./`.
 */
function searchFor({ repository, session }: Context, given: string): (record: PlanLog) => boolean {
  const text = given.trim();
  const roots = path.isAbsolute(text) ? allCheckouts(repository, session.settings).map(({ root }) => root) : [];
  const spellings = [text, text.replace(/^(\.\/)+/, ""), ...roots.map((root) => repositoryPath(root, text))];
  const wanted = spellings.map((one) => one.toLowerCase());
  return ({ planId, commit, featureId, planContent, options, files }) =>
    [planId, commit].some((id) => id?.startsWith(text.toLowerCase())) ||
    [featureId, planContent.message, options?.message, ...files.flatMap((file) => [file.path, file.from])].some((one) =>
      wanted.some((part) => one?.toLowerCase().includes(part)),
    );
}

type Landing = { planId?: string; commit?: string; branch?: string } & ({ createdAt: string } | { startedAt: string });

/** Adds `undoneBy` to the plans or builds that have been undone. `records` must have the newest first. */
export async function withUndos<Record extends Landing>({ repository }: Context, records: Record[]): Promise<Record[]> {
  const landed: Landing[] = records.filter(({ commit, branch }) => commit !== undefined && !branch?.startsWith("mfc/"));
  // Each branch's history is read back to its oldest plan. A commit's time is only exact to the second.
  const oldest = new Map(
    landed.map((one) => [one.branch ?? "HEAD", "createdAt" in one ? one.createdAt : one.startedAt]),
  );
  const undone = new Map<string | undefined, Map<string | undefined, string>>();
  for (const [branch, since] of oldest)
    undone.set(branch, await undonePlans(repository.git, branch, since.replace(/\.\d+/, "")));
  return records.map((record) => {
    const undoneBy = undone.get(record.branch)?.get(record.planId);
    return undoneBy === undefined ? record : { ...record, undoneBy };
  });
}

export interface ShownPlan extends PlanLog {
  /** The plan's change as a patch, when asked for; `null` if it was never built, or git has pruned it. */
  diff?: string | null;
  /** The linked worktree whose work it took, if that is known on this machine. */
  worktree?: { name: string; path: string };
  /** A process is running it. That includes a dry run, and waiting in the queue. */
  isRunning?: boolean;
  /** While it runs, each check with the end of its output. This and `progress` may be a moment out of date. */
  liveOutput?: RunningCheck[];
  progress?: Omit<PlanProgress, "checks">;
}

function progressOf({ repository }: Context, planId: string): Pick<ShownPlan, "liveOutput" | "progress"> {
  const found = readProgress(repository.stateDir, planId);
  if (!found) return {};
  const { checks, ...progress } = found;
  return { liveOutput: checks, progress };
}

export async function showPlan(context: Context, prefix: string, withDiff: boolean): Promise<ShownPlan> {
  await recoverBeforeReading(context);
  const first = await context.plans.find(prefix);
  const isRunning = isPlanRunning(context, first.planId);
  // It may have ended since its record was read.
  const stored = isRunning || first.status === "completed" ? first : await context.plans.find(first.planId);
  const [logged = stored] = await withUndos(context, [stored]);
  const origin = new Origins(context.repository).plans.get(stored.planId);
  const isFromWorktree = origin && origin.name !== stored.branch && origin.path !== mainCheckout(context)?.root;
  const record = {
    ...logged,
    ...(isFromWorktree && { worktree: { name: origin.name, path: origin.path } }),
    ...(isRunning && { isRunning, ...progressOf(context, stored.planId) }),
  };
  if (!withDiff) return record;
  const built = record.commit ?? record.candidate;
  const commit = built === undefined ? null : await resolveCommit(context.repository.git, built);
  return { ...record, diff: commit === null ? null : await patchOf(context.repository, commit) };
}
