// Splits what one side did to the lines of a conflict into the smallest changes that can be told apart.

import { diffArrays } from "diff";
import { distance } from "fastest-levenshtein";
import { bare } from "./versions.js";

/** Lines `from` to `to` of the base became the `count` lines at `at` in the side's version. */
export interface Change {
  /** An `edit` changes one line, which stays recognisable. A `rewrite` replaces lines with different ones. */
  kind: "insertion" | "deletion" | "edit" | "rewrite";
  from: number;
  to: number;
  at: number;
  count: number;
}

/** A piece with more differences is not split, so that no file takes long. */
const MOST_DIFFERENCES = 400;
const MOST_COMPARED_CHARACTERS = 200;

function isSimilar(a: string, b: string): boolean {
  const [x = "", y = ""] = [a, b].map((line) => line.trim().slice(0, MOST_COMPARED_CHARACTERS));
  return distance(x, y) * 2 < Math.max(x.length, y.length);
}

/** Lines are paired by the first of these tests, and those that remain by the next. */
const LIKENESSES: ((a: string, b: string) => boolean)[] = [(a, b) => a === b, (a, b) => bare(a) === bare(b), isSimilar];

/** `from` and `at` are where `before` and `after` begin in their files. */
export function changesBetween(before: string[], after: string[], from: number, at: number, level = 0): Change[] {
  if (before.length === 0 && after.length === 0) return [];
  const comparator = before.length > 0 && after.length > 0 ? LIKENESSES[level] : undefined;
  const parts = comparator && diffArrays(before, after, { comparator, maxEditLength: MOST_DIFFERENCES });
  if (!parts) {
    const kind = before.length === 0 ? "insertion" : after.length === 0 ? "deletion" : "rewrite";
    return [{ kind, from, to: from + before.length, at, count: after.length }];
  }
  const changes: Change[] = [];
  let [old, now, oldStart, nowStart] = [0, 0, 0, 0];
  const addUnpaired = (): void => {
    const [removed, added] = [before.slice(oldStart, old), after.slice(nowStart, now)];
    changes.push(...changesBetween(removed, added, from + oldStart, at + nowStart, level + 1));
  };
  for (const { added, removed, count } of parts) {
    if (added) now += count;
    else if (removed) old += count;
    else {
      addUnpaired();
      for (const end = old + count; old < end; old += 1, now += 1) {
        if (before[old] === after[now]) continue;
        changes.push({ kind: "edit", from: from + old, to: from + old + 1, at: at + now, count: 1 });
      }
      [oldStart, nowStart] = [old, now];
    }
  }
  addUnpaired();
  return changes;
}
