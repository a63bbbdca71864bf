import { required } from "../../base/collections.js";
import { addTo, columnOf } from "./evidence.js";
import { rarity, type Term, type TermCounts } from "./words.js";

const SLOT_BITS = 20;
const SLOTS = 1 << SLOT_BITS;

function slotOf(term: Term): number {
  return Math.imul(term, 0x9e3779b1 | 0) >>> (32 - SLOT_BITS);
}

function countSlots(terms: Int32Array, table: Uint16Array): void {
  for (let at = 0; at < terms.length; at += 1) {
    const slot = slotOf(terms[at] ?? 0);
    table[slot] = Math.min((table[slot] ?? 0) + 1, 0xffff);
  }
}

function sumSlots(terms: Int32Array, table: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < terms.length; at += 1) sum += table[slotOf(terms[at] ?? 0)] ?? 0;
  return sum;
}

/** Totals over every term of every file. They are slow to compute and plain data, so they are cached. */
export interface TermTotals {
  /** For each slot, how many files have a term in it. */
  holders: Uint16Array;
  lengths: Float32Array;
}

function raritiesAmong(files: number): Float32Array {
  return new Float32Array(files + 1).map((_, count) => rarity(count, files));
}

export function termTotals(files: TermCounts[]): TermTotals {
  const holders = new Uint16Array(SLOTS);
  for (const { terms } of files) countSlots(terms, holders);
  const rarities = raritiesAmong(files.length);
  const squares = new Float32Array(SLOTS);
  for (let slot = 0; slot < SLOTS; slot += 1) squares[slot] = (rarities[holders[slot] ?? 0] ?? 0) ** 2;
  return { holders, lengths: columnOf(files, ({ terms }) => Math.sqrt(1 + sumSlots(terms, squares))) };
}

/**
 * Compares whole files by their terms. Several terms may share a slot of the hash table, which is a little inexact but
 * quick.
 */
export class TermVectors {
  private readonly rarities: Float32Array;

  constructor(
    private readonly files: TermCounts[],
    private readonly totals: TermTotals,
  ) {
    this.rarities = raritiesAmong(files.length);
  }

  /** Roughly how many files have `term`. */
  fileCount(term: Term): number {
    return this.totals.holders[slotOf(term)] ?? 0;
  }

  rarity(term: Term): number {
    return this.rarities[this.fileCount(term)] ?? 0;
  }

  /** For each file, the sum of the weights of the terms that it has. */
  sums(weights: [Term, number][]): Float32Array {
    const table = new Float32Array(SLOTS);
    for (const [term, weight] of weights) table[slotOf(term)] = (table[slotOf(term)] ?? 0) + weight;
    return columnOf(this.files, ({ terms }) => sumSlots(terms, table));
  }

  /** For each file, how much of its wording it shares with the `others`, not counting itself. Rare terms count most. */
  likeness(others: { file: number; weight: number }[]): Float32Array {
    const weights: [Term, number][] = [];
    const own = new Float32Array(this.files.length);
    for (const { file, weight } of others) {
      const { terms, counts } = required(this.files[file]);
      const share = weight / Math.sqrt(terms.length + 10);
      terms.forEach((term, at) => {
        if (this.fileCount(term) < 2) return;
        const worth = share * Math.log1p(counts[at] ?? 0) ** 1.5 * this.rarity(term) ** 2;
        weights.push([term, worth]);
        addTo(own, file, worth);
      });
    }
    return this.sums(weights).map(
      (sum, file) => Math.max(sum - (own[file] ?? 0), 0) / (this.totals.lengths[file] ?? 1),
    );
  }
}
