import type { Entry } from "../../model/entry.js";
import type { Version } from "../../plan/edit/transform.js";

/** What the plan makes of one path. */
export interface ResolvedFile {
  /** For the commit: a file still to be stored, one that git already has, or nothing. */
  result: Version | Entry | null;
  /** The result's bytes are already as git stores them. */
  isStored?: boolean;
  /** The committed entry that the change started from. */
  previous: Entry | null;
  /** The path that a rename brings it from. */
  movedFrom?: string;
  /** What to write in the checkout, if that is not just a checkout of the result. */
  local?: {
    version: Version;
    /** With `--dirty merge`: `version` holds the user's edits on top of the result, and `staged` those in the index. */
    uncommitted?: { staged: Entry | undefined };
    /** With `--dirty include`: the file whose edits `version` takes in, and whether it replaces them as a whole. */
    included?: { source: string; overwrites: boolean };
  };
}

export type ResolvedFiles = Map<string, ResolvedFile>;

export function isVersion(result: Version | Entry | null): result is Version {
  return result !== null && "bytes" in result;
}
