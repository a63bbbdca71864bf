import path from "node:path";
import type { ts as Ts } from "ts-morph";
import { getOrCreate } from "../../base/collections.js";
import type { TypeScript } from "../compiler.js";
import type { Resolver } from "../resolver.js";
import type { Project, Codebase } from "../codebase.js";
import { namesTaken, type Use } from "./uses.js";

/** One project's program, either before or after the change. */
export interface ProjectProgram {
  codebase: Codebase;
  project: Project;
  program: Ts.Program;
  /** For each file, what it imports. */
  imports: Map<string, Use[]>;
  /** The file that a module's name resolves to, or an empty string. */
  resolve: (specifier: string, importer: Ts.SourceFile) => string;
}

/** In characters of source. A syntax tree takes about twenty times as much memory as its source. */
const MOST_CACHED = 40_000_000;

/** Parsed files are shared by the programs before and after, and by later plans in the same process. */
const parsed = { files: new Map<string, { by: TypeScript; source: Ts.SourceFile }>(), size: 0 };

function parse(
  ts: TypeScript,
  key: string,
  file: string,
  text: string,
  how: Ts.ScriptTarget | Ts.CreateSourceFileOptions,
): Ts.SourceFile {
  const fullKey = `${key}|${typeof how === "object" ? how.impliedNodeFormat : ""}|${file}`;
  const known = parsed.files.get(fullKey);
  if (known?.by === ts && known.source.text === text) return known.source;
  if ((parsed.size += text.length - (known?.source.text.length ?? 0)) > MOST_CACHED)
    Object.assign(parsed, { files: new Map(), size: 0 });
  const source = ts.createSourceFile(file, text, how);
  parsed.files.set(fullKey, { by: ts, source });
  return source;
}

/** The programs before and after a change may share one `resolver`, if the same files exist in both. */
export function buildProgram(codebase: Codebase, project: Project, resolver: Resolver): ProjectProgram {
  const { view, compiler } = codebase;
  const { ts, libs, libFolder } = compiler;
  const options = {
    ...project.options,
    outFile: undefined,
    declarationMap: false,
    stripInternal: false,
    removeComments: true,
  };
  const key = `${ts.version}|${ts.createDocumentRegistry().getKeyForCompilationSettings(options)}`;
  const imports = new Map<string, Use[]>();
  const ownOptions = resolver.codebase.project(project.config)?.options ?? project.options;
  const readFile = (file: string): string | undefined => libs?.get(file) ?? view.readFile(file);
  // A file of another project is resolved with that project's options, as its own build would do.
  const rulesFor = (file: string): Ts.CompilerOptions =>
    (!project.roots.has(file) && view.isOwn(file) ? resolver.codebase.ownerOf(file)?.options : undefined) ?? ownOptions;
  const resolve: ProjectProgram["resolve"] = (specifier, { fileName, impliedNodeFormat }) =>
    resolver.resolve(specifier, fileName, rulesFor(fileName), impliedNodeFormat).resolvedModule?.resolvedFileName ?? "";
  const host: Ts.CompilerHost = {
    readFile,
    fileExists: (file) => libs?.has(file) === true || view.fileExists(file),
    directoryExists: view.directoryExists,
    realpath: view.realpath,
    getDirectories: (folder) => view.entries(folder).directories,
    getCurrentDirectory: () => path.dirname(project.config),
    getCanonicalFileName: (file) => file,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    getDefaultLibLocation: () => libFolder,
    getDefaultLibFileName: () => path.join(libFolder, ts.getDefaultLibFileName(options)),
    writeFile: () => {},
    jsDocParsingMode: ts.JSDocParsingMode?.ParseForTypeErrors,
    getSourceFile(file, how) {
      const text = readFile(file);
      return text === undefined ? undefined : parse(ts, key, file, text, how);
    },
    getModuleResolutionCache: () => resolver.cacheFor(ownOptions),
    resolveModuleNameLiterals(literals, importer, _reference, _options, source) {
      const rules = rulesFor(importer);
      return literals.map((literal) => {
        const result = resolver.resolve(
          literal.text,
          importer,
          rules,
          ts.getModeForUsageLocation(source, literal, rules),
        );
        const file = result.resolvedModule?.resolvedFileName ?? "";
        for (const name of namesTaken(ts, literal)) getOrCreate(imports, importer, () => []).push({ file, name });
        return result;
      });
    },
  };
  return {
    codebase,
    project,
    imports,
    resolve,
    program: ts.createProgram({ rootNames: [...project.roots], options, host }),
  };
}
