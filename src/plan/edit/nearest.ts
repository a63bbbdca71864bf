import { distance } from "fastest-levenshtein";
import { withoutEnding } from "../../base/text.js";
import { TIERS, UNINDENTED, type Lines } from "./lines.js";
import { firstOf } from "./occurrences.js";

const MOST_VOTERS = 200;
const MOST_VOTES = 50;
const MOST_COMPARED = 300;
const MOST_SHOWN = 30;
const WIDEST = 160;

/** The line where the new text already is, unless the match could be a coincidence. */
export function findAlreadyApplied(lines: Lines, next: string[]): number | undefined {
  const text = next.join("").trim();
  if (text === "") return undefined;
  const whole = lines.match(next, TIERS, 0, 2)?.starts;
  if (whole) return whole.length === 1 ? whole[0] : undefined;
  const at =
    next.length === 1 && text.length >= 8 && text.length <= WIDEST
      ? lines.all.findIndex((line) => line.includes(text))
      : -1;
  return at === -1 ? undefined : at;
}

/** Each line of the needle that is in the file votes for the start that it implies. Rare lines count most. */
function startByVotes(lines: Lines, needle: string[]): number | undefined {
  const votes = new Map<number, number>();
  for (const [index, line] of needle.slice(0, MOST_VOTERS).entries()) {
    const places = /[\p{L}\p{N}]/u.test(line) ? firstOf(lines.find([line], UNINDENTED), MOST_VOTES) : [];
    for (const at of places) votes.set(at - index, (votes.get(at - index) ?? 0) + 1 + 1 / places.length);
  }
  return [...votes].toSorted(([, a], [, b]) => b - a)[0]?.[0];
}

/** The part of `line` that most likely stands for `wanted`, which may be a small piece of a very long line. */
function windowOf(line: string, wanted: string): { text: string; from: number } {
  if (line.length <= WIDEST) return { text: line, from: 0 };
  let from = 0;
  for (let length = Math.min(wanted.length, 64); length >= 4 && from <= 0; length >>= 1)
    from = line.indexOf(wanted.slice(0, length));
  from = Math.max(from - 20, 0);
  return { text: line.slice(from, from + WIDEST), from };
}

/** With no line in common, the line most like the needle's longest, among those that share most words with it. */
function startByLikeness(lines: Lines, needle: string[]): number | undefined {
  const longest = needle.reduce((best, line) => (line.trim().length > best.trim().length ? line : best), "");
  const wanted = longest.trim().slice(0, WIDEST);
  const words = [...new Set(wanted.match(/[\p{L}\p{N}_]+/gu))].slice(0, 8);
  const byShared = Array.from({ length: words.length + 1 }, (): number[] => []);
  for (const [at, line] of lines.all.entries()) {
    let shared = 0;
    for (const word of words) if (line.includes(word)) shared += 1;
    const peers = byShared[words.length - shared] ?? [];
    if (peers.length < MOST_COMPARED && (shared > 0 || lines.length <= MOST_COMPARED)) peers.push(at);
  }
  const [best] = byShared
    .flat()
    .slice(0, MOST_COMPARED)
    .map((at) => {
      const { text } = windowOf(lines.all[at]?.trim() ?? "", wanted);
      const surplus = Math.max(text.length - wanted.length, 0);
      return { at, cost: distance(text, wanted) - surplus * 0.98 };
    })
    .toSorted((a, b) => a.cost - b.cost);
  return best && best.cost < wanted.length * 0.6 ? best.at - needle.indexOf(longest) : undefined;
}

/** The file's passage that is most like `needle`, numbered, with the first line that differs. */
export function nearestPassage(lines: Lines, needle: string[]): { line: number; detail: string } | undefined {
  const start = startByVotes(lines, needle) ?? startByLikeness(lines, needle);
  if (start === undefined) return undefined;
  const differs = needle.map((line, index) => !lines.matchesAt([line], UNINDENTED, start + index));
  const first = Math.max(differs.indexOf(true), 0);
  const wanted = withoutEnding(needle[first] ?? "");
  const shown = (line: string): string => {
    const { text, from } = windowOf(withoutEnding(line), wanted.trim());
    return `${from > 0 ? "…" : ""}${text}${from + text.length < withoutEnding(line).length ? "…" : ""}`;
  };
  const from = Math.max(start + Math.max(first - MOST_SHOWN / 2, 0) - 1, 0);
  const passage = lines.all.slice(from, Math.min(start + needle.length + 1, from + MOST_SHOWN));
  const width = String(from + passage.length).length;
  const rows = passage.map((line, index) => {
    const mark = differs[from + index - start] ? ">" : " ";
    return `${mark} ${String(from + index + 1).padStart(width)} | ${shown(line)}`;
  });
  const place = start + first < 0 ? "Before line 1" : `At line ${start + first + 1}`;
  const expected = wanted.trim() === "" ? "an empty line" : wanted.slice(0, WIDEST);
  return { line: Math.max(start, 0) + 1, detail: [...rows, `${place} the change expects: ${expected}`].join("\n") };
}
