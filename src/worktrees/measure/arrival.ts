import type { SourceNote } from "../notes.js";

/** A commit of the target that brought some of a source's commits. */
export interface Arrival {
  commit: string;
  /** A revision that names the target as it was before this commit. */
  before: string;
  /** The source's commits that had landed by then. */
  brought: Set<string>;
  /** If mfc made the commit: that landing's note, and then the notes of the landings that were part of its work. */
  notes: SourceNote[];
  /** If the commit is an edited squash: the last of the source's commits that it resembles. `brought` is then empty. */
  resembles?: string;
  /** If the commit squashed the source once more: a commit of all that had landed by then. `brought` is then empty. */
  snapshot?: string;
}

export function broughtBy(arrivals: Arrival[]): Set<string> {
  return new Set(arrivals.flatMap(({ brought }) => [...brought]));
}
