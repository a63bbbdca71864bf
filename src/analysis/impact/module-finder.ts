import path from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { ancestorsOf, joinPath, splitPath } from "../../base/paths.js";
import type { KnownFile } from "./facts.js";
import { isSource, withoutExtension, type Syntax } from "./file-kinds.js";

interface Module extends KnownFile {
  folder: string;
  syntax: Syntax;
}

const FOLDER_ENTRY = /(^|\/)(index|mod|__init__|lib)$/;

function joined(folder: string, relative: string): string {
  return path.posix.join(folder, relative).replace(/^\.$|^\.\/$|\/$/, "");
}

/** How many leading folders two paths share. */
export function sharedDepth(a: string, b: string): number {
  let depth = 0;
  for (let at = 0; at < a.length && a[at] === b[at]; at += 1) if (a[at] === "/") depth += 1;
  return depth;
}

/** Finds the file that an import names. */
export class ModuleFinder {
  /** Each file under its path, and under its path without the extension. An index file is also under its folder. */
  private readonly modules = new Map<string, number>();
  private readonly byLastPart = new Map<string, string[]>();
  private readonly packages = new Map<string, string>();
  private readonly aliases = new Map<string, [string, string[]][]>();
  private readonly answers = new Map<string, number | undefined>();

  constructor(files: Module[]) {
    const entries: [string, number][] = [];
    files.forEach(({ path, folder, syntax, facts }, file) => {
      if (facts.packageName !== undefined) this.packages.set(facts.packageName, folder);
      if (facts.aliases) getOrCreate(this.aliases, folder, () => []).push(...facts.aliases);
      this.add(path, file);
      if (!isSource(syntax)) return;
      const module = withoutExtension(path);
      if (syntax === "script") this.modules.delete(module);
      this.add(module, file);
      if (FOLDER_ENTRY.test(module)) entries.push([folder, file]);
    });
    for (const [folder, file] of entries) this.add(folder, file);
  }

  find(importer: Module, name: string): number | undefined {
    if (importer.syntax === "rust") return this.inCrate(importer, name);
    const key = `${importer.syntax}\0${importer.folder}\0${name}`;
    if (!this.answers.has(key)) this.answers.set(key, this.fromFolder(importer, name));
    return this.answers.get(key);
  }

  private fromFolder(importer: Module, name: string): number | undefined {
    const { folder, syntax } = importer;
    if (name.startsWith(".")) return this.at(joined(folder, name));
    if (syntax === "python") return this.byEnding(importer, name);
    if (syntax !== "script") return this.at(joined(folder, name)) ?? this.byEnding(importer, name);
    const found = this.byAlias(importer, name) ?? this.inPackage(name);
    // It may be an alias from a bundler's configuration, which is in no tsconfig.
    const looksAliased = /^(?:@\/|[~#$])/.test(name);
    return found ?? (looksAliased ? this.byEnding(importer, name.replace(/^.\/?/, "")) : undefined);
  }

  private add(module: string, file: number): void {
    if (this.modules.has(module)) return;
    this.modules.set(module, file);
    getOrCreate(this.byLastPart, splitPath(module)[1], () => []).push(module);
  }

  private at(module: string): number | undefined {
    return this.modules.get(module) ?? this.modules.get(module.replace(/\.[cm]?jsx?$/, ""));
  }

  private byAlias(importer: Module, name: string): number | undefined {
    for (const folder of ["", ...ancestorsOf(importer.path)].toReversed()) {
      for (const [pattern, targets] of this.aliases.get(folder) ?? []) {
        const start = pattern.replace(/\*$/, "");
        if (start === pattern ? name !== pattern : !name.startsWith(start)) continue;
        for (const target of targets) {
          const found = this.at(joined(folder, target.split("*").join(name.slice(start.length))));
          if (found !== undefined) return found;
        }
      }
    }
    return undefined;
  }

  /** A manifest's entry points name built files, so a package's sources are looked for in the usual folders. */
  private inPackage(name: string): number | undefined {
    const [, packageName = "", rest = ""] = /^((?:@[^/]+\/)?[^/]+)\/?(.*)$/.exec(name) ?? [];
    const folder = this.packages.get(packageName);
    if (folder === undefined) return undefined;
    const inside = rest.replace(/^(dist|build)\//, "");
    return ["src", "", "lib"].flatMap((sources) => this.at(joined(folder, joinPath(sources, inside))) ?? [])[0];
  }

  private inCrate(importer: Module, name: string): number | undefined {
    const [first = "", ...rest] = name.split("/");
    const own = withoutExtension(importer.path).replace(/(^|\/)(mod|lib|main)$/, "");
    const crate = ancestorsOf(importer.path).findLast((folder) => /(^|\/)src$/.test(folder)) ?? importer.folder;
    const inside = (start: string): number | undefined => this.at([start, ...rest].filter(Boolean).join("/"));
    if (first === "crate") return inside(crate);
    if (first === "self") return inside(own);
    if (first === "super") return inside(splitPath(own)[0]);
    const inOther = (other: string): number | undefined => this.byEnding(importer, [other, "src", ...rest].join("/"));
    return inside(joinPath(own, first)) ?? inOther(first) ?? inOther(first.replaceAll("_", "-"));
  }

  /**
   * The nearest module whose path ends in `name`. A name of one word must be at the root or in src, or Python's `json`
   * would match any json.py.
   */
  private byEnding(importer: Module, name: string): number | undefined {
    let best: string | undefined;
    const ending = `/${name}`;
    for (const module of this.byLastPart.get(splitPath(name)[1]) ?? []) {
      const fits = module === name || (name.includes("/") ? module.endsWith(ending) : module === `src${ending}`);
      if (!fits) continue;
      if (best === undefined || sharedDepth(module, importer.path) > sharedDepth(best, importer.path)) best = module;
    }
    return best === undefined ? undefined : this.modules.get(best);
  }
}
