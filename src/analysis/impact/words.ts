import { stemmer } from "stemmer";
import { getOrCreate, setOf } from "../../base/collections.js";

/** The 32-bit hash of a word's stem, of two neighbouring stems, or of a whole identifier. */
export type Term = number;

const STOP_WORDS = setOf(`a an and are as at be been but by can for from has have if in into is it its of on or our
  should so than that the their them then there these they this to was we were when which while will with would you your`);
const IDENTIFIER = /[\p{L}_][\p{L}\p{N}_]*/gu;
/** A quicker form of `IDENTIFIER`, for text that is all ASCII. */
const ASCII_IDENTIFIER = /[A-Za-z_]\w*/g;
const BEYOND_ASCII = /[\u0080-\uffff]/;
const WORD = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[^\p{Lu}\p{N}_]+\p{N}*/gu;
const LONGEST_IDENTIFIER = 60;

export function identifiersIn(text: string): string[] {
  return text.match(BEYOND_ASCII.test(text) ? IDENTIFIER : ASCII_IDENTIFIER) ?? [];
}

/** `parseHTTPHeader` and `parse_http_header` both give parse, http, header. */
export function wordsOf(identifier: string): string[] {
  if (identifier.length > LONGEST_IDENTIFIER) return [];
  const words = (identifier.match(WORD) ?? []).map((word) => word.toLowerCase());
  return words.filter((word) => word.length > 1 && !STOP_WORDS.has(word));
}

export function stemsIn(text: string): string[] {
  return identifiersIn(text)
    .flatMap(wordsOf)
    .map((word) => stemmer(word));
}

/** FNV-1a. */
export function termOf(text: string): Term {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at += 1) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash | 0;
}

export function identifierTerm(identifier: string): Term {
  return termOf(`=${identifier}`);
}

/** A plain lower-case word says too little to count as a reference to a symbol. */
export function isDistinctive(identifier: string): boolean {
  return identifier.length > 2 && identifier.length <= LONGEST_IDENTIFIER && /[\p{Lu}_]/u.test(identifier);
}

/** Distinct terms in ascending order, and how often each occurs, up to 255. */
export interface TermCounts {
  terms: Int32Array;
  counts: Uint8Array;
}

interface Tally {
  term: Term;
  count: number;
}

/** Counts the terms of many texts, splitting each identifier only once. */
export class TermCounter {
  private readonly known = new Map<string, Tally[]>();
  private readonly tallies = new Map<Term, Tally>();
  private readonly stems = new Map<string, string>();

  count(text: string): TermCounts {
    const seen: Tally[] = [];
    for (const name of identifiersIn(text)) {
      for (const tally of this.known.get(name) ?? this.learn(name)) if (tally.count++ === 0) seen.push(tally);
    }
    // The term and its count are packed into one number, because numbers sort many times faster than objects.
    const packed = new Float64Array(seen.length);
    seen.forEach((tally, at) => {
      packed[at] = tally.term * 256 + Math.min(tally.count, 255);
      tally.count = 0;
    });
    packed.sort();
    const counts = new Uint8Array(packed);
    const terms = new Int32Array(packed.length);
    for (let at = 0; at < terms.length; at += 1) terms[at] = Math.floor((packed[at] ?? 0) / 256);
    return { terms, counts };
  }

  private learn(identifier: string): Tally[] {
    const stems = wordsOf(identifier).map((word) => getOrCreate(this.stems, word, () => stemmer(word)));
    const terms = stems.map(termOf);
    // A pair is joined with nothing between its stems, so that "websocket" finds `WebSocket`.
    for (let at = 1; at < stems.length; at += 1) terms.push(termOf(`${stems[at - 1]}${stems[at]}`));
    if (isDistinctive(identifier)) terms.push(identifierTerm(identifier));
    const tallies = terms.map((term) => getOrCreate(this.tallies, term, () => ({ term, count: 0 })));
    this.known.set(identifier, tallies);
    return tallies;
  }
}

/** The position of `term` among sorted terms, or -1. */
export function findTerm(terms: Int32Array, term: Term): number {
  for (let low = 0, high = terms.length - 1; low <= high;) {
    const middle = (low + high) >> 1;
    const found = terms[middle] ?? 0;
    if (found === term) return middle;
    if (found < term) low = middle + 1;
    else high = middle - 1;
  }
  return -1;
}

export function hasTerm(terms: Int32Array, term: Term): boolean {
  return findTerm(terms, term) !== -1;
}

/** The inverse document frequency of BM25. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (Math.max(total - holders, 0) + 0.5) / (holders + 0.5));
}
