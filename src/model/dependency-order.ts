import { required } from "../base/collections.js";

export interface Link {
  /** The index of the item that must come first. */
  to: number;
  /** To break a cycle, the link with the highest value is dropped. A link with 0 is never dropped. */
  weakness: number;
}

const MOST_CYCLES = 100;

/**
 * Keeps items in their order, except that each is preceded by those it links to. `links[i]` belongs to item i. Cycles
 * that have no link to drop are returned as [a, b, a].
 */
export function orderByLinks(links: Link[][]): { order: number[]; cycles: number[][] } {
  const order = new Set<number>();
  const cycles: number[][] = [];
  // The last link of each item is the one being followed.
  const pending = links.map((own) => own.toSorted((a, b) => b.to - a.to));
  const following = (item: number): Link => required(pending[item]?.at(-1));
  const path: number[] = [];
  const depths = new Map<number, number>();
  const enter = (item: number): void => void depths.set(item, path.push(item) - 1);

  for (const root of links.keys()) {
    if (!order.has(root)) enter(root);
    for (let item = path.at(-1); item !== undefined; item = path.at(-1)) {
      const next = pending[item]?.at(-1)?.to;
      const depth = next === undefined ? undefined : depths.get(next);
      if (next === undefined) {
        order.add(item);
        depths.delete(required(path.pop()));
      } else if (order.has(next)) {
        pending[item]?.pop();
      } else if (depth === undefined) {
        enter(next);
      } else {
        const cycle = path.slice(depth);
        const weakest = cycle.reduce((a, b) => (following(b).weakness >= following(a).weakness ? b : a));
        if (following(weakest).weakness === 0 && cycles.length < MOST_CYCLES) cycles.push([...cycle, next]);
        pending[weakest]?.pop();
        for (const left of path.splice(required(depths.get(weakest)) + 1)) depths.delete(left);
      }
    }
  }
  return { order: [...order], cycles };
}

export function describeCycle(cycle: string[]): string {
  const long = cycle.length > 30;
  return (long ? [...cycle.slice(0, 10), `(${cycle.length - 20} more)`, ...cycle.slice(-10)] : cycle).join(" → ");
}
