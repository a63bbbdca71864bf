/** Returns the indentation that a new line should have in the file, or `undefined` if that cannot be inferred. */
export type Reindent = (indentation: string) => string | undefined;

/** A matched line's indentation in the change, and in the file. */
export type Pair = [given: string, found: string];

export const AS_GIVEN: Reindent = (indentation) => indentation;
const USUAL_WIDTHS = [4, 2, 8, 3];

export function indentationOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/** The most common indentation step in these lines. One space is a comment's alignment, not a step. */
export function unitOf(lines: string[]): string | undefined {
  const counts = new Map<string, number>();
  let above: string | undefined;
  for (const line of lines) {
    if (line.trim() === "") continue;
    const indentation = indentationOf(line);
    const step = above !== undefined && indentation.startsWith(above) ? indentation.slice(above.length) : "";
    if (/^(?:\t| {2,8})$/.test(step)) counts.set(step, (counts.get(step) ?? 0) + 1);
    above = indentation;
  }
  return [...counts].toSorted(([a, aCount], [b, bCount]) => bCount - aCount || a.length - b.length)[0]?.[0];
}

/** Whole levels, and the spaces left over. */
function depthOf(indentation: string, unit: string): [levels: number, spare: number] {
  const spaces = indentation.replaceAll("\t", "").length;
  const tabs = indentation.length - spaces;
  return unit === "\t" ? [tabs, spaces] : [tabs + Math.floor(spaces / unit.length), spaces % unit.length];
}

function rescaling(from: string, to: string, shift: number): Reindent {
  return (indentation) => {
    const [levels, spare] = depthOf(indentation, from);
    return levels + shift < 0 ? undefined : to.repeat(levels + shift) + " ".repeat(spare);
  };
}

function shifting([given, found]: Pair): Reindent {
  if (found.endsWith(given)) return (indentation) => found.slice(0, found.length - given.length) + indentation;
  const surplus = given.slice(0, Math.max(given.length - found.length, 0));
  return (indentation) => (indentation.startsWith(surplus) ? indentation.slice(surplus.length) : undefined);
}

/**
 * The simplest rule that turns each given indentation into the one found: none, another step, a shift, or both.
 * `units` are the steps of the change and of the file, where they show.
 */
export function inferReindent(pairs: Pair[], units: { given?: string; found?: string }): Reindent | undefined {
  const [first] = pairs;
  const explains = (rule: Reindent): boolean => pairs.every(([given, found]) => rule(given) === found);
  if (!first || explains(AS_GIVEN)) return AS_GIVEN;

  const usesTabs = (side: 0 | 1): boolean => pairs.some((pair) => pair[side].includes("\t"));
  const spaces = USUAL_WIDTHS.map((width) => " ".repeat(width));
  const choices = (side: 0 | 1, unit: string | undefined): string[] =>
    usesTabs(side) ? ["\t"] : [...(unit ? [unit] : []), ...spaces];
  const rescalings = choices(1, units.found).flatMap((to) =>
    choices(0, units.given).map((from) => rescaling(from, to, depthOf(first[1], to)[0] - depthOf(first[0], from)[0])),
  );
  const differs = usesTabs(0) !== usesTabs(1) || (!!units.given && !!units.found && units.given !== units.found);
  const rules = differs
    ? [...rescalings.slice(0, 1), shifting(first), ...rescalings]
    : [shifting(first), ...rescalings];
  const plainlyRescaled = differs ? rescalings.filter((rule) => rule("") === "") : [];
  return [...plainlyRescaled.slice(0, 1).filter(() => units.given !== undefined), ...rules].find(explains);
}

/** The fallback: indents a new line like the matched lines that had its indentation in the change, if they agree. */
export function byExample(pairs: Pair[]): Reindent {
  const examples = new Map<string, string | undefined>();
  for (const [given, found] of pairs) {
    examples.set(given, examples.has(given) && examples.get(given) !== found ? undefined : found);
  }
  return (indentation) => examples.get(indentation);
}
