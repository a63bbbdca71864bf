import { getOrCreate } from "../../base/collections.js";
import { TIERS, type Lines, type Match, type Tier } from "./lines.js";
import { indentationOf } from "./reindent.js";

/** An anchor that fits more lines than this says nothing about the place. */
export const MOST_ANCHORS = 100;
const PARTIAL: Tier = { key: (line) => line, ignoring: "the rest of the line" };

/**
 * The lines from `from` on that an `@@` anchor matches, up to one more than `MOST_ANCHORS`. The anchor may be only part
 * of a line, since git truncates it.
 */
export function findAnchor(lines: Lines, anchor: string, from: number): Match | undefined {
  const whole = lines.match([anchor], TIERS, from, MOST_ANCHORS + 1);
  if (whole) return whole;
  const part = anchor.trim();
  const endsInWord = /\w$/.test(part) && part.length < 60;
  const starts: number[] = [];
  for (const index of lines.containing(part, from)) {
    const line = lines.all[index] ?? "";
    const at = line.indexOf(part);
    const splitsWord = /\w/.test(line.charAt(at - 1)) || (endsInWord && /\w/.test(line.charAt(at + part.length)));
    if (!splitsWord && starts.push(index) > MOST_ANCHORS) break;
  }
  return starts.length > 0 ? { tier: PARTIAL, starts } : undefined;
}

/** The first line after `anchor` that begins something else: a word that is indented no deeper. */
export function endOfSection(lines: Lines, anchor: number): number {
  return getOrCreate(lines.sectionEnds, anchor, () => {
    const depth = indentationOf(lines.all[anchor] ?? "").length;
    for (let at = anchor + 1; at < lines.length; at += 1) {
      const line = lines.all[at] ?? "";
      const { length } = indentationOf(line);
      if (length <= depth && /[A-Za-z_$]/.test(line.charAt(length))) return at;
    }
    return lines.length;
  });
}
