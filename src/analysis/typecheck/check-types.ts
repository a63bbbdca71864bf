import path from "node:path";
import type { ts as Ts } from "ts-morph";
import { unique } from "../../base/collections.js";
import { isWithin } from "../../base/paths.js";
import { bundledCompiler, compilerFor, type Compiler } from "../compiler.js";
import { FileView, type ViewSpec } from "../file-view.js";
import { ImportGraph } from "../import-graph.js";
import { Resolver } from "../resolver.js";
import { Codebase, type Project } from "../codebase.js";
import { findingsIn, toFindings, type Finding } from "./findings.js";
import { introduced, type FileHistory } from "./introduced.js";
import { buildProgram, type ProjectProgram } from "./program.js";
import { reachOf } from "./reach.js";

export interface TypeCheckRequest {
  /** The project before the change. Its overrides hold the old texts of the changed files. */
  before: ViewSpec;
  after: ViewSpec;
  /** The old path of each moved file, by its new one. */
  renames: Map<string, string>;
  /** Set if the affected files cannot be worked out from the changed files. */
  checksEverything: boolean;
  /** The project's own `tsc`, if only the caller can find it, as with Yarn's Plug'n'Play. */
  tsc?: Compiler["tsc"];
}

export interface TypeCheckReport {
  /** The errors that the change introduces. */
  errors: Finding[];
  warnings: string[];
  /** The tsconfigs that were checked. This is empty if the change affects no project. */
  projects: string[];
  filesChecked: number;
  compilerVersion: string;
  /** The work that is left for the project's own `tsc`. */
  forTsc?: TscWork;
}

export interface TscWork {
  script: string;
  nodeOptions?: string[];
  /** `builds` is true for a project with references, because `tsc` needs their output. */
  projects: { config: string; builds: boolean }[];
  /** Ignored files that those projects read, such as generated code. */
  generated: string[];
}

/** The type errors that a change introduces, in every project that it can reach. */
export function checkTypes(request: TypeCheckRequest): TypeCheckReport {
  return new TypeCheck(request).run();
}

class TypeCheck {
  private readonly before: Codebase;
  private readonly after: Codebase;
  private readonly resolvers: { before: Resolver; after: Resolver };
  private readonly changed: string[];
  /** The files whose exports have not changed, so that their importers need no check. */
  private readonly contained = new Set<string>();
  private readonly report: TypeCheckReport;

  constructor(private readonly request: TypeCheckRequest) {
    const [old, next] = [new FileView(request.before), new FileView(request.after)];
    this.changed = [...request.before.overrides.keys()].map((file) => next.absolute(file));
    const compiler: Compiler = request.tsc
      ? { ...bundledCompiler(), tsc: request.tsc }
      : compilerFor(old, path.dirname(this.changed[0] ?? old.root));
    this.before = new Codebase(old, compiler);
    this.after = new Codebase(next, compiler);
    const changesManifest =
      this.changed.some((file) => file.endsWith("/package.json")) ||
      old.spec.borrowed.length !== next.spec.borrowed.length;
    const resolvesAlike =
      !changesManifest &&
      !request.checksEverything &&
      this.changed.every((file) => old.fileExists(file) && next.fileExists(file) && !file.endsWith(".json"));
    const resolver = new Resolver(this.after);
    this.resolvers = { before: resolvesAlike ? resolver : new Resolver(this.before), after: resolver };
    this.report = {
      errors: [],
      warnings: [],
      projects: [],
      filesChecked: 0,
      compilerVersion: compiler.tsc?.version ?? compiler.ts.version,
    };
  }

  run(): TypeCheckReport {
    const projects = this.after.all();
    const direct = projects.filter(
      (project) => this.isReconfigured(project) || this.changed.some((file) => this.includes(project, file)),
    );
    for (const project of direct) this.check(project);

    const mayAffectImporters = this.changed.some((file) => !this.contained.has(file));
    const others = projects.filter((project) => project.roots.size > 0 && !direct.includes(project));
    const reached = mayAffectImporters && others.length > 0 ? this.reachedFiles() : new Set<string>();
    for (const project of others) if (this.loadsAny(project, reached)) this.check(project);

    const distinct = new Map(
      this.report.errors.map((error) => [JSON.stringify([error.file, error.line, error.column, error.code]), error]),
    );
    return { ...this.report, errors: [...distinct.values()], warnings: unique(this.report.warnings) };
  }

  private includes(project: Project, file: string): boolean {
    if (project.roots.has(file) || this.before.project(project.config)?.roots.has(file)) return true;
    // A broken tsconfig may have been meant to include any file below it.
    const isBelow = file.startsWith(`${path.dirname(project.config)}/`);
    return (isBelow && project.errors.length > 0) || file === path.join(project.config, "../package.json");
  }

  /** Whether the project loads one of the files, either as a root or because its options name it. */
  private loadsAny({ config, options, roots }: Project, files: Set<string>): boolean {
    const { types = [], typeRoots = [], jsxImportSource } = options;
    const names = [...types, ...(jsxImportSource ? [`${jsxImportSource}/jsx-runtime`] : [])];
    const resolvers = files.size > 0 ? Object.values(this.resolvers) : [];
    const named = resolvers.flatMap((resolver) => names.map((name) => resolver.fileFor(name, config)));
    const isTypes = (file: string): boolean => typeRoots.some((folder) => isWithin(file, path.resolve(folder)));
    return [...files].some((file) => roots.has(file) || named.includes(file) || isTypes(file));
  }

