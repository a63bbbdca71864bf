import { getOrCreate, unique } from "../../base/collections.js";
import { globMatcher } from "../../base/globs.js";
import { splitPath } from "../../base/paths.js";
import type { FileFacts, KnownFile } from "./facts.js";
import { extensionOf, isMigrationPath, isSource, isTestPath, subjectOf, syntaxOf } from "./file-kinds.js";
import { importGraph, type ImportGraph } from "./import-graph.js";
import { timelineOf, type PastCommit, type Timeline } from "./past-commits.js";
import { routesAt } from "./structure.js";
import { termTotals, TermVectors, type TermTotals } from "./term-vectors.js";
import { identifierTerm, isDistinctive, stemsIn, type Term, type TermCounts } from "./words.js";

export interface CorpusFile extends TermCounts, Pick<FileFacts, "size" | "symbols" | "symbolTerms" | "structure"> {
  path: string;
  folder: string;
  extension: string;
  isSource: boolean;
  isTest: boolean;
  isMigration: boolean;
  /** The keys of the routes that it serves or calls. */
  routes: string[];
  /** The stems of the words in the file's name, and in its folders. */
  nameStems: string[];
  folderStems: string[];
  /** The names that the file imports, separated by spaces. */
  importedNames: string;
  reexports: number;
}

/** A commit's files and their history, as plain data. Everywhere, a file is identified by its index in `files`. */
export interface StoredCorpus extends ImportGraph, Timeline {
  files: CorpusFile[];
  totals: TermTotals;
  /** The files that define each distinctive name. */
  definers: Map<Term, number[]>;
  /** The files that have a stem in their name, and in their folders. */
  byNameStem: Map<string, number[]>;
  byFolderStem: Map<string, number[]>;
  byRoute: Map<string, number[]>;
}

export interface Corpus extends StoredCorpus {
  vectors: TermVectors;
}

export function openCorpus(stored: StoredCorpus): Corpus {
  return { ...stored, vectors: new TermVectors(stored.files, stored.totals) };
}

/** Leaves out the files that a header comment or a .gitattributes marks as generated. */
export function withoutGenerated(files: KnownFile[]): KnownFile[] {
  const rules = files.flatMap(({ path, facts }) => {
    if (!facts.generatedGlobs?.length) return [];
    const prefix = path.slice(0, path.lastIndexOf("/") + 1);
    const matches = globMatcher(facts.generatedGlobs);
    return (other: string): boolean => other.startsWith(prefix) && matches(other.slice(prefix.length));
  });
  return files.filter(({ path, facts }) => !facts.isMachineMade && !rules.some((rule) => rule(path)));
}

/** For each stem, and each pair of neighbouring stems, the files that have it. */
function stemIndex(lists: string[][]): Map<string, number[]> {
  const index = new Map<string, number[]>();
  const add = (key: string, file: number): void => {
    const files = getOrCreate(index, key, () => []);
    if (files.at(-1) !== file) files.push(file);
  };
  lists.forEach((stems, file) =>
    stems.forEach((stem, at) => {
      add(stem, file);
      if (at > 0) add(`${stems[at - 1]}${stem}`, file);
    }),
  );
  return index;
}

export function buildCorpus(known: KnownFile[], commits: PastCommit[]): StoredCorpus {
  const stems = new Map<string, string[]>();
  const stemsOf = (text: string): string[] => getOrCreate(stems, text, () => stemsIn(text));
  const files = known.map(
    ({ path, facts: { terms, counts, size, symbols, symbolTerms, imports, structure } }): CorpusFile => {
      const [folder] = splitPath(path);
      return {
        path,
        folder,
        extension: extensionOf(path),
        isSource: isSource(syntaxOf(path)),
        isTest: isTestPath(path),
        isMigration: isMigrationPath(path),
        routes: unique([...structure.routes, ...routesAt(path, structure)]),
        structure,
        nameStems: stemsOf(subjectOf(path)),
        folderStems: stemsOf(folder),
        importedNames: imports.flatMap(({ names }) => names).join(" "),
        reexports: imports.filter(({ reexports }) => reexports).length,
        terms,
        counts,
        size,
        symbols,
        symbolTerms,
      };
    },
  );
  const definers = new Map<Term, number[]>();
  const byRoute = new Map<string, number[]>();
  files.forEach(({ symbols, routes }, file) => {
    for (const route of routes) getOrCreate(byRoute, route, () => []).push(file);
    for (const name of symbols.filter(isDistinctive)) getOrCreate(definers, identifierTerm(name), () => []).push(file);
  });
  const paths = files.map(({ path }) => path);
  return {
    files,
    definers,
    byRoute,
    totals: termTotals(files),
    byNameStem: stemIndex(files.map(({ nameStems }) => nameStems)),
    byFolderStem: stemIndex(files.map(({ folderStems }) => folderStems)),
    ...importGraph(known),
    ...timelineOf(commits, paths),
  };
}
