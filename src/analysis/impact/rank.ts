import { required } from "../../base/collections.js";
import type { ImpactedFile } from "../../model/impact.js";
import { contentEvidence, symbolEvidence } from "./content-evidence.js";
import type { Corpus, CorpusFile } from "./corpus.js";
import { largest, type Column, type Evidence, type Seed } from "./evidence.js";
import { isAuxiliary } from "./file-kinds.js";
import { activityEvidence, backgroundEvidence, messageEvidence } from "./history-evidence.js";
import { linkEvidence } from "./link-evidence.js";
import { mentionEvidence, pathEvidence } from "./path-evidence.js";
import { parseQuery } from "./query.js";
import { scoreFiles, type Weights } from "./scoring.js";
import { structureEvidence } from "./structure-evidence.js";
import { TermHistory } from "./term-history.js";
import { FIRST_ROUND, SECOND_ROUND } from "./weights.js";

interface Question {
  text: string;
  /** Paths of the corpus that are known to change. */
  touch: string[];
}

interface Ranked {
  file: number;
  /** The shares of all files add up to 1. */
  share: number;
}

interface GatheredEvidence {
  /** Every file but the touched ones. */
  candidates: number[];
  first: Evidence[];
  /** The links to the files that rank highest after the first round. */
  second: Evidence[];
  /** The amount to subtract from each file's score. */
  handicap: Column;
  /** False if the text matches nothing and nothing is touched, so that any order would be a guess. */
  hasLead: boolean;
}

const LEADERS = 12;
const MOST_TOUCHED = 50;
/** The bonus for a file that the text names. It is not fitted, because too few commit messages name a file. */
const NAMED_BONUS = 2;
const FEW_FILES = 100;
const DIRECT_COLUMNS = "named name folder words messages touchTest touchFollows touchImporter touchImported".split(" ");
const MOST_REASONS = 3;

/**
 * The weights are fitted to program code, so documents and data would otherwise gain too much from sharing the text's
 * words.
 */
export function handicapOf({ extension, isSource }: CorpusFile): number {
  if (!isSource) return 3;
  return isAuxiliary(extension) ? 1 : 0;
}

/** In a small repository every word looks rare and every folder near, so files with no direct evidence lose points. */
function indirectHandicap(evidence: Evidence[], files: number): Column {
  const direct = evidence.flatMap(({ columns }) => DIRECT_COLUMNS.flatMap((name) => columns[name] ?? []));
  const handicap = 5 * Math.max(1 - files / FEW_FILES, 0);
  return new Float32Array(files).map((_, file) => (direct.some((column) => column[file]) ? 0 : handicap));
}

function order(weights: Weights, evidence: Evidence[], candidates: number[], handicap: Column): Ranked[] {
  const scores = scoreFiles(weights, evidence, candidates).map(
    (score, at) => score - (handicap[candidates[at] ?? 0] ?? 0),
  );
  const best = largest(scores);
  const odds = Array.from(scores, (score) => Math.exp(score - best));
  const whole = odds.reduce((sum, one) => sum + one, 0);
  return candidates.map((file, at) => ({ file, share: (odds[at] ?? 0) / whole })).sort((a, b) => b.share - a.share);
}

export function gatherEvidence(corpus: Corpus, { text, touch }: Question, firstRound = FIRST_ROUND): GatheredEvidence {
  const query = parseQuery(text);
  const touchedPaths = new Set(touch);
  const all = corpus.files.map((_, file) => file);
  const isTouched = (file: number): boolean => touchedPaths.has(required(corpus.files[file]).path);
  const candidates = all.filter((file) => !isTouched(file));
  const touched = all.filter(isTouched).slice(0, MOST_TOUCHED);
  const history = new TermHistory(corpus, query);
  const { likeness } = history;
  const mentions = mentionEvidence(corpus, query);
  const fromText = [
    mentions,
    pathEvidence(corpus, query, history),
    symbolEvidence(corpus, query),
    contentEvidence(corpus, query, history),
    messageEvidence(corpus, query, likeness),
  ];
  const given = touched.map((file): Seed => ({ file, weight: 1 / touched.length }));
  const first = [
    ...fromText,
    ...structureEvidence(corpus, query, likeness),
    linkEvidence(corpus, given, likeness, "touch"),
    activityEvidence(corpus),
    backgroundEvidence(corpus, query, touched.length > 0),
  ];
  const indirect = indirectHandicap(first, all.length);
  const handicap = mentions.named.map(
    (named, file) =>
      handicapOf(required(corpus.files[file])) * (1 - named) - NAMED_BONUS * named + (indirect[file] ?? 0),
  );
  const leaders = order(firstRound, first, candidates, handicap).slice(0, LEADERS);
  const lead = Math.sqrt(leaders.reduce((sum, { share }) => sum + share, 0));
  const seeds = leaders.map(({ file, share }): Seed => ({ file, weight: share / lead }));
  const hasLead =
    touched.length > 0 || fromText.some(({ columns }) => Object.values(columns).some((one) => largest(one) > 0));
  return { candidates, first, second: [linkEvidence(corpus, seeds, likeness, "lead")], handicap, hasLead };
}

/** The reasons from the evidence that adds most to the file's score. */
function reasonsFor(file: number, evidence: Evidence[]): string[] {
  const scoreWith = (some: Evidence[]): number => scoreFiles(SECOND_ROUND, some, [file])[0] ?? 0;
  const whole = scoreWith(evidence);
  const byGain = evidence
    .filter(({ explain }) => explain)
    .map((one) => ({ one, gain: whole - scoreWith(evidence.filter((other) => other !== one)) }))
    .toSorted((a, b) => b.gain - a.gain);
  const reasons = new Set<string>();
  for (const { one, gain } of byGain) {
    if (reasons.size === MOST_REASONS || (reasons.size > 0 && gain < 0.3)) break;
    const reason = one.explain?.(file);
    if (reason !== undefined) reasons.add(reason);
  }
  return [...reasons];
}

/** The files most likely to change, best first. One for which no reason can be given is left out. */
export function rankFiles(corpus: Corpus, question: Question, limit: number): ImpactedFile[] {
  const { candidates, first, second, handicap, hasLead } = gatherEvidence(corpus, question);
  const evidence = [...first, ...second];
  const found: ImpactedFile[] = [];
  for (const { file, share } of hasLead ? order(SECOND_ROUND, evidence, candidates, handicap) : []) {
    if (found.length >= limit) break;
    const reason = reasonsFor(file, evidence).join("; ");
    if (reason) found.push({ path: required(corpus.files[file]).path, score: Number(share.toPrecision(3)), reason });
  }
  return found;
}