  private isReconfigured(project: Project): boolean {
    const old = this.before.project(project.config);
    if (!old || this.request.checksEverything) return true;
    return [...old.sources, ...project.sources].some((file) => this.changed.includes(file));
  }

  /**
   * Every file in the repository that imports a changed file, directly or indirectly. Deleted files are put back first,
   * so that imports of them resolve.
   */
  private reachedFiles(): Set<string> {
    const { view } = this.after;
    const deleted = [...this.request.before.overrides].filter(([file]) => !view.fileExists(view.absolute(file)));
    const folders = this.changed
      .filter((file) => file.endsWith("/package.json"))
      .map((file) => `${path.dirname(file)}/`);
    const inPackages = view.ownFiles().filter((file) => folders.some((folder) => file.startsWith(folder)));
    const seeds = [...this.changed, ...inPackages];
    const views = folders.length > 0 ? [view.with(deleted), this.before.view] : [view.with(deleted)];
    return new Set(views.flatMap((one) => [...new ImportGraph(one).withImporters(seeds, this.contained)]));
  }

  private check(project: Project): void {
    const { view } = this.after;
    const name = view.relative(project.config) ?? project.config;
    const oldProject = this.before.project(project.config) ?? this.before.project(view.absolute(this.oldName(name)));
    const after = buildProgram(this.after, project, this.resolvers.after);
    if (this.leaveToTsc(after, name)) return;
    const [configError] = toFindings(this.before, project.config, oldProject?.errors ?? []);
    if (configError && project.errors.length > 0) {
      this.report.warnings.push(
        `${configError.file}:${configError.line} has an error, so the type check may be incomplete: ${configError.message}`,
      );
    }

    const before = oldProject && buildProgram(this.before, oldProject, this.resolvers.before);
    const isComparable = before && !this.isReconfigured(project);
    const reach = isComparable ? reachOf(before, after) : { files: after.program.getSourceFiles(), contained: [] };
    const files = reach.files.filter(
      ({ fileName }) => view.isOwn(fileName) && (project.roots.has(fileName) || !this.after.ownerOf(fileName)),
    );
    const findings = findingsIn(after, files);
    const old = findings.length > 0 ? this.findingsBefore(before, findings) : [];
    this.report.errors.push(...introduced(old, findings, this.history).slice(0, 10_000));
    this.report.projects.push(name);
    this.report.filesChecked += files.length;
    for (const file of reach.contained) this.contained.add(file);
  }

  private leaveToTsc({ program, project }: ProjectProgram, name: string): boolean {
    const { view, compiler } = this.after;
    if (!compiler.tsc) return false;
    const files = program.getSourceFiles().map(({ fileName }) => fileName);
    const builds = project.references.length > 0;
    // Without references, `tsc` would look for another package's build output, which the workspace does not have.
    if (!builds && files.some((file) => this.resolvers.after.standIns.has(file) && !project.roots.has(file))) {
      this.report.warnings.push(
        `${name} imports another project's build output, so TypeScript ${compiler.ts.version} checked it in place of ${compiler.tsc.version}. Add "references" to it.`,
      );
      return false;
    }
    const work = (this.report.forTsc ??= { ...compiler.tsc, projects: [], generated: [] });
    work.projects.push({ config: name, builds });
    const inside = files.flatMap((file) => (view.isOwn(file) ? [] : (view.relative(file) ?? [])));
    work.generated.push(...inside.filter((file) => !file.split("/").includes("node_modules")));
    this.report.projects.push(name);
    this.report.filesChecked += project.roots.size;
    return true;
  }

  /**
   * The errors before the change, in the files that have errors now. A file may have belonged to another project then.
   */
  private findingsBefore(compiled: ProjectProgram | undefined, findings: Finding[]): Finding[] {
    const programs = new Map(compiled ? [[compiled.project, compiled]] : []);
    const names = unique(findings.map(({ file }) => this.before.view.absolute(this.oldName(file))));
    const fileIn = (one: ProjectProgram, name: string): Ts.SourceFile | undefined => one.program.getSourceFile(name);
    for (const name of names) {
      const owner = compiled && fileIn(compiled, name) ? undefined : this.before.ownerOf(name);
      if (owner && !programs.has(owner)) programs.set(owner, buildProgram(this.before, owner, this.resolvers.before));
    }
    const left = new Set(names);
    return [...programs.values()].flatMap((one) =>
      findingsIn(
        one,
        [...left].flatMap((name) => (fileIn(one, name) && left.delete(name) ? (fileIn(one, name) ?? []) : [])),
      ),
    );
  }

  private get history(): FileHistory {
    const textIn = ({ view }: Codebase, file: string): string => view.readFile(view.absolute(file)) ?? "";
    return {
      oldName: (file) => this.oldName(file),
      texts: (file) => [textIn(this.before, this.oldName(file)), textIn(this.after, file)],
    };
  }

  private oldName(file: string): string {
    return this.request.renames.get(file) ?? file;
  }
}
