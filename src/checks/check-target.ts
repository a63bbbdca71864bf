import type { Snapshot } from "../git/objects/snapshot.js";
import type { TargetState } from "../git/refs/target.js";
import type { Check } from "../model/plan.js";
import type { FileStat } from "../model/results.js";

/** What the checks judge: a tree, and how it differs from the commit `before`. */
export interface CheckTarget {
  /** The target branch, whose checkout has the dependencies. */
  at: TargetState;
  before: Snapshot;
  tree: string;
  stats: FileStat[];
  /** Renames that are known, whether or not git would detect them. */
  moves?: { path: string; from?: string }[];
}

export type FullCheck = Exclude<Check, string> & {
  name: string;
  /** With `passFiles`: those that it gets. */
  files?: string[];
};

/** What a tree must pass. */
export interface SelectedChecks {
  /** The checks with `fix`. They run before the commit is made, and the others on that commit. */
  fixers: FullCheck[];
  types: boolean;
  commands: FullCheck[];
}

export function touchedBy({ stats }: Pick<CheckTarget, "stats">): string[] {
  return stats.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
}
