import { required } from "../../base/collections.js";

/** For each node, the nodes that must come before it. Every node is a key. */
export type Edges = ReadonlyMap<string, ReadonlySet<string>>;

const MOST_CYCLES = 100;

/** The groups of nodes that can all reach each other (Tarjan's algorithm, with an explicit stack). */
export function stronglyConnected(edges: Edges): Set<string>[] {
  const found: Set<string>[] = [];
  const order = new Map<string, number>();
  const open: string[] = [];
  const closed = new Set<string>();
  const frames: { node: string; lowest: number; depth: number; rest: Iterator<string, undefined> }[] = [];
  const enter = (node: string): void => {
    frames.push({ node, lowest: order.size, depth: open.length, rest: required(edges.get(node)).values() });
    order.set(node, order.size);
    open.push(node);
  };
  for (const root of edges.keys()) {
    if (!order.has(root)) enter(root);
    for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
      const next = frame.rest.next().value;
      if (next !== undefined) {
        if (!order.has(next)) enter(next);
        else if (!closed.has(next)) frame.lowest = Math.min(frame.lowest, required(order.get(next)));
        continue;
      }
      frames.pop();
      const parent = frames.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, frame.lowest);
      if (frame.lowest !== order.get(frame.node)) continue;
      const group = open.splice(frame.depth);
      for (const node of group) closed.add(node);
      if (group.length > 1 || edges.get(frame.node)?.has(frame.node)) found.push(new Set(group));
    }
  }
  return found;
}

/** Cycles such as [a, b, a]. Up to a limit, every edge that lies on any cycle lies on one of these. */
export function findCycles(edges: Edges): string[][] {
  const cycles: string[][] = [];
  const covered = new Set<string>();
  for (const component of stronglyConnected(edges)) {
    for (const from of component) {
      for (const to of required(edges.get(from))) {
        if (!component.has(to) || covered.has(`${from}\0${to}`)) continue;
        if (cycles.length === MOST_CYCLES) return cycles;
        const cycle = [from, ...shortestPath(edges, component, to, from)];
        cycle.forEach((node, index) => covered.add(`${node}\0${cycle[index + 1]}`));
        cycles.push(cycle);
      }
    }
  }
  return cycles;
}

function shortestPath(edges: Edges, within: Set<string>, from: string, to: string): string[] {
  const cameFrom = new Map<string, string | undefined>([[from, undefined]]);
  for (const node of cameFrom.keys()) {
    if (cameFrom.has(to)) break;
    for (const next of required(edges.get(node))) if (within.has(next) && !cameFrom.has(next)) cameFrom.set(next, node);
  }
  const path: string[] = [];
  for (let node: string | undefined = to; node !== undefined; node = cameFrom.get(node)) path.push(node);
  return path.toReversed();
}
