// After a refactor, warns about each line of any tracked text that may still have the old path or name.
import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import { ancestorsOf } from "../../base/paths.js";
import { lineAt } from "../../base/text.js";
import type { FileView } from "../file-view.js";
import type { ImportGraph } from "../import-graph.js";
import { isRelative } from "../resolver.js";
import { canImport, isScript, type Specifier } from "../specifiers.js";
import { moduleNameOf, unknownImports } from "./unknown-aliases.js";
import { SETTINGS } from "./written-paths.js";

const PATH_LIKE = /[\p{L}\p{N}_@~#$./+[\]-]+/gu;
/** What may come before a path's own parts: `./`, `../`, or an alias for the root. */
const PATH_START = /^(?:\.\.?\/|[@~#$]\w*\/|\/|[@~#](?=\w))+/;
const EXTENSION = /(?<=.)(?:\.d)?\.\w+$/;
const PROSE = /\.(mdx?|txt|rst|html?|svg|s?css|snap)$|\/[A-Z]+$/;
const MOST_LINES = 20;

/** One warning for each text file in which `find` returns any offsets. */
function warnings(view: FileView, what: string, find: (text: string, file: string) => number[]): string[] {
  return view.ownFiles().flatMap((file) => {
    const text = view.readFile(file) ?? "";
    const offsets = text.includes("\0") ? [] : find(text, file);
    const lines = unique(offsets.slice(0, 10 * MOST_LINES).map((offset) => lineAt(text, offset)));
    const places = lines.map((line) => `${view.relative(file)}:${line}`);
    return places.length > 0 ? `${listSome(places, MOST_LINES)} ${what}.` : [];
  });
}

function partsOf(file: string): string[] {
  return file.replace(EXTENSION, "").split("/").filter(Boolean);
}

function sharedEnd(a: string[], b: string[]): number {
  let count = 0;
  while (count < Math.min(a.length, b.length) && a.at(-1 - count) === b.at(-1 - count)) count += 1;
  return count;
}

/**
 * Whether `parts` end as `wanted` does. The top folder may be missing or different, as it is in an alias or in build
 * output.
 */
function fits(parts: string[], wanted: string[]): boolean {
  return sharedEnd(parts, wanted) >= Math.max(Math.min(parts.length, wanted.length - 1), 1);
}

/** Mentions of the old path `from`, and relative paths in the moved files that no longer lead where they did. */
export function leftoverPaths(
  before: FileView,
  after: ImportGraph,
  { from, to, moves }: { from: string; to: string; moves: Map<string, string> },
): string[] {
  const { view } = after;
  const isFolder = before.directoryExists(before.absolute(from));
  const [old, next] = [from, to].map((file) => (isFolder ? file.split("/") : partsOf(file))) as [string[], string[]];
  const name = old.at(-1) ?? "";
  const origins = new Map(Array.from(moves, ([origin, file]) => [file, origin]));
  // A view still shows a folder that the move has emptied.
  const filled = new Set(view.ownFiles().flatMap(ancestorsOf));
  const exists = (within: FileView, file: string): boolean =>
    within.fileExists(file) ||
    (within === view && view.isOwn(file) ? filled.has(path.resolve(file)) : within.directoryExists(file));
  const leadsSomewhere = (token: string, file: string): boolean =>
    [path.dirname(file), view.root].some((start) => {
      const named = path.join(start, token);
      return exists(view, named) && view.isOwn(named);
    }) || after.targetOf({ text: token }, file) !== undefined;

  const namesOldPath = (token: string, file: string, isQuoted: boolean): boolean => {
    const own = token.replace(PATH_START, "");
    // In a name such as api.service, the last part is not an extension.
    const all = isFolder || path.basename(own) === name ? own.split("/") : partsOf(own);
    const parts = all.slice(0, all.lastIndexOf(name) + 1);
    if ((!isFolder && parts.length < all.length) || !fits(parts, old)) return false;
    const isAnchored = own !== token;
    // A single word counts as a path only if it is a folder's name in a settings file, or a file's name with its
    // extension.
    if (
      !isAnchored &&
      !own.includes("/") &&
      (isFolder ? canImport(file) || PROSE.test(file) : own !== path.basename(from))
    )
      return false;
    const installed = view.absolute(`node_modules/${all[0]}`);
    const isPackage =
      !isAnchored && all.length > 1 && view.directoryExists(installed) && !view.isOwn(view.realpath(installed));
    if (isPackage || leadsSomewhere(token, file)) return false;
    const wasBeside = isQuoted && exists(before, path.join(path.dirname(origins.get(file) ?? file), token));
    return isAnchored || wasBeside || !fits(parts, next) || sharedEnd(parts, old) > sharedEnd(parts, next);
  };
  const isBrokenByMove = (token: string, file: string): boolean => {
    const origin = origins.get(file);
    // The token of a pattern or a template ends at its first variable part, so it may end with the start of a name.
    const fixed = token.replace(/[^/]*\$$/, "");
    if (origin === undefined || !isRelative(token) || /^[./]*$/.test(fixed)) return false;
    return (
      exists(before, path.join(path.dirname(origin), fixed)) && !exists(view, path.join(path.dirname(file), fixed))
    );
  };

  const tokens = (text: string, test: (token: string, isQuoted: boolean) => boolean): number[] =>
    Array.from(text.matchAll(PATH_LIKE)).flatMap(({ 0: token, index }) =>
      test(token.replace(/^\[|(?<=\w)[.\]]+$/g, ""), /["'`]/.test(text[index - 1] ?? "")) ? index : [],
    );
  // An alias may hide all of a path except its last part, and the name of an index file too.
  const importsOf = unknownImports(after);
  const module = isFolder ? name : moduleNameOf(from);
  const namesModule = ({ text }: Specifier): boolean =>
    !isRelative(text) && (moduleNameOf(text) === module || (isFolder && text.split("/").includes(module)));
  return [
    ...warnings(view, `may still name ${from}, which is now ${to}`, (text, file) =>
      [
        ...(text.includes(name)
          ? tokens(text, (token, isQuoted) => token.includes(name) && namesOldPath(token, file, isQuoted))
          : []),
        ...(text.includes(module)
          ? importsOf(file)
              .filter(namesModule)
              .map(({ start }) => start)
          : []),
      ].toSorted((a, b) => a - b),
    ),
    ...warnings(view, `has a pattern that matched ${from}, and does not match ${to}`, (text, file) =>
      SETTINGS.test(file) ? patternsThatNoLongerMatch(text, file, moves) : [],
    ),
    ...warnings(view, "may have a relative path that the move has broken", (text, file) =>
      origins.has(file) ? tokens(text, (token) => isBrokenByMove(token, file)) : [],
    ),
  ];
}

/**
 * The offsets of the patterns in a settings file, as in `exports` or `include`, that a moved file no longer matches.
 */
function patternsThatNoLongerMatch(text: string, file: string, moves: Map<string, string>): number[] {
  return Array.from(text.matchAll(/(?<=")[^"\s!*]+\*[^"\s]*(?="(?!\s*:))/g)).flatMap(({ 0: pattern, index }) => {
    const [start = "", ...rest] = path.join(path.dirname(file), pattern).split("*");
    const matches = (name: string): boolean => name.startsWith(start) && name.endsWith(rest.at(-1) ?? "");
    return [...moves].some(([old, next]) => matches(old) && !matches(next)) ? index : [];
  });
}

/**
 * Warns about uses of the old name `word`. A script is skipped if it declares that name itself and is not among the
 * `users`.
 */
export function leftoverNames(view: FileView, word: string, to: string, users: Set<string>): string[] {
  const name = word.replaceAll("$", "\\$");
  const use = new RegExp(String.raw`(?<![\p{ID_Continue}$])${name}(?![\p{ID_Continue}$])`, "gu");
  // A word inside a path is ignored, because the file may keep its name. In a script, a slash may also be a division,
  // so there a path must begin with a quote, a dot or an alias.
  const isInPath = (text: string, at: number, file: string): boolean => {
    const [, opening, before = ""] = /(["'`]?)([\w@~#$./-]*)$/.exec(text.slice(Math.max(at - 200, 0), at)) ?? [];
    const token = before + (/^[\w$./-]*\(?/.exec(text.slice(at, at + 200))?.[0] ?? "");
    if (/\.(?:[cm]?[jt]sx?|vue|test)\b(?!\()/.test(token.slice(before.length))) return true;
    const isBesideSlash = before.endsWith("/") || text[at + word.length] === "/";
    return isBesideSlash && (!canImport(file) || PATH_START.test(token) || (opening !== "" && isScript(file)));
  };
  const ownDeclaration = new RegExp(
    String.raw`\b(?:const|let|var|function|class|type|interface|enum|import)\s+(?:\{[^}]*?)?\b${name}\b`,
  );
  return warnings(view, `may still use ${word}, which is now ${to}`, (text, file) =>
    !text.includes(word) || (canImport(file) && !users.has(file) && ownDeclaration.test(text))
      ? []
      : Array.from(text.matchAll(use), ({ index }) => index).filter((at) => !isInPath(text, at, file)),
  );
}
