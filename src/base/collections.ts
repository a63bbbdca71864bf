/** The value for `key`, made and stored on first use. */
export function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  if (!map.has(key)) map.set(key, create());
  return required(map.get(key));
}

/** Asserts that a lookup found something. */
export function required<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error("A value that must exist is missing.");
  return value;
}

export function unique<Value>(values: Iterable<Value>): Value[] {
  return [...new Set(values)];
}

/** The first few names, and how many are left out. */
export function listSome(names: string[], most = 5): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/**
 * Formats a number as 1,234,567. `toLocaleString` would load the locale data, which takes half as long as starting
 * Node.
 */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

/** The set of the words in a text that whitespace separates. */
export function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}
