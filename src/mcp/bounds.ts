// Every answer goes into a model's context, so its size is limited however large the repository or the plan is.

/** Real clients cut a longer answer, or show the model only its start. */
export const MOST_CHARACTERS = 38_000;

/** The first items, and a note of how many follow. An empty list gives `undefined`, which JSON leaves out. */
export function firstFew<Item>(
  items: Item[] | undefined,
  most: number,
  show: (item: Item) => unknown = (item) => item,
): unknown[] | undefined {
  if (!items?.length) return undefined;
  const shown = items.slice(0, most).map(show);
  return items.length > most ? [...shown, `… and ${items.length - most} more`] : shown;
}
