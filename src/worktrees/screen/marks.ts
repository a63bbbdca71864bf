import { getOrCreate } from "../../base/collections.js";
import { countOf } from "../../base/text.js";

/** Something in a file's text that should not land. */
export interface Mark {
  kind: "credential" | "conflict";
  /** What it is, in words that give nothing away: "a private key". */
  name: string;
  /** Tells it from other marks. It may be a secret, so it is only ever compared. */
  value: string;
  /** Where it starts in the text. */
  offset: number;
}

const MARKER = /^(<{7,}|={7,}|>{7,})(?: (.*))?$/gm;
/** These are the markers of an edit for `apply`. */
const EDIT_LABELS = ["SEARCH", "REPLACE"];

/**
 * The lines that open or close a conflict. One of git's usual form counts alone, since it is what a hasty resolution
 * leaves. A longer or a bare one may be a drawing, so it counts only in a text that has all three markers.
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
 * For each file, the marks that the change adds. One that the file had is not added, and neither is one that has left
 * another file, as when that is renamed or split.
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

/** Gives the marks in their order in the text, credentials first, each with its line. */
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
