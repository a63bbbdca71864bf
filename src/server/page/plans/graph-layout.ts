import type { FileRow } from "../../../model/results.js";
import { oneLine } from "../text.js";

export const NODE_HEIGHT = 42;
export const TEXT_INSET = 32;
const ROW_GAP = 14;
const COLUMN_GAP = 48;
const HEADER_HEIGHT = 26;
const CHARACTER_WIDTH = 7.25;
const LONGEST_LABEL = 26;
const EDGES_PER_ROW = 40;

export interface Node {
  file: FileRow;
  name: string;
  folder: string;
  x: number;
  y: number;
  width: number;
}

export interface Layout {
  columns: { phase: number; x: number; total: number; shown: number }[];
  nodes: Node[];
  edges: { from: string; to: string; path: string }[];
  /** The number of edges between the shown nodes, including edges that are not drawn. */
  edgeCount: number;
  width: number;
  height: number;
}

function shortened(text: string): string {
  const characters = Array.from(oneLine(text));
  if (characters.length <= LONGEST_LABEL) return characters.join("");
  const half = LONGEST_LABEL / 2;
  return `${characters.slice(0, half - 1).join("")}…${characters.slice(-half).join("")}`;
}

function labelsOf({ path }: FileRow): Pick<Node, "name" | "folder"> {
  const cut = path.lastIndexOf("/") + 1;
  return { name: shortened(path.slice(cut)), folder: shortened(path.slice(0, cut)) };
}

/** An edge that passes over a column runs between two rows, so that it cannot seem to end at a node on its way. */
function edgePath(from: Node, to: Node): string {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + NODE_HEIGHT / 2, to.x, to.y + NODE_HEIGHT / 2];
  const bend = (x: number, startY: number, endY: number): string =>
    `C${x + COLUMN_GAP / 2} ${startY} ${x + COLUMN_GAP / 3} ${endY} ${x + COLUMN_GAP - 8} ${endY}`;
  const arrow = `H${x2 - 1}m-5 -3.5l5 3.5l-5 3.5`;
  if (x2 - x1 <= COLUMN_GAP) return `M${x1} ${y1}${bend(x1, y1, y2)}${arrow}`;
  const lane = y1 + ((y2 < y1 ? -1 : 1) * (NODE_HEIGHT + ROW_GAP)) / 2;
  return `M${x1} ${y1}${bend(x1, y1, lane)}H${x2 - COLUMN_GAP}${bend(x2 - COLUMN_GAP, lane, y2)}${arrow}`;
}

/** A column for each of the first `size` phases, with at most `size` files in it. The urgent ones are kept first. */
export function layOut(files: FileRow[], size: number, isUrgent: (file: FileRow) => boolean): Layout {
  const phases = new Map<number, FileRow[]>();
  for (const file of files) {
    if (!phases.has(file.phase) && phases.size < size) phases.set(file.phase, []);
    phases.get(file.phase)?.push(file);
  }
  const placed = new Map<string, Node>();
  const sourcesOf = (file: FileRow): Node[] =>
    [...file.dependencies, ...(file.imports ?? [])].flatMap((path) => placed.get(path) ?? []);
  /** The average y of a file's dependencies. Sorting a column by it makes fewer edges cross. */
  const averageY = (file: FileRow): number => {
    const sources = sourcesOf(file);
    return sources.length === 0 ? Number.MAX_VALUE : sources.reduce((sum, { y }) => sum + y, 0) / sources.length;
  };

  const layout: Layout = { columns: [], nodes: [], edges: [], edgeCount: 0, width: 0, height: 0 };
  let x = 1;
  for (const [phase, all] of phases) {
    const kept = all.length <= size ? all : [...new Set([...all.filter(isUrgent), ...all])].slice(0, size);
    const labelled = kept.map((file) => ({ file, ...labelsOf(file), averageY: averageY(file) }));
    const longest = Math.max(12, ...labelled.flatMap(({ name, folder }) => [name.length, folder.length]));
    const width = Math.ceil(TEXT_INSET + longest * CHARACTER_WIDTH + 10);
    const nodes = labelled
      .toSorted((a, b) => a.averageY - b.averageY)
      .map((one, row) => ({ ...one, x, y: HEADER_HEIGHT + row * (NODE_HEIGHT + ROW_GAP), width }));
    for (const to of nodes) {
      for (const from of sourcesOf(to.file)) {
        if ((layout.edgeCount += 1) > size * EDGES_PER_ROW) continue;
        layout.edges.push({ from: from.file.path, to: to.file.path, path: edgePath(from, to) });
      }
    }
    for (const node of nodes) placed.set(node.file.path, node);
    layout.nodes.push(...nodes);
    layout.columns.push({ phase, x, total: all.length, shown: nodes.length });
    layout.width = x + width + 1;
    layout.height = Math.max(layout.height, HEADER_HEIGHT + nodes.length * (NODE_HEIGHT + ROW_GAP) - ROW_GAP / 2 + 2);
    x += width + COLUMN_GAP;
  }
  return layout;
}
