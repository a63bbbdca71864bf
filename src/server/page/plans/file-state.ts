import type { FileRow } from "../../../model/results.js";
import type { Run } from "../data/runs.js";
import type { Plan } from "../data/shapes.js";
import type { State } from "../parts/status.js";

export type StateOf = (file: FileRow) => State;

/** A stale file has an absolute path. Its path in the plan is the longest suffix of that which the plan lists. */
function stalePaths({ files, staleFiles = [] }: Plan): (string | undefined)[] {
  const planned = new Map(files.flatMap(({ path, from = path }) => [[from, path] as const, [path, path] as const]));
  return staleFiles.map(({ file_path }) => {
    const ends = file_path.split("/").map((_, index, names) => names.slice(index).join("/"));
    return ends.map((end) => planned.get(end)).find(Boolean);
  });
}

export function fileStates(plan: Plan, run: Run | undefined): StateOf {
  if (run) return ({ path }) => (run.applied.has(path) ? "staged" : "pending");
  const blamed = new Set([
    plan.failedAt?.file,
    ...stalePaths(plan),
    ...(plan.error?.problems ?? []).map(({ file }) => file),
  ]);
  return ({ path, executed, rolledBack }) => {
    if (blamed.has(path)) return "failed";
    if (executed) return rolledBack ? "rolled_back" : plan.undoneBy ? "undone" : "applied";
    return plan.status === "planned" ? "planned" : plan.status === "executing" ? "pending" : "untouched";
  };
}
