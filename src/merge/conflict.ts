import type { GitMergePlace } from "../git/objects/git-merge.js";
import type { ResolvedConflict } from "../model/results.js";
import type { ConflictPlace } from "./merge-file.js";
import type { Side } from "./text/versions.js";

export interface MergePlace extends GitMergePlace {
  /** `false` leaves every conflict that git finds. */
  resolve?: boolean;
  /**
   * `regenerate` runs a lockfile's tool. `foresee` runs none, and counts the lockfile as resolved if the tool can be
   * expected to succeed, so its tree is only good for showing. Without either, a lockfile stays a conflict.
   */
  lockfiles?: "regenerate" | "foresee";
  /** What the markers call the two sides. */
  names?: Record<Side, string>;
  signal?: AbortSignal;
}

/** One file that is left to a person or an agent. */
export interface Conflict {
  file: string;
  /** Empty if no markers of mfc's show the conflict, as in a binary file, or in one that a side deleted. */
  places: ConflictPlace[];
  /** The marked tree has the other side's version. */
  deletedBy?: Side;
  /** For a lockfile: why it was not regenerated, what its tool printed, and what to do. */
  lockfile?: { reason: string; output?: string; hint: string };
}

export type TreeMerge =
  | { tree: string; resolved?: ResolvedConflict[]; conflicts?: undefined }
  | {
      tree?: undefined;
      resolved: ResolvedConflict[];
      /** The paths of `unresolved`. Empty if no one file is at fault, as when a folder was split. */
      conflicts: string[];
      unresolved: Conflict[];
      /** Stores the merged tree with markers in what is left. */
      markedTree: () => Promise<string>;
    };
