import type { FileRow } from "../../../model/results.js";
import type { Plan } from "../data/shapes.js";
import type { State } from "../parts/status.js";

export type StateOf = (file: Pick<FileRow, "path">) => State;

/** A stale file has an absolute path. Its path in the plan is the longest suffix of that which the plan lists. */
function stalePaths({ files, staleFiles = [] }: Plan): (string | undefined)[] {
  const planned = new Map(files.flatMap(({ path, from = path }) => [[from, path] as const, [path, path] as const]));
  return staleFiles.map(({ file_path }) => {
    const ends = file_path.split("/").map((_, index, names) => names.slice(index).join("/"));
    return ends.map((end) => planned.get(end)).find(Boolean);
  });
}

export function fileStates(plan: Plan): StateOf {
  const staged = new Set(plan.files.slice(0, plan.progress?.filesStaged ?? 0).map(({ path }) => path));
  if (plan.isRunning) return ({ path }) => (staged.has(path) ? "staged" : "pending");
  const rows = new Map(plan.files.map((row) => [row.path, row]));
  const blamed = new Set([
    plan.failedAt?.file,
    ...stalePaths(plan),
    ...(plan.error?.problems ?? []).map(({ file }) => file),
  ]);
  return ({ path }) => {
    const { executed, rolledBack } = rows.get(path) ?? {};
    if (blamed.has(path)) return "failed";
    if (executed) return rolledBack ? "rolled_back" : plan.undoneBy ? "undone" : "applied";
    return plan.status === "planned" ? "planned" : plan.status === "executing" ? "pending" : "untouched";
  };
}
