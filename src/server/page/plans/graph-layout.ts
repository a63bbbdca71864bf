import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import type { FileRow } from "../../../model/results.js";
import { oneLine } from "../text.js";

export const NODE_HEIGHT = 42;
export const TEXT_INSET = 32;
const CHARACTER_WIDTH = 7.25;
const LONGEST_LABEL = 26;

/** `to` comes after `from`. */
export interface Dependency {
  from: FileRow;
  to: FileRow;
}

export interface Node {
  file: FileRow;
  name: string;
  folder: string;
  x: number;
  y: number;
  width: number;
}

export interface Layout {
  nodes: Node[];
  edges: (Dependency & { points: string })[];
  width: number;
  height: number;
}

export function dependenciesOf(files: FileRow[]): Dependency[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return files.flatMap((to) =>
    [...new Set([...to.dependencies, ...(to.imports ?? [])])].flatMap((path) => {
      const from = byPath.get(path);
      return from ? { from, to } : [];
    }),
  );
}

function shortened(text: string): string {
  const characters = Array.from(oneLine(text));
  if (characters.length <= LONGEST_LABEL) return characters.join("");
  const half = LONGEST_LABEL / 2;
  return `${characters.slice(0, half - 1).join("")}…${characters.slice(-half).join("")}`;
}

export function layOut(dependencies: Dependency[]): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep: 44, marginx: 1, marginy: 1 });
  const files = [...new Set(dependencies.flatMap(({ from, to }) => [from, to]))];
  // The library keeps its nodes as the keys of an object, which a path such as `constructor` must not be.
  const idOf = (file: FileRow): string => `${files.indexOf(file)}`;
  const labelled = files.map((file) => {
    const cut = file.path.lastIndexOf("/") + 1;
    const [name, folder] = [shortened(file.path.slice(cut)), shortened(file.path.slice(0, cut))];
    const width = Math.ceil(TEXT_INSET + Math.max(name.length, folder.length) * CHARACTER_WIDTH + 10);
    graph.setNode(idOf(file), { width, height: NODE_HEIGHT });
    return { file, name, folder, width };
  });
  for (const { from, to } of dependencies) graph.setEdge(idOf(from), idOf(to), {});
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const nodes = labelled.map((node) => {
    const { x = 0, y = 0 } = graph.node(idOf(node.file));
    return { ...node, x: x - node.width / 2, y: y - NODE_HEIGHT / 2 };
  });
  const edges = dependencies.map(({ from, to }) => {
    const { points = [] } = graph.edge(idOf(from), idOf(to));
    return { from, to, points: points.map(({ x, y }) => `${x},${y}`).join(" ") };
  });
  return { nodes, edges, width, height };
}
