import path from "node:path";
import { readConfig } from "../engine/repo/context.js";
import { inferImportsFromDisk } from "../engine/input/import-order.js";
import { withRepositoryPaths } from "../engine/repo/paths.js";
import { describeProblem, refuseIfAny } from "../model/errors/errors.js";
import type { ChangePhase, FileChange, PlanValidation } from "../model/plan.js";
import { buildGraph, graphProblems, toPhases, type DependencyGraph } from "../plan/order/graph.js";
import { lstat } from "../system/files.js";

/** Orders files as `plan` does, without logging anything. */
export class DependencyGraphBuilder {
  private readonly root: string;

  /** `root` is the project's top folder. A dependency outside the plan must exist there. */
  constructor(root: string = process.cwd()) {
    this.root = path.resolve(root);
  }

  buildGraph(files: FileChange[]): DependencyGraph {
    const graph = buildGraph(files.map((file) => withRepositoryPaths(this.root, file)));
    inferImportsFromDisk(this.root, graph);
    return graph;
  }

  validate(graph: DependencyGraph): PlanValidation {
    const problems = graphProblems(graph, (file) => lstat(path.resolve(this.root, file)) !== undefined);
    return { valid: problems.length === 0, errors: problems.map(describeProblem), warnings: [...graph.warnings] };
  }

  /** Throws an `MfcError` for a cycle, or for a path that is planned twice. */
  topologicalSort(graph: DependencyGraph): ChangePhase[] {
    refuseIfAny(graphProblems(graph, () => true));
    return toPhases(graph, readConfig(this.root).layers);
  }
}
