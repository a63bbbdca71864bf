// Compares the package versions that lockfiles pin.

import { getOrCreate, unique } from "../base/collections.js";
import type { Sides } from "../git/objects/merge.js";
import type { LockfileRecipe } from "../workspace/languages/lockfile.js";

type Versions = (name: string) => string[];

function read({ pins }: LockfileRecipe, text: string): { names: string[]; of: Versions } {
  const byName = new Map<string, string[]>();
  for (const [name, version] of pins(text)) getOrCreate(byName, name, () => []).push(version);
  return { names: [...byName.keys()], of: (name) => unique(byName.get(name) ?? []) };
}

const without = (versions: string[], others: string[]): string[] => versions.filter((one) => !others.includes(one));

/** The packages that the two sides moved from one version to different versions. */
export function contestedPackages(recipe: LockfileRecipe, texts: Sides<string>): string[] {
  const [base, ours, theirs] = [read(recipe, texts.base), read(recipe, texts.ours), read(recipe, texts.theirs)];
  return base.names.filter((name) => {
    const [before, a, b] = [base.of(name), ours.of(name), theirs.of(name)];
    const differs = (own: string[], other: string[]): boolean => without(own, [...before, ...other]).length > 0;
    return without(before, [...a, ...b]).length > 0 && differs(a, b) && differs(b, a);
  });
}

/**
 * Describes each package that `result` has at a version from neither side, or lacks at a version that the merge should
 * keep.
 */
export function movedPackages(recipe: LockfileRecipe, texts: Sides<string>, result: string): string[] {
  const [base, ours, theirs] = [read(recipe, texts.base), read(recipe, texts.ours), read(recipe, texts.theirs)];
  const now = read(recipe, result);
  // A package that both sides still have can become unused only if each side has removed something.
  const mayPrune = [ours, theirs].every((side) =>
    base.names.some((name) => without(base.of(name), side.of(name)).length > 0),
  );
  return unique([...ours.names, ...theirs.names, ...now.names]).flatMap((name) => {
    const [before, a, b, after] = [base.of(name), ours.of(name), theirs.of(name), now.of(name)];
    const added = without([...a, ...b], before);
    const kept = mayPrune && after.length === 0 ? [] : a.filter((version) => b.includes(version));
    const [lost, gained] = [unique(without([...added, ...kept], after)), without(after, [...a, ...b])];
    if (lost.length === 0 && gained.length === 0) return [];
    const from = lost.length > 0 ? lost : unique([...a, ...b]);
    return `${name} from ${from.join(" and ") || "nothing"} to ${after.join(" and ") || "nothing"}`;
  });
}
