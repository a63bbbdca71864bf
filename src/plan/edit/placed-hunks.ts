import { sideOf } from "../../model/patch.js";
import { withoutEnding } from "../../base/text.js";
import { LITERAL, type Lines, type Placed, type Splice } from "./lines.js";
import { AS_GIVEN, byExample, indentationOf, inferReindent, unitOf, type Pair, type Reindent } from "./reindent.js";
import type { EditReport } from "./edit-report.js";

const UNIT_SAMPLE = 2000;

/** Applies hunks that were all found in the same text. Unchanged lines keep their own bytes. */
export function applyPlaced(lines: Lines, placed: Placed[], report: EditReport): void {
  const common = placed.some(({ tier }) => tier.reindents) ? ruleFor(lines, placed) : AS_GIVEN;
  const splices = placed
    .flatMap((one) => {
      const found = splicesOf(lines, one, common ?? ownRule(lines, one));
      if (!found) report.nestsDifferently(one);
      else if (one.tier.ignoring) report.matchedLoosely(one);
      return found?.map((splice) => ({ ...splice, of: one })) ?? [];
    })
    .toSorted((a, b) => a.at - b.at || a.removed - b.removed);
  for (const [index, splice] of splices.entries()) {
    const before = splices[index - 1];
    const isDuplicate =
      before?.at === splice.at && before.of !== splice.of && before.added.join("") === splice.added.join("");
    if (before && (splice.at < before.at + before.removed || isDuplicate)) return report.overlap(before.of, splice.of);
  }

  const last = placed.find(({ hunk, at }) => at + sideOf(hunk, "old").length === lines.length);
  if (last && last.tier !== LITERAL) {
    const lacksFinalNewline = (side: "old" | "new"): boolean =>
      sideOf(last.hunk, side).at(-1)?.endsWith("\n") === false;
    if (lacksFinalNewline("old") !== lacksFinalNewline("new")) lines.lacksFinalNewline = lacksFinalNewline("new");
  }
  lines.change(splices);
}

function pairsOf(lines: Lines, { hunk, at }: Placed, kinds = " -"): Pair[] {
  return hunk.lines
    .filter(({ kind }) => kind !== "+")
    .flatMap(({ kind, text }, index): Pair[] =>
      text.trim() === "" || !kinds.includes(kind)
        ? []
        : [[indentationOf(text), indentationOf(lines.all[at + index] ?? "")]],
    );
}

function ruleFor(lines: Lines, placed: Placed[]): Reindent | undefined {
  const near = Math.max((placed[0]?.at ?? 0) - UNIT_SAMPLE / 2, 0);
  const given = unitOf(placed.flatMap(({ hunk }) => [...sideOf(hunk, "old"), ...sideOf(hunk, "new")]));
  const pairs = placed.flatMap((one) => pairsOf(lines, one));
  if (placed.every((one) => hasSloppyContext(lines, one))) return AS_GIVEN;
  return inferReindent(pairs, { given, found: unitOf(lines.all.slice(near, near + UNIT_SAMPLE)) });
}

/** The changed lines are right and only the context is off, most often because it lacks its leading space. */
function hasSloppyContext(lines: Lines, placed: Placed): boolean {
  const removed = pairsOf(lines, placed, "-");
  if (removed.some(([given, found]) => given !== found)) return false;
  const lacksSpace = pairsOf(lines, placed, " ").every(([given, found]) => found === given || found === ` ${given}`);
  return lacksSpace || removed.some(([given]) => given !== "");
}

function ownRule(lines: Lines, placed: Placed): Reindent {
  return placed.tier.reindents ? (ruleFor(lines, [placed]) ?? byExample(pairsOf(lines, placed))) : AS_GIVEN;
}

/** `undefined` if a new line's indentation cannot be worked out. */
function splicesOf(lines: Lines, { hunk, at: start, tier }: Placed, reindent: Reindent): Splice[] | undefined {
  const splices: Splice[] = [];
  let open: Splice | undefined;
  let at = start;
  for (const { kind, text } of hunk.lines) {
    if (kind === " ") open = undefined;
    else if (!open) splices.push((open = { at, removed: 0, added: [] }));
    if (kind !== "+") at += 1;
    if (open && kind === "-") open.removed += 1;
    if (!open || kind !== "+") continue;

    const given = indentationOf(text);
    const indentation = text.trim() === "" ? given : reindent(given);
    if (indentation === undefined) return undefined;
    const beside = lines.all[at - 1] ?? lines.all[at] ?? "";
    const ending = lines.ending === undefined ? text : beside;
    open.added.push(
      tier === LITERAL
        ? text
        : indentation + withoutEnding(text).slice(given.length) + (ending.endsWith("\r\n") ? "\r\n" : "\n"),
    );
  }
  return splices;
}
