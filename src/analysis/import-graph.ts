import { getOrCreate } from "../base/collections.js";
import { bundledCompiler } from "./compiler.js";
import { FileView, type ViewSpec } from "./file-view.js";
import { Resolver } from "./resolver.js";
import { canImport, specifiersIn, type Specifier } from "./specifiers.js";
import { Codebase } from "./codebase.js";

export interface Import extends Specifier {
  /** One of the repository's own files. */
  target: string;
}

/** A file this large is a bundle or data, so its imports are not read. */
const LONGEST_SOURCE = 5_000_000;

/** Which of the repository's files import which. Each file is read when it is first asked about. */
export class ImportGraph {
  readonly resolver: Resolver;
  private readonly imports = new Map<string, Import[]>();

  constructor(readonly view: FileView) {
    this.resolver = new Resolver(new Codebase(view, bundledCompiler()));
  }

  /** Every module that the file names, whether or not it is in the repository. */
  specifiersOf(file: string): Specifier[] {
    const text = canImport(file) ? this.view.readFile(file) : undefined;
    if (
      text === undefined ||
      text.length > LONGEST_SOURCE ||
      !/import|from|require|reference|mock|module|rewire|proxyquire|td\.|glob/i.test(text)
    )
      return [];
    return specifiersIn(this.resolver.codebase.compiler.ts, file, text);
  }

  importsOf(file: string): Import[] {
    return getOrCreate(this.imports, file, () =>
      this.specifiersOf(file).flatMap((specifier) => {
        const target = specifier.isPattern ? undefined : this.targetOf(specifier, file);
        return target === undefined ? [] : { ...specifier, target };
      }),
    );
  }

  targetOf({ text, isPath }: Pick<Specifier, "text" | "isPath">, importer: string): string | undefined {
    return this.resolver.fileFor(isPath ? `./${text}` : text, importer);
  }

  /**
   * The files, and every file that imports them directly or indirectly. The importers of `contained` files are not
   * followed.
   */
  withImporters(files: string[], contained: ReadonlySet<string> = new Set()): Set<string> {
    const importers = importersOf(
      this.view.ownFiles().map((file) => [file, this.importsOf(file).map(({ target }) => target)]),
    );
    const found = new Set(files);
    for (const file of found)
      for (const importer of (!contained.has(file) && importers.get(file)) || []) found.add(importer);
    return found;
  }

  /** The files, and every file that they import directly or indirectly. */
  withImported(files: Iterable<string>): Set<string> {
    const found = new Set(files);
    for (const file of found) for (const { target } of this.importsOf(file)) found.add(target);
    return found;
  }
}

export function importersOf(imports: Iterable<[string, string[]]>): Map<string, string[]> {
  const importers = new Map<string, string[]>();
  for (const [file, targets] of imports)
    for (const target of targets) getOrCreate(importers, target, () => []).push(file);
  return importers;
}

/** The repository paths that the `importers` import. */
export function importedBy({ spec, importers }: { spec: ViewSpec; importers: string[] }): string[] {
  const graph = new ImportGraph(new FileView(spec));
  const imports = importers.flatMap((file) => graph.importsOf(graph.view.absolute(file)));
  return imports.flatMap(({ target }) => graph.view.relative(target) ?? []);
}

interface PlannedImports {
  /** Pairs of repository paths: a file, and one that it imports. */
  edges: [string, string][];
  warnings: string[];
}

/** The imports among the files that a view overrides. */
export function importsAmongOverrides(spec: ViewSpec): PlannedImports {
  const graph = new ImportGraph(new FileView(spec));
  const { view } = graph;
  const found: PlannedImports = { edges: [], warnings: [] };
  for (const [file, text] of spec.overrides) {
    try {
      for (const { target } of text ? graph.importsOf(view.absolute(file)) : []) {
        const imported = view.relative(target) ?? "";
        if (imported !== file && spec.overrides.has(imported)) found.edges.push([file, imported]);
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      found.warnings.push(
        `${file} is nested too deeply to read, so its imports are ignored when the files are ordered.`,
      );
    }
  }
  for (const { config } of graph.resolver.codebase.broken()) {
    found.warnings.push(
      `${view.relative(config)} has errors, so imports through its paths may be missing from the order.`,
    );
  }
  return found;
}
