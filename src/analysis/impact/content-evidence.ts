import { stemmer } from "stemmer";
import { getOrCreate, required } from "../../base/collections.js";
import type { Corpus } from "./corpus.js";
import { damped, raiseTo, rawAndRelative, type Evidence } from "./evidence.js";
import { coverage, matchesOf, explainMatches, total, weightedByHistory, type Match } from "./matches.js";
import type { Query, QueryTerm } from "./query.js";
import type { TermHistory } from "./term-history.js";
import { findTerm, hasTerm, identifierTerm, isDistinctive, wordsOf, type Term } from "./words.js";

function filesWithTerm(lists: Int32Array[], { term }: QueryTerm): number[] {
  const files: number[] = [];
  for (let file = 0; file < lists.length; file += 1) if (hasTerm(required(lists[file]), term)) files.push(file);
  return files;
}

export function contentEvidence(corpus: Corpus, query: Query, history: TermHistory): Evidence {
  const lists = corpus.files.map(({ terms }) => terms);
  const matches = matchesOf(corpus, query.terms, (term) => filesWithTerm(lists, term));
  const usualLength = lists.reduce((sum, terms) => sum + terms.length, 1) / lists.length;
  const countOf = (file: number, { term }: Match): number => {
    const { terms, counts } = required(corpus.files[file]);
    return counts[findTerm(terms, term.term)] ?? 0;
  };
  const bm25 = (file: number, match: Match): number => {
    const count = countOf(file, match);
    return (count * 2.5) / (count + 1.5 * (0.4 + (0.6 * (lists[file]?.length ?? 0)) / usualLength));
  };
  const proven = weightedByHistory(matches, history, 0.25);
  const unusual = matches.map((match) => ({ ...match, worth: (match.worth * history.rarity(match.term.term)) / 6 }));
  const ofKind = (kind: QueryTerm["kind"]): Match[] => matches.filter(({ term }) => term.kind === kind);
  const subject = matches.filter(({ term }) => term.inSubject && term.kind === "word");
  const exclusive = total(corpus, matches, (_, { term, files, worth }) => term.weight / worth / (files.length + 2));
  return {
    columns: {
      ...rawAndRelative("words", total(corpus, ofKind("word"), bm25), 3),
      ...rawAndRelative("subjectWords", total(corpus, subject, bm25), 3),
      ...rawAndRelative("pairs", total(corpus, ofKind("pair"), bm25), 3),
      ...rawAndRelative("identifiers", total(corpus, ofKind("identifier"), bm25), 3),
      ...rawAndRelative("provenTerms", total(corpus, proven, bm25), 2),
      ...rawAndRelative(
        "provenCount",
        total(corpus, proven, (file, match) => Math.log1p(countOf(file, match))),
        2,
      ),
      ...rawAndRelative("unusualTerms", total(corpus, unusual, bm25), 3),
      textCovers: coverage(corpus, matches),
      ...rawAndRelative("rareTerms", exclusive, 0.02),
    },
    explain: explainMatches("its text matches", matches),
  };
}

/** Files that define a name made of the text's words, and files that use such a name. */
export function symbolEvidence(corpus: Corpus, query: Query): Evidence {
  const { files, vectors, definers } = corpus;
  const lists = files.map(({ symbolTerms }) => symbolTerms);
  const matches = matchesOf(corpus, query.terms, (term) => filesWithTerm(lists, term));
  const ofKind = (kind: QueryTerm["kind"]): Match[] => matches.filter(({ term }) => term.kind === kind);
  const words = ofKind("word");
  const worths = new Map(words.map(({ term }) => [term.stem, term.weight * vectors.rarity(term.term)]));
  // Splitting a name is slow, and most names have none of the words.
  const mayFit = new RegExp(words.map(({ term }) => term.stem.replace(/(?<=..)y$/, "")).join("|"), "i");
  const worthByWord = new Map<string, number>();
  const fit = (name: string): number => {
    const parts = mayFit.test(name) ? wordsOf(name) : [];
    const found = parts
      .map((word) => getOrCreate(worthByWord, word, () => worths.get(stemmer(word)) ?? 0))
      .filter(Boolean);
    return found.reduce((sum, worth) => sum + (worth * found.length) / parts.length, 0);
  };
  const bestFit = new Float32Array(files.length);
  const bestName = new Map<number, string>();
  const fitting: [Term, number][] = [];
  for (const file of new Set(words.flatMap((match) => match.files))) {
    for (const name of required(files[file]).symbols) {
      const worth = Math.fround(fit(name));
      if (worth > (bestFit[file] ?? 0)) bestName.set(file, name);
      raiseTo(bestFit, file, worth);
      if (worth === 0 || !isDistinctive(name)) continue;
      const term = identifierTerm(name);
      fitting.push([term, worth ** 2 / (definers.get(term)?.length ?? 1) / Math.sqrt(vectors.fileCount(term) + 2)]);
    }
  }
  const dilution = (file: number): number => 1 / Math.sqrt(1 + (lists[file]?.length ?? 0) / 100);
  return {
    columns: {
      definesNamed: damped(total(corpus, ofKind("identifier")), 2),
      ...rawAndRelative("symbolWords", total(corpus, [...words, ...ofKind("pair")], dilution), 3),
      ...rawAndRelative("definesFitting", bestFit, 2),
      ...rawAndRelative("usesFitting", vectors.sums(fitting), 2),
    },
    explain(file) {
      const named = ofKind("identifier").find(({ term }) => files[file]?.symbols.includes(term.shown));
      const name = named?.term.shown ?? bestName.get(file);
      return name === undefined ? undefined : `defines ${name}`;
    },
  };
}
