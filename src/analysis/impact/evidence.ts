/** One number for each file. */
export type Column = Float32Array;

/** One kind of evidence that files will change. The columns' names are the keys of the fitted weights. */
export interface Evidence {
  columns: Record<string, Column>;
  /** A reason that the user can check, or `undefined` if this evidence has none for the file. */
  explain?: (file: number) => string | undefined;
}

/** A file that will probably change. Seeds come strongest first, and their weights add up to at most 1. */
export interface Seed {
  file: number;
  weight: number;
}

/** One way in which files are tied to the seeds. */
export interface Link {
  columns: Record<string, Column>;
  describe: (file: number, seed: number, seedPath: string) => string | false;
}

export function addTo(column: Column, file: number, amount: number): void {
  column[file] = (column[file] ?? 0) + amount;
}

export function raiseTo(column: Column, file: number, value: number): void {
  if (value > (column[file] ?? 0)) column[file] = value;
}

export function columnOf<Item>(items: Item[], value: (item: Item, file: number) => number | boolean): Column {
  const column = new Float32Array(items.length);
  items.forEach((item, file) => (column[file] = Number(value(item, file))));
  return column;
}

export function largest(column: Column): number {
  let most = -Infinity;
  for (let file = 0; file < column.length; file += 1) most = Math.max(most, column[file] ?? 0);
  return most;
}

/**
 * Puts the values on a log scale, so that large ones do not dominate. `unit` is about the smallest value that matters.
 */
export function damped(column: Column, unit: number): Column {
  const result = new Float32Array(column.length);
  for (let file = 0; file < column.length; file += 1) {
    const value = column[file] ?? 0;
    if (value > 0) result[file] = Math.log1p(value / unit) / 3;
  }
  return result;
}

/**
 * Two columns for one score: the score itself, and its share of the best score. Neither alone can be compared across
 * texts and repositories.
 */
export function rawAndRelative(name: string, column: Column, unit: number): Record<string, Column> {
  const best = Math.max(largest(column), unit / 100);
  return { [name]: damped(column, unit), [`${name}Share`]: column.map((value) => value / best) };
}
