import { getOrCreate } from "../../base/collections.js";
import { countOf } from "../../base/text.js";
import type { Mark } from "../../formats/mark.js";

const MARKER = /^(<{7,}|={7,}|>{7,})(?: (.*))?$/gm;
/** These are the markers of an edit for `apply`. */
const EDIT_LABELS = ["SEARCH", "REPLACE"];

/**
 * Finds the lines that open or close a conflict. A marker in git's usual form counts by itself, since a hasty
 * resolution often leaves just one. A longer or unlabelled one may be decoration, so it counts only if the text has all
 * three markers.
 */
export function conflictMarks(text: string): Mark[] {
  const markers = Array.from(text.matchAll(MARKER), ({ 0: value, 1: run = "", 2: label, index: offset }) => ({
    value,
    run,
    label,
    offset,
  }));
  const runs = new Set(markers.map(({ run }) => run));
  const isWhole = (length: number): boolean => ["<", "=", ">"].every((sign) => runs.has(sign.repeat(length)));
  return markers
    .filter(({ run, label = "" }) => !run.startsWith("=") && !EDIT_LABELS.includes(label.trim()))
    .filter(({ run, label }) => (run.length === 7 && label) || isWhole(run.length))
    .map(({ value, offset }) => ({ kind: "conflict", name: "a conflict marker", value, offset }));
}

/**
 * The marks that the change adds to each file. A mark does not count if the file already had it, or if it has moved
 * from another file, as in a rename or a split.
 */
export function addedMarks<M extends Mark>(files: { before: M[]; after: M[] }[]): M[][] {
  const moved: M[] = [];
  const gained = files.map(({ before, after }) => {
    for (const mark of without(before, after)) moved.push(mark);
    return without(after, before);
  });
  const added = new Set(without(gained.flat(), moved));
  return gained.map((marks) => marks.filter((mark) => added.has(mark)));
}

/** Each of `others` cancels one mark that has its value. */
function without<M extends Mark>(marks: M[], others: M[]): M[] {
  const byValue = new Map<string, M[]>();
  for (const other of others) getOrCreate(byValue, other.value, () => []).push(other);
  return marks.filter(({ value }) => !byValue.get(value)?.pop());
}

/** Gives each mark its line number. Credentials come first, and otherwise the marks are in the text's order. */
export function withLines(text: string, marks: Mark[]): (Mark & { line: number })[] {
  let [line, from] = [1, 0];
  const placed = marks
    .toSorted((a, b) => a.offset - b.offset)
    .map((mark) => {
      line += countOf(text.slice(from, mark.offset), "\n");
      from = mark.offset;
      return { ...mark, line };
    });
  return placed.toSorted((a, b) => Number(b.kind === "credential") - Number(a.kind === "credential"));
}
