import type { PatchBody } from "../../model/patch.js";

/** What a reader may ask of the repository where a name has two readings. */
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
  /** Text that reads as this very section again, wherever it stands. */
  text: string;
  body: PatchBody;
  /** `previous` is the file of the section before. */
  names(exists: Lookup["exists"], previous: string | undefined): Promise<Names | undefined>;
  /** Git wrote the names, so a backslash in them is no separator, and a source is the file before the whole diff. */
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
