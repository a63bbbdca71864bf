import type { PatchBody } from "../../model/patch.js";
import type { FileChange } from "../../model/plan.js";

/** Questions that a parser can ask about the repository when a file name is ambiguous. */
export interface Lookup {
  /** Normalises a path to the form that git uses. */
  tidy: (path: string) => string;
  exists: (path: string) => Promise<boolean>;
  /** Whether the target has a file or a folder there. */
  isTracked: (path: string) => Promise<boolean>;
  isIgnored: (path: string) => Promise<boolean>;
  /** The file's text now, and its text after `change`. A version that does not exist is left out. */
  textsOf: (path: string, change?: FileChange) => Promise<string[]>;
  /** The folder in which mfc was run, relative to the root. */
  cwd: string;
}

/** Where a `cd` in the input leads. */
export interface Folder {
  path: string;
  at: number;
  /** An earlier `mkdir` in the input creates the folder. */
  isNew: boolean;
}

/** A file's path before and after a change. `null` means that there is no file. */
export interface Names {
  from: string | null;
  to: string | null;
  isCopy?: boolean;
}

/** One part of an input that changes one file. */
export interface Section {
  /** The index of its first line. */
  at: number;
  /** Text that parses to this same section on its own. */
  text: string;
  body: PatchBody;
  /** Finds the section's file. `previous` is the file of the section before it. */
  names(exists: Lookup["exists"], previous: string | undefined, textsOf: Lookup["textsOf"]): Promise<Names | undefined>;
  /**
   * Git wrote the names. A backslash is then not a separator, and `from` means the file as it was before the whole
   * diff.
   */
  isFromGit?: boolean;
  /** The section has git's header, whose paths start from the root wherever the diff was made. */
  isFromRoot?: boolean;
  /** The section replaces the whole file, whatever that holds. */
  isWholeFile?: boolean;
  folder?: Folder;
}

export function named(names: Names): Section["names"] {
  return () => Promise.resolve(names);
}
