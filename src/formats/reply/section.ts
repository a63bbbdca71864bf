import type { PatchBody } from "../../model/patch.js";
import type { FileChange } from "../../model/plan.js";

/** Questions that a parser can ask about the repository when a file name is ambiguous. */
export interface Lookup {
  /** The path as git spells it. */
  tidy: (path: string) => string;
  exists: (path: string) => Promise<boolean>;
  /** Whether the target has a file or a folder there. */
  isTracked: (path: string) => Promise<boolean>;
  isIgnored: (path: string) => Promise<boolean>;
  /** The file's text as it is, and as `change` leaves it. Whichever does not exist is left out. */
  textsOf: (path: string, change?: FileChange) => Promise<string[]>;
  /** The folder that the input was given in, from the root. */
  cwd: string;
}

/** Where a `cd` in the input leads. */
export interface Folder {
  path: string;
  at: number;
  /** A `mkdir` above makes it. */
  isNew: boolean;
}

/** `null` stands for no file. */
export interface Names {
  from: string | null;
  to: string | null;
  isCopy?: boolean;
}

/** What an input says about one file in one place. */
export interface Section {
  /** The index of its first line. */
  at: number;
  /** Text that parses to this same section on its own. */
  text: string;
  body: PatchBody;
  /** `previous` is the file of the section before. */
  names(exists: Lookup["exists"], previous: string | undefined, textsOf: Lookup["textsOf"]): Promise<Names | undefined>;
  /** Git wrote the names, so a backslash is not a separator, and `from` means the file before the whole diff. */
  isFromGit?: boolean;
  /** It has git's header, whose names start from the root wherever the diff was made. */
  isFromRoot?: boolean;
  /** It replaces whatever is there. */
  isWholeFile?: boolean;
  folder?: Folder;
}

export function named(names: Names): Section["names"] {
  return () => Promise.resolve(names);
}
