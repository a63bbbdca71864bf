// What is to be checked, as plain data, and which checks that calls for.
import { isDeepStrictEqual } from "node:util";
import { unique } from "../base/collections.js";
import { globMatcher } from "../base/globs.js";
import { CommitFiles } from "../git/objects/commit-files.js";
import type { TargetState } from "../git/refs/target.js";
import type { GitSession } from "../git/session.js";
import type { Config } from "../model/config.js";
import { isRegular } from "../model/entry.js";
import type { Check } from "../model/plan.js";
import type { FileStat } from "../model/results.js";
import { namesChangesList } from "./changes-list.js";

/** A tree, and how it differs from the commit `base`. */
export interface Change {
  /** The target branch, with the checkout that has the dependencies. */
  at: TargetState;
  base: string | null;
  tree: string;
  stats: FileStat[];
  /** Renames that are known, whether or not git would detect them. */
  moves?: { path: string; from?: string }[];
}

export interface WantedChecks {
  /** The type check and the checks of .mfcrc. */
  project: boolean;
  own: Check[];
}

export interface Job extends Change {
  wanted: WantedChecks;
  /** Runs even the checks that have passed on the same files. */
  runsAfresh?: boolean;
  /** After a failure of a check of .mfcrc, finds out whether `base` has that failure too. */
  triesBase?: boolean;
  /** It is several changes at once. A check that must judge each by itself then fails it. */
  isBatch?: boolean;
}

export type FullCheck = Exclude<Check, string> & {
  name: string;
  /** It is one of .mfcrc. */
  isProjects?: boolean;
  /** With `passFiles`: those that it gets. */
  files?: string[];
};

export function describeChecks(checks: Check[]): FullCheck[] {
  const full = checks.map((one) => (typeof one === "string" ? { run: one } : one));
  return full.map((one) => ({ name: one.run, ...one }));
}

export function checksAmong(config: Config, { project, own }: WantedChecks): FullCheck[] {
  const projects = describeChecks(project ? (config.checks ?? []) : []).map((one) => ({ ...one, isProjects: true }));
  return [...projects, ...describeChecks(own)];
}

/** Such a check has nothing to say where nothing has changed. */
export function judgesChange(check: FullCheck): boolean {
  return check.passFiles === true || namesChangesList(check) || check.run.includes("MFC_BASE");
}

/** Both names of a moved file count. They are in git's order. */
export function touchedBy({ stats }: Pick<Change, "stats">): string[] {
  const paths = unique(stats.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path])));
  return paths.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

/** Divides `checks` into those that the change calls for, each once, and the others. */
export async function selectChecks(
  session: GitSession,
  change: Change,
  checks: FullCheck[],
): Promise<{ chosen: FullCheck[]; others: FullCheck[] }> {
  const touched = touchedBy(change);
  const chosen = new Map<string, FullCheck>();
  const others: FullCheck[] = [];
  for (const one of checks) {
    const matching = one.paths ? touched.filter(globMatcher(one.paths)) : touched;
    const files = one.passFiles ? await filesAmong(session, change.tree, matching) : undefined;
    const key = JSON.stringify([one.run, one.expected, files, one.fix ?? false]);
    const first = chosen.get(key);
    if ((one.paths && matching.length === 0) || files?.length === 0) others.push(one);
    // Asked for twice, it stands for both, and so may read the files of either.
    else
      chosen.set(key, {
        ...(first ?? one),
        files,
        ...(first && { paths: isDeepStrictEqual(first.paths, one.paths) ? one.paths : undefined }),
      });
  }
  return { chosen: [...chosen.values()], others };
}

/** Those of `paths` that are files in `tree`. Links and submodules are none. */
export async function filesAmong({ objects }: GitSession, tree: string, paths: string[]): Promise<string[]> {
  const after = CommitFiles.ofTree(objects.reader, tree);
  const entries = await Promise.all(paths.map((file) => after.entry(file)));
  return paths.filter((_, at) => entries[at] && isRegular(entries[at].mode));
}
