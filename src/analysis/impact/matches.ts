import type { Corpus } from "./corpus.js";
import { addTo, type Column, type Evidence } from "./evidence.js";
import type { QueryTerm } from "./query.js";
import type { TermHistory } from "./term-history.js";
import { rarity } from "./words.js";

/** A term of the text, with the files that have it. */
export interface Match {
  term: QueryTerm;
  files: number[];
  worth: number;
}

export function matchesOf(corpus: Corpus, terms: QueryTerm[], filesWith: (term: QueryTerm) => number[]): Match[] {
  const matches = terms.map((term) => {
    const files = filesWith(term);
    return { term, files, worth: term.weight * rarity(files.length, corpus.files.length) };
  });
  return matches.toSorted((a, b) => b.worth - a.worth);
}

/** The same matches, weighted by how well each term predicted the changed files in past commits. */
export function weightedByHistory(matches: Match[], history: TermHistory, expected: number): Match[] {
  return matches.map(({ term, files }) => {
    const worth = term.weight * (term.kind === "word" ? 1 : 0.5) * history.trust(term.term, files, expected);
    return { term, files, worth };
  });
}

export function total(
  corpus: Corpus,
  matches: Match[],
  factor: (file: number, match: Match) => number = () => 1,
): Column {
  const column = new Float32Array(corpus.files.length);
  for (const match of matches) for (const file of match.files) addTo(column, file, match.worth * factor(file, match));
  return column;
}

/**
 * For each file, the share of the text's words that it has, weighted by `worth`. It is squared, because having all the
 * words says more than the sum of having each.
 */
export function coverage(corpus: Corpus, matches: Match[]): Column {
  const words = matches.filter(({ term, files }) => term.kind === "word" && files.length > 0);
  const whole = words.reduce((sum, { worth }) => sum + worth, 1);
  return total(corpus, words).map((sum) => (sum / whole) ** 2);
}

/** The first three words that are not part of an earlier one, in quotes. */
function quoted(words: string[]): string {
  const letters = (text: string): string => text.toLowerCase().replace(/[ _]/g, "");
  const shown: string[] = [];
  for (const word of words) {
    if (!shown.some((other) => letters(other).includes(letters(word)))) shown.push(word);
  }
  return shown
    .slice(0, 3)
    .map((word) => `"${word}"`)
    .join(", ");
}

export function explainMatches(start: string, matches: Match[]): Evidence["explain"] {
  return (file) => {
    const words = matches.filter(({ files }) => files.includes(file)).map(({ term }) => term.shown);
    return words.length === 0 ? undefined : `${start} ${quoted(words)}`;
  };
}
