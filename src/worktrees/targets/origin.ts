// Infers from git's reflogs where a branch or a worktree came from, if `start` did not make it.

import { getOrCreate, required, unique } from "../../base/collections.js";
import { mainCheckout, type Context } from "../../engine/repo/context.js";
import { localNameOf } from "../../git/refs/branches.js";
import {
  createdFrom,
  formerNames,
  madeItsCommit,
  readAllReflogs,
  readReflog,
  switchOf,
  type ReflogEntry,
} from "../../git/refs/reflog.js";
import { currentBranch } from "../../git/refs/refs.js";
import { branchTarget } from "../../git/refs/target.js";
import type { WorkRecord } from "../record.js";
import type { Source } from "../source.js";
import { isLongLived, renamedTo, type Overview } from "./overview.js";

export interface Origin extends Pick<WorkRecord, "target" | "choices" | "forkPoint"> {
  /** The branch or the commit that the same linked worktree was on before. The work continues from there. */
  continues?: string;
}

export async function originOf(context: Context, overview: Overview, source: Source): Promise<Origin> {
  const { local, remote, defaultName } = overview;
  const { branch, reflog, headLog } = source;
  const start = startOf(source);
  if (!start) return { target: defaultName };
  const forkPoint = start.commit;
  const from = branch === undefined ? "HEAD" : required(createdFrom(start));

  const switched = headLog.filter((entry) => entry.commit === forkPoint && entry.time >= start.time).map(switchOf);
  const previous = switched.findLast(
    (one) => one && (branch === undefined || [branch, ...formerNames(reflog)].includes(one.to)),
  );
  if (
    previous &&
    (from === "HEAD" || from === previous.from) &&
    source.isLinked &&
    !isLongLived(overview, previous.from)
  )
    return { continues: previous.from, forkPoint };
  if (/^(HEAD|@|[0-9a-f]{7,})$|[~^]/.test(from)) return originAt(context, overview, source, start);

  const name = from.replace(/^(refs\/)?heads\//, "");
  if (local.has(name) && name !== branch) return { target: name, forkPoint };
  const remoteRef = `refs/remotes/${from.replace(/^(refs\/)?remotes\//, "")}`;
  // A local copy of a remote's branch of the same name owns that branch's commits.
  if (localNameOf(remoteRef) === branch) return { target: defaultName };
  if (remote.has(remoteRef)) return { target: localNameOf(remoteRef), forkPoint };
  const isKnown = overview.records.some((record) => record.branch === name && name !== branch);
  const renamed = await renamedTo(context.repository.git, name);
  if (renamed === branch) return { target: defaultName };
  return { target: renamed ?? (isKnown ? name : defaultName), forkPoint };
}

/** The reflog entry with which the source began. */
export function startOf({ branch, reflog, headLog }: Source): ReflogEntry | undefined {
  if (branch === undefined) return headLog.find((entry) => switchOf(entry) !== undefined) ?? headLog.at(-1);
  return createdFrom(reflog.at(-1)) === undefined ? undefined : reflog.at(-1);
}

/**
 * For a source that was made from a commit and not from a branch's name, finds the branch that was at that commit then.
 */
async function originAt(context: Context, overview: Overview, source: Source, start: ReflogEntry): Promise<Origin> {
  const { repository } = context;
  const { defaultName } = overview;
  const { commit: forkPoint, time } = start;
  const [all, inMain] = await Promise.all([readAllReflogs(repository.git), branchesInMainAt(context, time)]);
  const logs = new Map<string, ReflogEntry[]>();
  for (const entry of all) if (entry.branch !== source.branch) getOrCreate(logs, entry.branch, () => []).push(entry);
  // A sibling that began at the same commit was there too, but it did not make that commit.
  let names = [...logs].flatMap(([name, log]) => {
    const there = inForceAt(log, time).filter(({ commit }) => commit === forkPoint);
    const isOrigin = there.some(
      (entry) => madeItsCommit(entry) || inMain.includes(name) || isLongLived(overview, name),
    );
    return isOrigin ? name : [];
  });
  if (names.length === 0) {
    const args = ["for-each-ref", "--format=%(refname)", "--contains", forkPoint, "refs/heads/", "refs/remotes/"];
    const refs = (await repository.git.text(args)).split("\n").filter(Boolean);
    const holders = unique(
      refs.map((ref) => (ref.startsWith("refs/heads/") ? branchTarget(ref).name : localNameOf(ref))),
    );
    const others = holders.filter((name) => name !== source.branch && overview.local.has(name));
    names = others.filter((name) => isLongLived(overview, name));
    if (names.length === 0)
      names = others.filter((name) =>
        logs.get(name)?.some((entry) => entry.commit === forkPoint && madeItsCommit(entry)),
      );
    // Commits that no other branch has are the source's own.
    if (names.length === 0) return { target: defaultName };
  }
  const preferred = names.some((name) => inMain.includes(name)) ? names.filter((name) => inMain.includes(name)) : names;
  const target = preferred.length === 1 ? preferred[0] : preferred.find((name) => name === defaultName);
  return target === undefined ? { choices: preferred, forkPoint } : { target, forkPoint };
}

/** The reflog entries that were the latest at some moment of the second `time`. */
function inForceAt(log: ReflogEntry[], time: number): ReflogEntry[] {
  return log.filter((entry, at) => entry.time <= time && (log[at - 1]?.time ?? Infinity) >= time);
}

/** The branches that the main checkout was on during the second `time`. */
async function branchesInMainAt(context: Context, time: number): Promise<string[]> {
  const main = mainCheckout(context);
  if (!main) return [];
  const switches = (await readReflog(context.repository, main)).filter((entry) => switchOf(entry) !== undefined);
  const during = switches
    .filter((entry) => entry.time === time)
    .flatMap((entry) => Object.values(required(switchOf(entry))));
  if (during.length > 0) return during;
  const next = switches.findLast((entry) => entry.time > time);
  if (next) return [required(switchOf(next)).from];
  const current = await currentBranch(context.repository, main.gitDir);
  return current === null ? [] : [branchTarget(current).name];
}
