import path from "node:path";
import type { ts as Ts } from "ts-morph";
import { getOrCreate } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import type { Project, Codebase } from "./codebase.js";

const DECLARATION = /\.d\.[cm]?ts$/;
const SOURCE_ENDINGS = [".ts", ".tsx", ".mts", ".cts", "/index.ts", "/index.tsx"];

/**
 * TypeScript's module resolution, except that an import of a project's build output resolves to its source. The build
 * output in the user's checkout shows the code as it was before the plan, and may not exist at all.
 */
export class Resolver {
  /** The source files that imports have resolved to in place of build output. */
  readonly standIns = new Set<string>();
  private readonly caches = new Map<Ts.CompilerOptions, Ts.ModuleResolutionCache>();
  private readonly lenientOptions = new Map<Project | undefined, Ts.CompilerOptions>();
  private readonly outputs = new Map<string, [output: string, source: string][]>();
  private readonly host: Ts.ModuleResolutionHost;

  constructor(readonly codebase: Codebase) {
    const { view } = codebase;
    this.host = {
      readFile: view.readFile,
      realpath: view.realpath,
      getCurrentDirectory: () => view.root,
      fileExists: (file) => view.fileExists(file) || this.sourceOf(file) !== undefined,
      directoryExists: (folder) => view.directoryExists(folder) || this.sourceFolders(view.realpath(folder)).length > 0,
    };
  }

  cacheFor(options: Ts.CompilerOptions): Ts.ModuleResolutionCache {
    const { view, compiler } = this.codebase;
    return getOrCreate(this.caches, options, () =>
      compiler.ts.createModuleResolutionCache(view.root, (name) => name, options),
    );
  }

  resolve(
    specifier: string,
    importer: string,
    options: Ts.CompilerOptions,
    mode?: Ts.ResolutionMode,
  ): Ts.ResolvedModuleWithFailedLookupLocations {
    const { ts } = this.codebase.compiler;
    const result = ts.resolveModuleName(
      specifier,
      importer,
      options,
      this.host,
      this.cacheFor(options),
      undefined,
      mode,
    );
    const source = result.resolvedModule && this.sourceOf(result.resolvedModule.resolvedFileName);
    if (source === undefined) return result;
    this.standIns.add(source);
    return {
      resolvedModule: { resolvedFileName: source, extension: path.extname(source), isExternalLibraryImport: false },
    };
  }

  /** The project whose aliases a file uses, even if no project includes the file. */
  projectFor(file: string): Project | undefined {
    const above = this.codebase.above(path.dirname(file));
    return this.codebase.ownerOf(file) ?? above.find((project) => project.roots.size > 0) ?? above[0];
  }

  /**
   * The repository's own file that an import leads to. Any import that a bundler would accept is resolved, including
   * one of an asset.
   */
  fileFor(specifier: string, importer: string): string | undefined {
    const { view, compiler } = this.codebase;
    const { ts } = compiler;
    const project = this.projectFor(importer);
    const options = getOrCreate(this.lenientOptions, project, () => ({
      ...project?.options,
      allowJs: true,
      resolveJsonModule: true,
      module: ts.ModuleKind.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
    }));
    const name = specifier.replace(/\?.*/s, "");
    const found =
      this.resolve(name, importer, options).resolvedModule?.resolvedFileName ??
      literalPaths(name, importer, options)
        .flatMap((file) => [file, `${file}.json`])
        .find(view.fileExists);
    return found !== undefined && view.isOwn(view.realpath(found)) ? view.realpath(found) : undefined;
  }

  private sourceOf(file: string): string | undefined {
    const { view } = this.codebase;
    const real = DECLARATION.test(file) ? view.realpath(file) : undefined;
    if (real === undefined || (view.fileExists(real) && view.isOwn(real))) return undefined;
    const stems = this.sourceFolders(path.dirname(real)).map((folder) =>
      path.join(folder, path.basename(real).replace(DECLARATION, "")),
    );
    return stems.flatMap((stem) => SOURCE_ENDINGS.map((ending) => stem + ending)).find(view.fileExists);
  }

  /** The source folders whose build output would go to `folder`. */
  private sourceFolders(folder: string): string[] {
    const { view } = this.codebase;
    if (view.relative(folder)?.split("/").includes("node_modules") !== false) return [];
    const pairs = getOrCreate(this.outputs, folder, () => this.codebase.above(folder).flatMap(outputsOf));
    return pairs.flatMap(([output, source]) => (isWithin(folder, output) ? source + folder.slice(output.length) : []));
  }
}

/** The tsconfig's output folders, and also src to dist, which is what bundlers usually do. */
function outputsOf({ config, options }: Project): [output: string, source: string][] {
  const home = path.dirname(config);
  const output = options.declarationDir ?? options.outDir;
  const sources = options.rootDir === undefined ? [`${home}/src`, home] : [options.rootDir];
  const declared =
    output === undefined ? [] : sources.map((source): [string, string] => [path.resolve(output), path.resolve(source)]);
  return [...declared, [`${home}/dist`, `${home}/src`]];
}

/** Each `paths` pattern with a folder or file that it leads to, and `baseUrl` as the pattern `*`. */
export function aliasesOf(options: Ts.CompilerOptions): [pattern: string, target: string][] {
  const { baseUrl, pathsBasePath } = options as { baseUrl?: string; pathsBasePath?: string };
  const mapped = Object.entries(options.paths ?? {}).flatMap(([pattern, targets]) =>
    [targets]
      .flat()
      .flatMap((target): [string, string][] =>
        typeof target === "string" ? [[pattern, path.resolve(baseUrl ?? pathsBasePath ?? "/", target)]] : [],
      ),
  );
  return baseUrl === undefined ? mapped : [...mapped, ["*", path.join(baseUrl, "*")]];
}

export function isRelative(specifier: string): boolean {
  return /^\.\.?(?:\/|$)/.test(specifier);
}

function literalPaths(specifier: string, importer: string, options: Ts.CompilerOptions): string[] {
  if (isRelative(specifier)) return [path.resolve(path.dirname(importer), specifier)];
  return aliasesOf(options).flatMap(([pattern, target]) =>
    pattern.endsWith("*") && specifier.startsWith(pattern.slice(0, -1))
      ? target.replace("*", () => specifier.slice(pattern.length - 1))
      : [],
  );
}
