import type { Column, Evidence } from "./evidence.js";

/**
 * A score is a plain weighted sum of the columns, plus a few more weighted sums that count only when they are positive.
 * Those let one column matter more when another is present. All numbers are in hundredths.
 */
export interface Weights {
  /** For each column, its weight in each sum. The plain sum is the first. */
  columns: Record<string, number[]>;
  offsets: number[];
  /** The weight of each sum in the score. */
  sums: number[];
}

export function scoreFiles(weights: Weights, evidence: Evidence[], files: ArrayLike<number>): Column {
  const width = weights.sums.length;
  const sums = new Float32Array(files.length * width);
  for (const [name, column] of evidence.flatMap(({ columns }) => Object.entries(columns))) {
    const row = weights.columns[name] ?? [];
    for (let at = 0; at < files.length; at += 1) {
      const value = column[files[at] ?? 0] ?? 0;
      if (value === 0) continue;
      for (let sum = 0, slot = at * width; sum < row.length; sum += 1, slot += 1) {
        sums[slot] = (sums[slot] ?? 0) + value * (row[sum] ?? 0);
      }
    }
  }
  return new Float32Array(files.length).map((_, at) => {
    let score = 0;
    for (let sum = 0; sum < width; sum += 1) {
      const value = (sums[at * width + sum] ?? 0) + (weights.offsets[sum] ?? 0);
      if (sum === 0 || value > 0) score += value * (weights.sums[sum] ?? 0);
    }
    return score / 10_000;
  });
}
