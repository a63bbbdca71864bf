import path from "node:path";
import type { ts as Ts } from "ts-morph";
import { getOrCreate, unique } from "../base/collections.js";
import type { Compiler } from "./compiler.js";
import type { FileView } from "./file-view.js";

/** One parsed tsconfig. */
export interface Project {
  config: string;
  options: Ts.CompilerOptions;
  /** The files that it includes by name or pattern. */
  roots: Set<string>;
  references: string[];
  /** The config and all that it extends. */
  sources: string[];
  errors: Ts.Diagnostic[];
}

interface TypeScriptInternals {
  matchFiles(
    folder: string,
    extensions: readonly string[],
    excludes: readonly string[] | undefined,
    includes: readonly string[],
    isCaseSensitive: boolean,
    cwd: string,
    depth: number | undefined,
    entries: FileView["entries"],
    realpath: FileView["realpath"],
  ): string[];
}

/** The codes of TypeScript's errors for a tsconfig that includes no file. */
const NO_INPUTS = [18002, 18003];

/** The TypeScript projects of one view, each read when it is first needed. */
export class Codebase {
  private readonly projects = new Map<string, Project | null>();
  private readonly candidates = new Map<string, Project[]>();

  constructor(
    readonly view: FileView,
    readonly compiler: Compiler,
  ) {}

  project(config: string): Project | undefined {
    return getOrCreate(this.projects, config, () => this.read(config) ?? null) ?? undefined;
  }

  /** Every tsconfig.json, and whatever those refer to. */
  all(): Project[] {
    return this.withReferences(this.view.ownFiles().filter((file) => file.endsWith("/tsconfig.json")));
  }

  /** The projects of a folder and of those above it, nearest first. */
  above(folder: string): Project[] {
    if (this.view.relative(folder) === undefined) return [];
    return getOrCreate(this.candidates, folder, () => {
      const own = this.withReferences(["tsconfig.json", "jsconfig.json"].map((name) => path.join(folder, name)));
      return unique([...own, ...(folder === "/" ? [] : this.above(path.dirname(folder)))]);
    });
  }

  /** The project that includes the file, as an editor would choose it. */
  ownerOf(file: string): Project | undefined {
    return this.above(path.dirname(file)).find((project) => project.roots.has(file));
  }

  /** The projects that have been read so far and have errors. */
  broken(): Project[] {
    return [...this.projects.values()].flatMap((project) => (project && project.errors.length > 0 ? project : []));
  }

  private withReferences(configs: string[]): Project[] {
    const seen = new Set(configs);
    for (const config of seen) for (const reference of this.project(config)?.references ?? []) seen.add(reference);
    return [...seen].flatMap((config) => this.project(config) ?? []);
  }

  private read(config: string): Project | undefined {
    const { view } = this;
    const { ts, defaults } = this.compiler;
    const text = view.readFile(config);
    if (text === undefined) return undefined;
    const host: Ts.ParseConfigHost = {
      useCaseSensitiveFileNames: true,
      fileExists: view.fileExists,
      readFile: view.readFile,
      realpath: view.realpath,
      readDirectory: (folder, extensions, excludes, includes, depth) =>
        (ts as unknown as TypeScriptInternals).matchFiles(
          folder,
          extensions,
          excludes,
          includes,
          true,
          view.root,
          depth,
          view.entries,
          view.realpath,
        ),
    };
    const source = ts.readJsonConfigFile(config, () => text);
    const parsed = ts.parseJsonSourceFileConfigFileContent(source, host, path.dirname(config), undefined, config);
    // Assigned in place, because the options carry their tsconfig's text in a hidden property.
    const options = Object.assign(parsed.options, { ...defaults, ...parsed.options });
    return {
      config,
      options,
      roots: new Set(parsed.fileNames),
      references: (parsed.projectReferences ?? []).map((reference) => ts.resolveProjectReferencePath(reference)),
      sources: [config, ...(source.extendedSourceFiles ?? [])].map(view.realpath),
      errors: ts.getConfigFileParsingDiagnostics(parsed).filter((error) => !NO_INPUTS.includes(error.code)),
    };
  }
}
