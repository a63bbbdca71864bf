import fs from "node:fs";
import path from "node:path";
import { analyse } from "../../analysis/analyse.js";
import type { ViewSpec } from "../../analysis/file-view.js";
import { importsAmongOverrides } from "../../analysis/import-graph.js";
import { canImport } from "../../analysis/specifiers.js";
import { isReadByCompiler } from "../../checks/types/compiler-files.js";
import type { CommitFiles } from "../../git/objects/commit-files.js";
import { isRegular, MODE } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import { sourcePathOf, type FileChange } from "../../model/plan.js";
import type { Version } from "../../plan/edit/transform.js";
import { addImports, type DependencyGraph } from "../../plan/order/graph.js";
import { pathFault } from "../../plan/path-rules.js";
import { lstat } from "../../system/files.js";
import { blobIdIn } from "../repo/blob-patch.js";
import { readCommitted } from "../repo/commits.js";
import { preview } from "../repo/compiler-view.js";
import type { Context } from "../repo/context.js";

/** Loading the compiler takes half a second, so it is skipped if no file could import anything. */
const MAY_IMPORT = /\b(?:import|from|require|reference)\b/;

/** The changes that could be ordered by imports; none if there is no pair of them. */
function orderable(graph: DependencyGraph): FileChange[] {
  const files = [...graph.nodes.values()].filter((file) => !pathFault(file.path) && !pathFault(file.from ?? file.path));
  const kept = files.filter((file) => file.operation !== "delete" && !file.stored);
  return kept.length > 1 && kept.some((file) => canImport(file.path)) ? files : [];
}

function viewOf(root: string, overrides: ViewSpec["overrides"]): ViewSpec {
  return { root, tree: root, borrowed: [], overrides };
}

/** Adds the imports in the files' new text to the graph. The order is not essential, so a failure is only a warning. */
export async function inferImports(context: Context, head: CommitFiles, graph: DependencyGraph): Promise<void> {
  const files = orderable(graph);
  if (files.length === 0) return;
  const sources = files.filter((file) => isReadByCompiler(file.path) && file.content === undefined);
  const versions = new Map<string, Version>();
  await Promise.all(
    sources
      .flatMap((file) => sourcePathOf(file) ?? [])
      .map(async (file) => {
        const entry = await head.entry(file);
        const bytes = entry && isRegular(entry.mode) && (await context.session.objects.reader.readIfSmall(entry.id));
        if (bytes) versions.set(file, { bytes, mode: entry.mode });
      }),
  );
  const { texts } = preview(files, (file) => versions.get(file), blobIdIn(context));
  try {
    addImports(graph, await analyse("imports", viewOf(context.root, texts), context));
  } catch (error) {
    if (!(error instanceof MfcError)) throw error;
    graph.warnings.push(`The files were not ordered by their imports. ${error.message}`);
  }
}

/** The repository's files that `files` import in `commit`. `fresh` are files that the checkout may not have yet. */
export async function importsOfFiles(
  context: Context,
  commit: string | null,
  files: string[],
  fresh: string[],
): Promise<string[]> {
  const texts = new Map(fresh.filter((file) => !lstat(path.join(context.root, file))).map((file) => [file, ""]));
  const importers: string[] = [];
  for (const file of files.filter(canImport)) {
    const text = (await readCommitted(context, commit, file))?.toString() ?? "";
    if (!MAY_IMPORT.test(text)) continue;
    texts.set(file, text);
    importers.push(file);
  }
  return importers.length === 0 ? [] : analyse("imported", { spec: viewOf(context.root, texts), importers }, context);
}

/** As `inferImports`, but on this thread, and from the files on disk. */
export function inferImportsFromDisk(root: string, graph: DependencyGraph): void {
  const files = orderable(graph);
  const read = (file: string): Version | undefined =>
    lstat(path.join(root, file))?.isFile()
      ? { bytes: fs.readFileSync(path.join(root, file)), mode: MODE.file }
      : undefined;
  const { texts } = preview(files, read, () => "");
  const imports = [...texts].some(([file, text]) => canImport(file) && MAY_IMPORT.test(text ?? ""));
  if (imports) addImports(graph, importsAmongOverrides(viewOf(lstat(root) ? fs.realpathSync(root) : root, texts)));
}
