import { required } from "../../base/collections.js";
import type { LayerConfig } from "../../model/config.js";
import { describeCycle } from "../../model/dependency-order.js";
import type { Problem } from "../../model/errors/errors.js";
import { vacatedPathOf, type ChangePhase, type FileChange } from "../../model/plan.js";
import { findCycles, stronglyConnected } from "./cycles.js";
import { layerRanker } from "./layers.js";
import { sortIntoWaves } from "./sort.js";

export interface DependencyGraph {
  /** The planned files, by path. */
  nodes: Map<string, FileChange>;
  /** For each planned file, the planned files that must come before it. */
  edges: Map<string, Set<string>>;
  /** Declared dependencies on files outside the plan, which the repository must have. */
  external: { file: string; dependency: string }[];
  /** Paths that more than one change claims. */
  duplicates: string[];
  warnings: string[];
}

const MOST_IMPORT_CYCLES = 5;

export function buildGraph(files: FileChange[]): DependencyGraph {
  const nodes = new Map<string, FileChange>();
  const duplicates = new Set<string>();
  for (const file of files) {
    if (nodes.has(file.path)) duplicates.add(file.path);
    else nodes.set(file.path, file);
  }
  const movedTo = new Map<string, string>();
  for (const file of files) {
    const from = file.operation === "rename" ? vacatedPathOf(file) : undefined;
    if (from === undefined) continue;
    // A path that a rename leaves may be filled again, but not also edited, deleted or renamed.
    const other = nodes.get(from)?.operation;
    if (movedTo.has(from) || other === "modify" || other === "delete") duplicates.add(from);
    movedTo.set(from, file.path);
  }

  const graph: DependencyGraph = { nodes, edges: new Map(), external: [], duplicates: [...duplicates], warnings: [] };
  for (const file of nodes.values()) {
    const before = new Set<string>();
    for (const dependency of file.dependencies ?? []) {
      const planned = nodes.has(dependency) ? dependency : movedTo.get(dependency);
      if (planned === undefined) graph.external.push({ file: file.path, dependency });
      else if (planned === dependency || planned !== file.path) before.add(planned);
    }
    graph.edges.set(file.path, before);
  }
  return graph;
}

/** Puts each file after those that it imports, except inside a cycle, and never against a declared dependency. */
export function addImports(graph: DependencyGraph, imports: { edges: [string, string][]; warnings: string[] }): void {
  const edges = imports.edges.filter((pair) => pair.every((file) => graph.nodes.has(file)));
  const withEdges = (start: (before: Set<string>) => Set<string>): Map<string, Set<string>> => {
    const all = new Map([...graph.edges].map(([file, before]) => [file, start(before)]));
    for (const [file, imported] of edges) all.get(file)?.add(imported);
    return all;
  };
  const components = stronglyConnected(withEdges((before) => new Set(before)));
  const componentOf = new Map(
    components.flatMap((component) => [...component].map((file) => [file, component] as const)),
  );
  const cycles = findCycles(withEdges(() => new Set())).slice(0, MOST_IMPORT_CYCLES);
  for (const [file, imported] of edges) if (!componentOf.get(file)?.has(imported)) graph.edges.get(file)?.add(imported);
  graph.warnings.push(...imports.warnings, ...cycles.map((cycle) => `Import cycle: ${describeCycle(cycle)}`));
}

/** Everything that makes the graph impossible to run. `exists` answers for paths outside the plan. */
export function graphProblems(graph: DependencyGraph, exists: (path: string) => boolean): Problem[] {
  const duplicates = graph.duplicates.map((file): Problem => {
    const hint = "Combine those changes into one; a rename can carry edits too.";
    return { code: "INVALID_PLAN", file, message: `${file} is changed more than once.`, hint };
  });
  const cycles = findCycles(graph.edges).map((cycle): Problem => {
    const hint = "Remove one of those dependencies.";
    return {
      code: "CIRCULAR_DEPENDENCY",
      file: cycle[0],
      message: `Circular dependency: ${describeCycle(cycle)}`,
      hint,
    };
  });
  const missing = graph.external.filter(({ dependency }) => !exists(dependency));
  return [
    ...duplicates,
    ...cycles,
    ...missing.map(({ file, dependency }): Problem => {
      const message = `Missing dependency: ${file} depends on ${dependency}, which is neither planned nor in the repository.`;
      return { code: "MISSING_DEPENDENCY", file, message, hint: "Add that file to the plan, or correct its path." };
    }),
  ];
}

/** Orders a graph that has no cycle: by its edges, then by layer, then by priority, then as written. */
export function toPhases(graph: DependencyGraph, layers?: LayerConfig): ChangePhase[] {
  const position = new Map([...graph.nodes.keys()].map((path, index) => [path, index]));
  const byPriority = (a: FileChange, b: FileChange): number =>
    (a.priority ?? 0) - (b.priority ?? 0) || required(position.get(a.path)) - required(position.get(b.path));
  const waves = sortIntoWaves(graph.edges, layerRanker(layers));
  return numberPhases(waves.map((wave) => wave.map((path) => required(graph.nodes.get(path))).toSorted(byPriority)));
}

export function numberPhases(groups: FileChange[][]): ChangePhase[] {
  return groups.map((files, phase) => ({ phase, files, canRunInParallel: files.length > 1 }));
}

/** Whether every file comes in a later group than the files it depends on. */
export function respectsGraph(groups: FileChange[][], graph: DependencyGraph): boolean {
  const groupOf = new Map(groups.flatMap((files, index) => files.map((file) => [file.path, index] as const)));
  return [...graph.edges].every(([path, before]) =>
    [...before].every((dependency) => required(groupOf.get(dependency)) < required(groupOf.get(path))),
  );
}
