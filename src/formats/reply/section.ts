import type { PatchBody } from "../../model/patch.js";

/** Questions that a parser can ask about the repository when a file name is ambiguous. */
export interface Lookup {
  /** The path as git spells it. */
  tidy(path: string): string;
  exists(path: string): Promise<boolean>;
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
  names(exists: Lookup["exists"], previous: string | undefined): Promise<Names | undefined>;
  /** Git wrote the names, so a backslash is not a separator, and `from` means the file before the whole diff. */
  isFromGit?: boolean;
}

export function named(names: Names): Section["names"] {
  return () => Promise.resolve(names);
}

/** A backslash is Windows' separator, unless a file really has that name. A drive letter is left to be refused. */
export async function withSlashes(path: string, lookup: Pick<Lookup, "exists">): Promise<string> {
  return !path.includes("\\") || /^[a-z]:\\/i.test(path) || (await lookup.exists(path))
    ? path
    : path.replaceAll("\\", "/");
}
