import type { ViewSpec } from "../../analysis/file-view.js";
import { canImport } from "../../analysis/specifiers.js";
import type { Checkout } from "../../git/repository.js";
import { findIgnored } from "../../workspace/supply/dependencies.js";
import type { Workspace } from "../../workspace/workspace.js";

/** Whether the compiler reads the content of such a file. For any other file, it only matters that it exists. */
export function isReadByCompiler(file: string): boolean {
  return canImport(file) || file.endsWith(".json");
}

/** The workspace's files as if they stood in the checkout, among the checkout's dependencies and generated code. */
export async function viewOfWorkspace(workspace: Workspace, checkout: Checkout | null): Promise<ViewSpec> {
  const borrowed = checkout ? await findIgnored(checkout) : [];
  return { root: (checkout ?? workspace).root, tree: workspace.root, borrowed, overrides: new Map() };
}
