import { MfcError } from "../../model/errors/errors.js";
import type { Author } from "../../model/plan.js";
import { pathspecs, type Git } from "../exec/git.js";
import { resolveCommit } from "./refs.js";

export const PLAN_TRAILER = "Change-Plan";
export const UNDO_TRAILER = "Undoes-Plan";
/** On the last of several commits that one plan landed: how many they are. */
export const COUNT_TRAILER = "Plan-Commits";
/** The trailers that name a plan. If they were copied into another commit, it would be taken for that plan's. */
export const PLAN_LINES = new RegExp(`^(${PLAN_TRAILER}|${UNDO_TRAILER}|${COUNT_TRAILER}): .*\n?`, "gm");

export interface PlanCommit {
  commit: string;
  subject: string;
  planId: string;
  undoes: string[];
  /** The commit names other plans too, as a squash does. */
  isShared: boolean;
  /** How many commits the plan landed, of which this is the last. */
  count: number;
}

/** Keeps the user's settings from changing what `git log` prints. */
const PLAIN_LOG = ["-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8"];
const PAGE = 50;
const TRAILERS = new RegExp(`^(${COUNT_TRAILER}|${UNDO_TRAILER}|${PLAN_TRAILER}): (\\S+)$`, "gm");

/** The plans that a message names, in its order. A plan's other trailers stand before its own. */
function plansIn(message: string): Pick<PlanCommit, "planId" | "undoes" | "count">[] {
  const plans = [];
  let facts: Pick<PlanCommit, "undoes" | "count"> = { undoes: [], count: 1 };
  for (const [, name, value = ""] of message.matchAll(TRAILERS)) {
    if (name === UNDO_TRAILER) facts.undoes.push(value);
    else if (name === COUNT_TRAILER) facts.count = Number(value) || 1;
    else {
      plans.push({ ...facts, planId: value });
      facts = { undoes: [], count: 1 };
    }
  }
  return plans;
}

/** The commits up to `head` that plans made, newest first. They are found by their trailers, so a rebase hides none. */
export async function* planCommits(git: Git, head: string | string[] | null, planId = ""): AsyncGenerator<PlanCommit> {
  if (head === null) return;
  for (let skip = 0, count = PAGE; ; skip += count, count *= 4) {
    const selection = ["--fixed-strings", `--grep=${PLAN_TRAILER}: ${planId}`, `--skip=${skip}`, `-n${count}`];
    const format = [...PLAIN_LOG, "--format=%H%n%s%n%b"];
    const records = await git.fields(["log", "--no-merges", ...selection, ...format, ...[head].flat(), "--"]);
    for (const record of records) {
      const [commit = "", subject = ""] = record.split("\n", 2);
      const plans = plansIn(record).toReversed();
      for (const plan of plans) yield { commit, subject, ...plan, isShared: plans.length > 1 };
    }
    if (records.length < count) return;
  }
}

/** The newest commit among `revisions` whose trailer names the plan. */
export async function commitOfPlan(git: Git, revisions: string | null, planId: string): Promise<string | undefined> {
  for await (const found of planCommits(git, revisions, planId)) if (found.planId === planId) return found.commit;
  return undefined;
}

export function plansNamedIn(message: string): string[] {
  return plansIn(message).map(({ planId }) => planId);
}

/**
 * For each plan that is currently undone on `branch`, the plan that undid it. If that branch is gone, all branches are
 * searched.
 */
export async function undonePlans(git: Git, branch: string, since: string): Promise<Map<string, string>> {
  const tip = await resolveCommit(git, branch === "HEAD" ? branch : `refs/heads/${branch}`);
  const selection = ["--fixed-strings", `--grep=${UNDO_TRAILER}: `, `--since=${since}`, tip ?? "--branches"];
  const messages = await git.fields(["log", "-z", "--no-show-signature", "--format=%b", ...selection, "--"]);
  const undone = new Map<string, string>();
  for (const { planId, undoes } of messages.flatMap((body) => plansIn(body).toReversed()))
    for (const id of undone.has(planId) ? [] : undoes) if (!undone.has(id)) undone.set(id, planId);
  return undone;
}

/** A commit's first parent. `git log` would show none at the edge of a shallow clone, as if it had added every file. */
export async function parentOf(git: Git, commit: string): Promise<string | null> {
  const parent = /^tree \w+\nparent (\w+)/.exec(await git.text(["cat-file", "commit", commit]))?.[1];
  if (parent === undefined || (await resolveCommit(git, parent)) !== null) return parent ?? null;
  const hint = "Fetch more history with `git fetch --deepen=1`, then try again.";
  throw new MfcError("UNKNOWN_COMMIT", `This shallow clone lacks the commit before ${commit}.`, { hint });
}

export interface CommitMessage {
  commit: string;
  message: string;
}

/** The commits that descend from `from`, up to `to`, oldest first. */
export async function descendants(git: Git, from: string | null, to: string): Promise<CommitMessage[]> {
  const selection = ["--first-parent", "--reverse", ...(from ? ["--ancestry-path", `${from}..${to}`] : [to])];
  const records = await git.fields(["log", ...PLAIN_LOG, "--format=%H%n%B", ...selection, "--"]);
  return records.map((record) => ({
    commit: record.slice(0, record.indexOf("\n")),
    message: record.slice(record.indexOf("\n") + 1),
  }));
}

export interface PastCommit extends CommitMessage {
  parent: string | null;
  tree: string;
  author: Required<Author>;
}

/** The commits of `tips` that none of `known` has, oldest first and without merges. */
export async function commitsLacking(git: Git, known: (string | null)[], ...tips: string[]): Promise<PastCommit[]> {
  const format = [...PLAIN_LOG, "--format=%H%n%P%n%T%n%an%n%ae%n%aI%n%B"];
  const excluded = known.flatMap((commit) => (commit === null ? [] : `^${commit}`));
  const selection = ["--no-merges", "--topo-order", "--reverse", ...tips, ...excluded];
  const records = await git.fields(["log", ...format, ...selection, "--"]);
  return records.map((record) => {
    const [commit = "", parent, tree = "", name = "", email = "", date = "", ...lines] = record.split("\n");
    return { commit, parent: parent || null, tree, author: { name, email, date }, message: lines.join("\n") };
  });
}

/** The parent of the oldest commit that removed one of `paths`: the latest that still had them all. */
export async function commitBeforeRemoval(git: Git, tip: string, paths: string[]): Promise<string | null> {
  const limit = pathspecs(paths);
  if (!limit) return null;
  const selection = ["--first-parent", "-m", "--diff-filter=D", "--no-renames", `-n${paths.length}`];
  const format = ["--no-show-signature", "--no-patch", "--format=%P"];
  const found = await git.text(["log", ...selection, ...format, tip, ...limit]);
  return found.split("\n").at(-1)?.split(" ")[0] || null;
}

/** Every object that `commit` reaches and `from` does not. */
export async function objectsSince(git: Git, from: string | null, commit: string): Promise<string[]> {
  const listed = await git.text(["rev-list", "--objects", "--no-object-names", commit, ...(from ? [`^${from}`] : [])]);
  return listed.split("\n").filter(Boolean);
}
