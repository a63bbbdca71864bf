import { required } from "../../base/collections.js";
import type { Corpus } from "./corpus.js";
import { addTo, type Column } from "./evidence.js";
import type { Query } from "./query.js";
import { hasTerm, rarity, type Term } from "./words.js";

/** The weight of the prior, in commits. It decides for a word that no message has used yet. */
const PRIOR_COMMITS = 3;

/** How much a commit still counts, by its age in commits. */
export function freshness(age: number, halfAt: number): number {
  const ratio = age / halfAt;
  return 1 / (1 + ratio * Math.sqrt(ratio));
}

/** A commit's weight by its size. A commit with many files says less about each. */
export function focus(corpus: Corpus, age: number): number {
  return 1 / Math.sqrt(1 + (corpus.commits[age]?.size ?? 0) / 4);
}

/** Gives each file the sum of the weights of the commits that changed it. */
export function sumOverCommits(corpus: Corpus, weightAt: (age: number) => number): Column {
  const column = new Float32Array(corpus.files.length);
  corpus.filesAt.forEach((files, age) => {
    const weight = files.length > 0 ? weightAt(age) * focus(corpus, age) : 0;
    if (weight > 0) for (const file of files) addTo(column, file, weight);
  });
  return column;
}

/** What past commit messages tell about the terms of one text. */
export class TermHistory {
  /** For each commit, how similar its message is to the text, from 0 to about 1. */
  readonly likeness: Column;
  private readonly ages = new Map<Term, number[]>();
  private readonly sourcesAt: number[][];
  private readonly activity: Column;
  private readonly wholeActivity: number;

  constructor(
    private readonly corpus: Corpus,
    query: Query,
  ) {
    const { commits, files, filesAt } = corpus;
    const sums = new Float32Array(commits.length);
    let whole = 5;
    for (const { term, weight, kind } of query.terms) {
      const ages: number[] = [];
      commits.forEach(({ terms }, age) => hasTerm(terms, term) && ages.push(age));
      this.ages.set(term, ages);
      if (ages.length === 0) continue;
      const worth = weight * this.rarity(term) ** 1.5 * (kind === "word" ? 1 : 0.5);
      whole += worth;
      for (const age of ages) addTo(sums, age, worth);
    }
    this.likeness = sums.map((sum, age) => sum / whole / Math.sqrt(0.75 + (commits[age]?.terms.length ?? 0) / 50));
    this.sourcesAt = filesAt.map((changed) => changed.filter((file) => files[file]?.isSource));
    this.activity = sumOverCommits(corpus, (age) => freshness(age, 800)).map((sum, file) =>
      files[file]?.isSource ? sum : 0,
    );
    this.wholeActivity = this.activity.reduce((sum, one) => sum + one, 0);
  }

  /** How rare a term is in commit messages. It is low for a common word such as "add". */
  rarity(term: Term): number {
    return rarity(this.ages.get(term)?.length ?? 0, this.corpus.commits.length);
  }

  /**
   * How much likelier a commit was to change one of the `holders` if its message had `term`, as log odds. `expected` is
   * the prior: the share of changed files that such a term is assumed to predict.
   */
  trust(term: Term, holders: number[], expected: number): number {
    if (holders.length === 0) return 0;
    const holds = new Set(holders);
    const usual = holders.reduce((sum, file) => sum + (this.activity[file] ?? 0), 0.3) / (this.wholeActivity + 0.6);
    let hits = PRIOR_COMMITS * (usual + (1 - usual) * expected);
    let trials = PRIOR_COMMITS;
    for (const age of this.ages.get(term) ?? []) {
      const changed = required(this.sourcesAt[age]);
      if (changed.length === 0) continue;
      trials += freshness(age, 1500);
      hits += (freshness(age, 1500) * changed.filter((file) => holds.has(file)).length) / changed.length;
    }
    const odds = (share: number): number => share / (1.02 - share);
    return Math.max(0, Math.log(odds(hits / trials) / odds(usual)));
  }
}
