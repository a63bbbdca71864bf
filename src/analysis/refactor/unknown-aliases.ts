// Finds imports that resolve to neither a file nor a package. They may use an alias that only a bundler or a test
// runner knows.
import { isBuiltin } from "node:module";
import path from "node:path";
import type { ImportGraph } from "../import-graph.js";
import type { Specifier } from "../specifiers.js";

/**
 * The last part of a path, without an extension that an import may leave out. For an index file, it is the folder's
 * name.
 */
export function moduleNameOf(file: string): string {
  return path.basename(
    file.replace(/\?.*|(?:\.d)?\.(?:[cm]?[jt]sx?|vue|svelte|astro|json)$/gs, "").replace(/\/index$/, ""),
  );
}

/** Returns a function that lists a file's unresolved imports. */
export function unknownImports(graph: ImportGraph): (file: string) => Specifier[] {
  const { view } = graph;
  const manifests = view.ownFiles().flatMap((file) => (file.endsWith("/package.json") && view.readFile(file)) || []);
  const isPackage = ({ text }: Specifier): boolean => {
    const name = /^(?:@[^/]+\/)?[^/]+/.exec(text)?.[0] ?? "";
    const has = (entry: string): boolean => manifests.some((one) => one.replaceAll('": "', '":"').includes(entry));
    return isBuiltin(text) || (/^[@\w]./.test(name) && has(`"${name}":"`) && !has(`"name":"${name}"`));
  };
  return (file) => {
    const resolved = new Set(graph.importsOf(file).map(({ start }) => start));
    return graph.specifiersOf(file).filter((one) => !one.isPattern && !resolved.has(one.start) && !isPackage(one));
  };
}

/**
 * The `users` of a module, and the files that may reach one of them through an unresolved import. Such a file counts
 * only if it contains `word` or re-exports something.
 */
export function possibleUsers(graph: ImportGraph, users: Set<string>, word: string): Set<string> {
  const importsOf = unknownImports(graph);
  const unknown = graph.view
    .ownFiles()
    .filter((file) => !users.has(file))
    .flatMap((file) => {
      const text = graph.view.readFile(file) ?? "";
      const mayPassOn = text.includes(word) || /\bexport\s*\*|\bexports\b/.test(text);
      return mayPassOn ? importsOf(file).map((one) => ({ file, text: one.text })) : [];
    });
  for (let found = users; ;) {
    const names = new Set([...found].map(moduleNameOf));
    // An alias with no slash, such as "@math", may stand for any file.
    const more = unknown.filter(
      ({ file, text }) => !found.has(file) && (!text.includes("/") || names.has(moduleNameOf(text))),
    );
    if (more.length === 0) return found;
    found = new Set([...found, ...graph.withImporters(more.map(({ file }) => file))]);
  }
}
