import { getOrCreate, required } from "../../base/collections.js";
import { splitPath } from "../../base/paths.js";
import type { KnownFile } from "./facts.js";
import { syntaxOf } from "./file-kinds.js";
import { ModuleFinder } from "./module-finder.js";

/** For each file, what it imports and what imports it. An import of a barrel file also counts for the original. */
export interface ImportGraph {
  imports: number[][];
  importers: number[][];
}

const DEEPEST_BARREL = 5;

export function importGraph(known: KnownFile[]): ImportGraph {
  const files = known.map(({ path, facts }) => ({ path, facts, folder: splitPath(path)[0], syntax: syntaxOf(path) }));
  const finder = new ModuleFinder(files);
  const statements = files.map((file) =>
    file.facts.imports.map(({ from, names, reexports }) => ({
      from,
      names,
      reexports: reexports || file.path.endsWith("__init__.py"),
      target: finder.find(file, from),
    })),
  );
  const origins = new Map<number, Map<string, number>>();

  /** For each name that a file exports, the file that defines it. */
  const originsIn = (file: number, depth: number): Map<string, number> => {
    const earlier = origins.get(file);
    if (earlier) return earlier;
    const found = new Map(required(files[file]).facts.symbols.map((name) => [name, file]));
    origins.set(file, found);
    for (const { names, reexports, target } of depth < DEEPEST_BARREL ? required(statements[file]) : []) {
      if (!reexports || target === undefined) continue;
      const behind = originsIn(target, depth + 1);
      for (const name of names.length > 0 ? names : behind.keys()) {
        getOrCreate(found, name, () => behind.get(name) ?? target);
      }
    }
    return found;
  };

  const importers = files.map((): number[] => []);
  const imports = files.map((file, index) => {
    const targets = new Set<number | undefined>();
    const namesMayBeModules = file.syntax === "python" || file.syntax === "rust";
    for (const { from, names, target } of required(statements[index])) {
      targets.add(target);
      for (const name of names) {
        const origin = target === undefined ? undefined : originsIn(target, 0).get(name);
        targets.add(origin ?? (namesMayBeModules ? finder.find(file, `${from}/${name}`) : undefined));
      }
    }
    const found = [...targets].filter((target): target is number => target !== undefined && target !== index);
    for (const target of found) importers[target]?.push(index);
    return found;
  });
  return { imports, importers };
}
