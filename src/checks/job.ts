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
  /** If a check of .mfcrc fails, finds out whether it also fails on `base`. */
  triesBase?: boolean;
  /** The job is a batch of several plans. It fails if one of its checks must see each change by itself. */
  isBatch?: boolean;
}

export type FullCheck = Exclude<Check, string> & {
  name: string;
  /** The check comes from .mfcrc. */
  isProjects?: boolean;
  /** With `passFiles`: the files that it gets as arguments. */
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

/** Whether the check looks at what has changed. Running it on a commit without a change would be meaningless. */
export function judgesChange(check: FullCheck): boolean {
  return check.passFiles === true || namesChangesList(check) || check.run.includes("MFC_BASE");
}

/** The changed paths, in git's order. Both names of a renamed file are included. */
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
    // A check that is listed twice runs once. If its two `paths` differ, it is taken to depend on all files.
    else
      chosen.set(key, {
        ...(first ?? one),
        files,
        ...(first && { paths: isDeepStrictEqual(first.paths, one.paths) ? one.paths : undefined }),
      });
  }
  return { chosen: [...chosen.values()], others };
}

/** Those of `paths` that are regular files in `tree`, and not links or submodules. */
export async function filesAmong({ objects }: GitSession, tree: string, paths: string[]): Promise<string[]> {
  const after = CommitFiles.ofTree(objects.reader, tree);
  const entries = await Promise.all(paths.map((file) => after.entry(file)));
  return paths.filter((_, at) => entries[at] && isRegular(entries[at].mode));
}
