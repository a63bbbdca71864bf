import { getOrCreate } from "../../base/collections.js";
import { splitLines, withoutEnding } from "../../base/text.js";
import type { Hunk } from "../../model/patch.js";
import { lineEndingsOf } from "./line-endings.js";
import { firstOf, occurrences } from "./occurrences.js";
import { PagedText } from "./paged-text.js";

/** One way to compare lines. */
export interface Tier {
  key: (line: string) => string;
  /** What a match at this tier overlooks, for the report; nothing for an exact one. */
  ignoring?: string;
  reindents?: boolean;
}

const TYPOGRAPHY: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
  [/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " "],
];

export const LITERAL: Tier = { key: (line) => line };
export const EXACT: Tier = { key: withoutEnding };
export const UNINDENTED: Tier = { key: (line) => line.trim(), ignoring: "indentation", reindents: true };

/** Strictest first. The first that has a match decides. */
export const TIERS: Tier[] = [
  EXACT,
  { key: (line) => line.trimEnd(), ignoring: "trailing space" },
  UNINDENTED,
  {
    key: (line) => TYPOGRAPHY.reduce((text, [pattern, plain]) => text.replace(pattern, plain), line).trim(),
    ignoring: "typographic quotes, dashes and spaces",
    reindents: true,
  },
];

/** How many of several matches a refusal names. */
export const MOST_LISTED = 10;

export interface Match {
  tier: Tier;
  starts: number[];
}

/** A hunk, and the line where its old side begins. */
export interface Placed {
  /** How messages call it, such as "hunk 2". */
  name: string;
  hunk: Hunk;
  at: number;
  tier: Tier;
}

/** Replaces `removed` lines, starting at `at`, with `added`. */
export interface Splice {
  at: number;
  removed: number;
  added: string[];
}

/** The lines as numbers. Two lines have the same number if they are equal at this tier. */
interface Numbering {
  numbers: Map<string, number>;
  keys: number[];
}

/** A text as lines that can be searched at any tier, and changed without being read again. */
export class Lines {
  /** With their endings. Unless the text is literal, a missing last ending is added, and `lacksFinalNewline` is set. */
  all: string[];
  lacksFinalNewline = false;
  readonly ending: string | undefined;
  /** For each line that was asked about since the last change, where its section ends. */
  readonly sectionEnds = new Map<number, number>();
  private readonly numberings = new Map<Tier, Numbering>();
  private readonly endsInBareCr: boolean;
  private paged: PagedText | undefined;

  constructor(text: string, as: "text" | "literal" = "text") {
    this.ending = lineEndingsOf(text).usual;
    this.lacksFinalNewline = as === "text" && text !== "" && !text.endsWith("\n");
    this.endsInBareCr = text.endsWith("\r") && this.ending !== "\r\n";
    this.all = splitLines(this.lacksFinalNewline ? text + (this.ending ?? "\n") : text);
  }

  get length(): number {
    return this.all.length;
  }

  text(): string {
    const text = this.all.join("");
    if (!this.lacksFinalNewline) return text;
    return this.endsInBareCr ? text.slice(0, -1) : withoutEnding(text);
  }

  /** Where `needle` starts, from line `from` on. */
  find(needle: string[], tier: Tier, from = 0): Iterable<number> {
    const { numbers, keys } = getOrCreate(this.numberings, tier, () => {
      const known = new Map<string, number>();
      return { numbers: known, keys: numbered(this.all, tier, known) };
    });
    const wanted = needle.map((line) => numbers.get(tier.key(line)) ?? -1);
    return wanted.includes(-1) ? [] : occurrences(keys, wanted, from);
  }

  /** The lines from `from` on that hold `part`. */
  *containing(part: string, from = 0): Generator<number> {
    const paged = (this.paged ??= new PagedText(this.all.join("")));
    const [first = 0, last = -1] = paged.span(part)?.map((offset) => paged.lineAt(offset)) ?? [];
    for (let at = Math.max(first, from); at <= last; at += 1) if (this.all[at]?.includes(part)) yield at;
  }

  matchesAt(needle: string[], tier: Tier, at: number): boolean {
    if (at < 0 || at + needle.length > this.length) return false;
    return needle.every((line, index) => tier.key(line) === tier.key(this.all[at + index] ?? ""));
  }

  /** The first `most` matches, at the first tier that has any. */
  match(needle: string[], tiers = TIERS, from = 0, most = Infinity): Match | undefined {
    for (const tier of tiers) {
      const starts = firstOf(this.find(needle, tier, from), most);
      if (starts.length > 0) return { tier, starts };
    }
    return undefined;
  }

  /** `splices` are in order and do not overlap. */
  change(splices: Splice[]): void {
    this.all = spliced(this.all, splices, (added) => added);
    for (const [tier, numbering] of this.numberings) {
      numbering.keys = spliced(numbering.keys, splices, (added) => numbered(added, tier, numbering.numbers));
    }
    this.sectionEnds.clear();
    this.paged = undefined;
  }
}

function numbered(lines: string[], tier: Tier, numbers: Map<string, number>): number[] {
  return lines.map((line) => getOrCreate(numbers, tier.key(line), () => numbers.size));
}

const FITS_THE_STACK = 1000;

function spliced<Item>(items: Item[], splices: Splice[], convert: (added: string[]) => Item[]): Item[] {
  if (splices.length < 10 && splices.every(({ added }) => added.length < FITS_THE_STACK)) {
    for (const { at, removed, added } of splices.toReversed()) items.splice(at, removed, ...convert(added));
    return items;
  }
  let kept = 0;
  const pieces = splices.flatMap(({ at, removed, added }) => {
    const piece = [items.slice(kept, at), convert(added)];
    kept = at + removed;
    return piece;
  });
  return [...pieces, items.slice(kept)].flat() as Item[];
}
