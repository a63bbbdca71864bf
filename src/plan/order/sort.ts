import { getOrCreate, required } from "../../base/collections.js";
import type { Edges } from "./cycles.js";

/**
 * The order of a plan's files: groups nodes into waves, each depending only on earlier ones, in linear time.
 * A node waits for all nodes of a lower rank too, unless the edges make that impossible. Nodes without a rank
 * wait for their edges alone. The edges must have no cycle.
 */
export function sortIntoWaves(edges: Edges, rankOf: (node: string) => number | undefined): string[][] {
  const unmet = new Map([...edges].map(([node, before]) => [node, before.size]));
  const dependents = new Map<string, string[]>();
  const ranks = new Map([...edges.keys()].map((node) => [node, rankOf(node) ?? -Infinity]));
  const unplaced = new Map<number, number>();
  const ready = new Map<number, string[]>();
  const release = (node: string): void => void getOrCreate(ready, required(ranks.get(node)), () => []).push(node);
  for (const [node, before] of edges) {
    for (const dependency of before) getOrCreate(dependents, dependency, () => []).push(node);
    const rank = required(ranks.get(node));
    unplaced.set(rank, (unplaced.get(rank) ?? 0) + 1);
    if (before.size === 0) release(node);
  }

  const waves: string[][] = [];
  while (ready.size > 0) {
    const lowest = Math.min(...[...unplaced].flatMap(([rank, count]) => (count > 0 && rank > -Infinity ? rank : [])));
    const due = [...ready.keys()].filter((rank) => rank <= lowest);
    const wave = (due.length > 0 ? due : [Math.min(...ready.keys())]).flatMap((rank) => {
      const nodes = required(ready.get(rank));
      ready.delete(rank);
      unplaced.set(rank, required(unplaced.get(rank)) - nodes.length);
      return nodes;
    });
    for (const dependent of wave.flatMap((node) => dependents.get(node) ?? [])) {
      unmet.set(dependent, required(unmet.get(dependent)) - 1);
      if (unmet.get(dependent) === 0) release(dependent);
    }
    waves.push(wave);
  }
  return waves;
}
