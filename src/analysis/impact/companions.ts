import { required } from "../../base/collections.js";
import type { Timeline } from "./past-commits.js";

/** A file outside the plan that nearly always changes when a planned one does. */
interface Companion {
  file: number;
  planned: number;
  together: number;
  /** How many of the planned file's latest commits were looked at. */
  outOf: number;
}

const LATEST_COMMITS = 20;
const LARGEST_COMMIT = 30;
const FEWEST_TOGETHER = 6;
const LEAST_CONFIDENCE = 0.8;

/** Returns each companion once, the most certain first. */
export function findCompanions(timeline: Timeline, planned: number[]): Companion[] {
  const { commits, agesOf, filesAt } = timeline;
  const isPlanned = new Set(planned);
  // Count one extra commit against the pair, so that 6 of 6 is weaker than 20 of 20.
  const confidence = ({ together, outOf }: Companion): number => together / (outOf + 1);
  const found = new Map<number, Companion>();
  for (const source of isPlanned) {
    const ages = required(agesOf[source])
      .filter((age) => required(commits[age]).size <= LARGEST_COMMIT)
      .slice(0, LATEST_COMMITS);
    const counts = new Map<number, number>();
    for (const file of ages.flatMap((age) => required(filesAt[age]))) counts.set(file, (counts.get(file) ?? 0) + 1);
    for (const [file, together] of counts) {
      const companion = { file, planned: source, together, outOf: ages.length };
      if (isPlanned.has(file) || together < FEWEST_TOGETHER || confidence(companion) < LEAST_CONFIDENCE) continue;
      // If the latest commit changed only the planned file, the two may no longer belong together.
      if (!filesAt[required(ages[0])]?.includes(file)) continue;
      const rival = found.get(file);
      if (!rival || confidence(rival) < confidence(companion)) found.set(file, companion);
    }
  }
  return [...found.values()].toSorted((a, b) => confidence(b) - confidence(a));
}
