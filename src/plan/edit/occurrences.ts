interface Sequence<Item> {
  readonly length: number;
  readonly [index: number]: Item;
  indexOf(item: Item, from: number): number;
}

/** Every start of `needle` from `from` on, overlapping ones too, in linear time (Knuth, Morris and Pratt). */
export function* occurrences<Item>(
  haystack: Sequence<Item>,
  needle: Sequence<Item>,
  from = 0,
): Generator<number, void> {
  const first = needle[0];
  if (first === undefined || needle.length > haystack.length) return;
  const borders = new Int32Array(needle.length);
  const advance = (matched: number, item: Item | undefined): number => {
    while (matched > 0 && needle[matched] !== item) matched = borders[matched - 1] ?? 0;
    return needle[matched] === item ? matched + 1 : 0;
  };
  for (let at = 1; at < needle.length; at += 1) borders[at] = advance(borders[at - 1] ?? 0, needle[at]);
  for (let at = from, matched = 0; at < haystack.length; at += 1) {
    if (matched === 0 && (at = haystack.indexOf(first, at)) === -1) return;
    matched = advance(matched, haystack[at]);
    if (matched < needle.length) continue;
    yield at + 1 - matched;
    matched = borders[matched - 1] ?? 0;
  }
}

/** Up to this length the engine's own search is linear, and far quicker. */
const SHORT = 200;

export function* occurrencesInText(text: string, part: string): Generator<number> {
  if (part.length > SHORT) return yield* occurrences(text, part);
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1)) yield at;
}

export function firstOf<Item>(items: Iterable<Item>, most: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) if (taken.push(item) >= most) break;
  return taken;
}

/** Leaves out each start that falls inside the match before it. */
export function* disjoint(starts: Iterable<number>, length: number): Generator<number> {
  let free = 0;
  for (const start of starts) {
    if (start < free) continue;
    yield start;
    free = start + length;
  }
}
