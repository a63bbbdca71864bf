import path from "node:path";
import type { ts as Ts } from "ts-morph";
import { aliasesOf, isRelative } from "../resolver.js";

const EXTENSION = /(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)$/;
const COMPILED: Record<string, string> = {
  ".mts": ".mjs",
  ".cts": ".cjs",
  ".mjs": ".mjs",
  ".cjs": ".cjs",
  ".jsx": ".jsx",
};

/** The values of `module` from node16 to nodenext. */
const NODE_MODULES = [100, 101, 102, 199];

/**
 * The ways to write `target` in an import. The first ones treat the extension and /index as `specifier` did for `old`.
 */
function spellings(specifier: string, old: string, target: string): string[] {
  const extension = path.extname(specifier);
  const stem = target.replace(EXTENSION, "");
  if (stem === target || (extension === path.extname(old) && !/\.d\.[cm]?ts$/.test(old))) return [target];
  const compiled =
    stem + (COMPILED[path.extname(target)] ?? (extension === ".jsx" && target.endsWith("x") ? ".jsx" : ".js"));
  if (EXTENSION.test(specifier)) return [compiled];
  const folder = stem.endsWith("/index") && !specifier.endsWith("/index") ? [path.dirname(stem)] : [];
  return [...folder, stem, compiled];
}

export function relativeTo(importer: string, file: string): string {
  const relative = path.relative(path.dirname(importer), file);
  return isRelative(relative) ? relative : relative === "" ? "." : `./${relative}`;
}

/** The aliases that could explain how `specifier` leads to `old`, found by dropping the trailing names they share. */
function impliedAliases(specifier: string, old: string): [pattern: string, target: string][] {
  const names = specifier.replace(EXTENSION, "").split("/");
  const stem = old.replace(EXTENSION, "");
  const folders = (stem.endsWith("/index") && names.at(-1) !== "index" ? path.dirname(stem) : stem).split("/");
  const found: [string, string][] = [[`${names.join("/")}/*`, `${folders.join("/")}/*`]];
  while (names.length > 0 && names.at(-1) === folders.at(-1)) {
    [names, folders].forEach((list) => list.pop());
    found.push([[...names, "*"].join("/"), [...folders, "*"].join("/")]);
  }
  return found;
}

function throughAliases(aliases: [pattern: string, target: string][], forms: string[]): string[] {
  return aliases.flatMap(([pattern, place]) => {
    const [folder = ""] = place.split("*");
    return forms.flatMap((form) =>
      pattern.endsWith("*") && form.startsWith(folder) ? pattern.slice(0, -1) + form.slice(folder.length) : [],
    );
  });
}

/** Candidate specifiers from `importer` to `target`. Those in the style of the old specifier come first. */
export function restyled(
  specifier: string,
  move: { old: string; target: string; oldImporter: string; importer: string },
  options: Ts.CompilerOptions | undefined,
): string[] {
  const { old, target, oldImporter, importer } = move;
  const forms = spellings(specifier, old, target);
  const relative = (files: string[]): string[] => files.map((file) => relativeTo(importer, file));
  // A package's `imports` or `exports` may have supplied the extension, which Node does not add to a relative path.
  const aliases = aliasesOf(options ?? {});
  const isAliased = throughAliases(aliases, spellings(specifier, old, old)).includes(specifier);
  const isNode = NODE_MODULES.includes(options?.module ?? 0) || (/\.[cm]?js$/.test(target) && !isAliased);
  const ending = options?.allowImportingTsExtensions ? path.extname(old) : ".js";
  if (!isRelative(specifier))
    return [
      ...throughAliases([...impliedAliases(specifier, old), ...aliases], forms),
      ...relative(isNode ? [...spellings(specifier + ending, old, target), ...forms] : forms),
    ];
  // An import that went through a build folder or a symlink should still go through it.
  const named = path.resolve(path.dirname(oldImporter), specifier);
  const isDirect = old.startsWith(named.replace(EXTENSION, ""));
  return relative([...(isDirect ? [] : throughAliases(impliedAliases(named, old), forms)), ...forms]);
}
