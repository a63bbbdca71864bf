import type { GitMergePlace } from "../git/objects/git-merge.js";
import type { ResolvedConflict } from "../model/results.js";
import type { ConflictPlace } from "./merge-file.js";
import type { Side } from "./text/versions.js";

export interface MergePlace extends GitMergePlace {
  /** `false` leaves every conflict that git finds. */
  resolve?: boolean;
  /**
   * `regenerate` runs a lockfile's tool. `foresee` runs nothing, and counts the lockfile as resolved if the tool is
   * likely to succeed, so its tree must never land. Without either, a lockfile stays a conflict.
   */
  lockfiles?: "regenerate" | "foresee";
  /** What the markers call the two sides. */
  names?: Record<Side, string>;
  signal?: AbortSignal;
}

/** One file that is left to a person or an agent. */
export interface Conflict {
  file: string;
  /** This is empty if markers cannot show the conflict, as in a binary file, or in one that a side deleted. */
  places: ConflictPlace[];
  /** The side that deleted the file. The tree with markers has the other side's version. */
  deletedBy?: Side;
  /** For a lockfile: why it was not regenerated, what its tool printed, and what to do. */
  lockfile?: { reason: string; output?: string; hint: string };
}

export type TreeMerge =
  | { tree: string; resolved?: ResolvedConflict[]; conflicts?: undefined }
  | {
      tree?: undefined;
      resolved: ResolvedConflict[];
      /** The paths in `unresolved`. It is empty if no single file is at fault, as when a folder was split. */
      conflicts: string[];
      unresolved: Conflict[];
      /** Writes the merged tree, with markers at the remaining conflicts. */
      markedTree: () => Promise<string>;
    };
