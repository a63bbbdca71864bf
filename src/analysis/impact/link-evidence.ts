import { required, unique } from "../../base/collections.js";
import type { Corpus, CorpusFile } from "./corpus.js";
import {
  addTo,
  columnOf,
  damped,
  rawAndRelative,
  type Column,
  type Evidence,
  type Link,
  type Seed,
} from "./evidence.js";
import { sharedDepth } from "./module-finder.js";
import { modelLinks, routeLinks } from "./structure-evidence.js";
import { focus, freshness, sumOverCommits } from "./term-history.js";
import { hasTerm, identifierTerm, isDistinctive, rarity, type Term } from "./words.js";

/** A name that more files than this define does not show which file is meant. */
const MOST_DEFINERS = 2;

const MOST_CITED = 6;

function coChange(corpus: Corpus, seeds: Seed[], likeness: Column): Link {
  const { agesOf, filesAt } = corpus;
  const lasting = (age: number): number => freshness(age, 600);
  const follows = (weightAt: (age: number) => number, smoothing: number, isShare = true): Column => {
    const column = new Float32Array(corpus.files.length);
    for (const seed of seeds) {
      const ages = required(agesOf[seed.file]);
      const whole = isShare ? ages.reduce((sum, age) => sum + weightAt(age) * focus(corpus, age), smoothing) : 1;
      for (const age of ages) {
        const amount = (seed.weight * weightAt(age) * focus(corpus, age)) / whole;
        for (const file of required(filesAt[age])) if (file !== seed.file) addTo(column, file, amount);
      }
    }
    return column;
  };
  const own = sumOverCommits(corpus, lasting);
  const led = follows(lasting, 0, false).map((sum, file) => sum / ((own[file] ?? 0) + 0.5));
  const lately = follows((age) => freshness(age, 30), 0.3);
  const alike = follows((age) => (likeness[age] ?? 0) ** 2 * lasting(age), 0.03);
  return {
    columns: {
      ...rawAndRelative("Follows", follows(lasting, 0.5), 0.02),
      FollowsLately: damped(lately, 0.02),
      FollowsAlike: damped(alike, 0.02),
      Leads: damped(led, 0.02),
    },
    describe(file, seed, path) {
      const ages = required(agesOf[seed]);
      const together = ages.filter((age) => filesAt[age]?.includes(file)).length;
      const isSignificant = together > 1 && together >= ages.length / 10;
      return isSignificant && `changed together with ${path} in ${together} of ${ages.length} commits`;
    },
  };
}

function importLinks(corpus: Corpus, seeds: Seed[]): Link {
  const { imports, importers, files } = corpus;
  const start = new Float32Array(files.length);
  for (const { file, weight } of seeds) start[file] = weight;
  /** One step along `edges`. A file with many edges passes less along each. */
  const step = (from: Column, edges: number[][], dilution: number): Column => {
    const column = new Float32Array(files.length);
    from.forEach((weight, file) => {
      const targets = weight > 0 ? required(edges[file]) : [];
      for (const target of targets) addTo(column, target, weight / targets.length ** dilution);
    });
    return column;
  };
  const [users, used] = [step(start, importers, 0.7), step(start, imports, 0.3)];
  const exclusive = used.map((value, file) => value / Math.max(importers[file]?.length ?? 0, 1) ** 0.7);
  return {
    columns: {
      Importer: damped(users, 0.01),
      Imported: damped(used, 0.02),
      OwnImport: damped(exclusive, 0.01),
      FarImported: damped(step(used, imports, 1), 0.005),
    },
    describe(file, seed, path) {
      if (imports[file]?.includes(seed)) return `imports from ${path}`;
      return required(imports[seed]).includes(file) && `${path} imports from it`;
    },
  };
}

function symbolLinks(corpus: Corpus, seeds: Seed[]): Link {
  const { files, definers, vectors } = corpus;
  const fileAt = (file: number): CorpusFile => required(files[file]);
  const ownNames = (file: number): string[] =>
    fileAt(file).symbols.filter(
      (name) => isDistinctive(name) && (definers.get(identifierTerm(name))?.length ?? 0) <= MOST_DEFINERS,
    );
  const offered: [Term, number][] = [];
  const ownShare = new Float32Array(files.length);
  const provides = new Float32Array(files.length);
  for (const { file, weight } of seeds) {
    for (const term of ownNames(file).map(identifierTerm)) {
      if (vectors.fileCount(term) < 2) continue;
      offered.push([term, weight / vectors.fileCount(term)]);
      addTo(ownShare, file, weight / vectors.fileCount(term));
    }
    for (const term of fileAt(file).terms) {
      const owners = definers.get(term);
      if (!owners || owners.length > MOST_DEFINERS || owners.includes(file)) continue;
      for (const owner of owners) addTo(provides, owner, weight / vectors.fileCount(term));
    }
  }
  const uses = vectors.sums(offered).map((sum, file) => Math.max(sum - (ownShare[file] ?? 0), 0));
  const nameUsed = (user: number, owner: number): string | undefined =>
    ownNames(owner)
      .filter((name) => hasTerm(fileAt(user).terms, identifierTerm(name)) && !fileAt(user).symbols.includes(name))
      .filter((name) => /.[A-Z_]/.test(name))
      .toSorted((a, b) => vectors.fileCount(identifierTerm(a)) - vectors.fileCount(identifierTerm(b)))[0];
  return {
    columns: { ...rawAndRelative("Uses", uses, 0.02), ...rawAndRelative("Provides", provides, 0.02) },
    describe(file, seed, path) {
      const [used, provided] = [nameUsed(file, seed), nameUsed(seed, file)];
      if (used !== undefined) return `mentions ${used}, which ${path} defines`;
      return provided !== undefined && `defines ${provided}, which ${path} mentions`;
    },
  };
}

function nameLinks(corpus: Corpus, seeds: Seed[]): Link {
  const { files, byNameStem: index } = corpus;
  const blank = (): Column => new Float32Array(files.length);
  const [tested, alike] = [blank(), blank()];
  const nameOf = (file: number): string | undefined => files[file]?.nameStems.join(" ");
  const sameNameAs = (seed: number): number[] =>
    (index.get(files[seed]?.nameStems[0] ?? "") ?? []).filter((file) => file !== seed && nameOf(file) === nameOf(seed));
  /** The tests of a source file, or the source of a test: the nearest files of the other kind with the same name. */
  const partnersOf = (seed: number): number[] => {
    const { path, isTest } = required(files[seed]);
    const depth = (file: number): number => sharedDepth(path, files[file]?.path ?? "");
    const opposite = sameNameAs(seed).filter((file) => files[file]?.isSource && files[file].isTest !== isTest);
    const deepest = opposite.reduce((most, file) => Math.max(most, depth(file)), 0);
    return opposite.filter((file) => depth(file) === deepest);
  };
  for (const { file: seed, weight } of seeds) {
    const partners = partnersOf(seed);
    for (const file of partners) addTo(tested, file, weight / partners.length);
    const { nameStems } = required(files[seed]);
    for (const stem of nameStems) {
      const holders = index.get(stem) ?? [];
      const worth = weight * rarity(holders.length, files.length);
      for (const file of holders) {
        if (file !== seed)
          addTo(alike, file, worth / Math.sqrt(nameStems.length * (files[file]?.nameStems.length ?? 1)));
      }
    }
  }
  return {
    columns: { Test: damped(tested, 0.03), NameAlike: damped(alike, 0.2) },
    describe(file, seed, path) {
      if (!partnersOf(seed).includes(file) || !partnersOf(file).includes(seed)) return false;
      return files[file]?.isTest ? `a test named for ${path}` : `${path} is a test named for it`;
    },
  };
}

function folderLinks(corpus: Corpus, seeds: Seed[]): Link {
  const { files } = corpus;
  const blank = (): Column => new Float32Array(files.length);
  const [beside, near] = [blank(), blank()];
  for (const seed of seeds) {
    const { path, folder } = required(files[seed.file]);
    const depths = files.map((other) => (other.folder === folder ? Infinity : sharedDepth(path, other.path)));
    const counts = new Map<number, number>();
    for (const depth of depths) counts.set(depth, (counts.get(depth) ?? 0) + 1);
    // Nearness is measured by how few files are as near, because a depth means something different in every layout.
    let within = 0;
    const nearness = new Map(
      [...counts]
        .toSorted(([a], [b]) => b - a)
        .map(([depth, count]) => [depth, Math.log(files.length / (within += count)) / Math.log(files.length + 1)]),
    );
    depths.forEach((depth, file) => {
      if (file === seed.file) return;
      addTo(near, file, seed.weight * (nearness.get(depth) ?? 0));
      if (depth === Infinity) addTo(beside, file, seed.weight / Math.sqrt(counts.get(depth) ?? 1));
    });
  }
  const shares = new Map<string, number>();
  for (const { file, weight } of seeds) {
    const { extension } = required(files[file]);
    shares.set(extension, (shares.get(extension) ?? 0) + weight);
  }
  const sameExtension = columnOf(files, ({ extension }) => shares.get(extension) ?? 0);
  return {
    columns: { Beside: damped(beside, 0.02), Near: near, SameExtension: sameExtension },
    describe(file, seed, path) {
      return files[file]?.folder === files[seed]?.folder && `in the same folder as ${path}`;
    },
  };
}

function wordingLinks({ files, vectors }: Corpus, seeds: Seed[]): Link {
  const fileCountOf = (name: string): number => vectors.fileCount(identifierTerm(name));
  return {
    columns: rawAndRelative("Alike", vectors.likeness(seeds), 0.3),
    describe(file, seed, path) {
      const { symbols, importedNames } = required(files[seed]);
      const shared = unique([...symbols, ...importedNames.split(" ")])
        .filter((name) => hasTerm(required(files[file]).terms, identifierTerm(name)))
        .filter((name) => fileCountOf(name) <= Math.max(files.length / 30, 3))
        .toSorted((a, b) => fileCountOf(a) - fileCountOf(b));
      return shared.length > 0 && `like ${path}, it mentions ${shared.slice(0, 2).join(" and ")}`;
    },
  };
}

/** How every file is tied to the seeds. The columns' names begin with `prefix`. */
export function linkEvidence(corpus: Corpus, seeds: Seed[], likeness: Column, prefix: string): Evidence {
  if (seeds.length === 0) return { columns: {} };
  // The links that give the most convincing reasons come first.
  const links = [
    nameLinks(corpus, seeds),
    coChange(corpus, seeds, likeness),
    importLinks(corpus, seeds),
    routeLinks(corpus, seeds),
    modelLinks(corpus, seeds),
    symbolLinks(corpus, seeds),
    wordingLinks(corpus, seeds),
    folderLinks(corpus, seeds),
  ];
  const columns = links.flatMap((link) => Object.entries(link.columns));
  const strongest = required(seeds[0]).weight;
  const cited = seeds.filter(({ weight }, at) => weight === strongest || (at < MOST_CITED && weight > strongest / 8));
  return {
    columns: Object.fromEntries(columns.map(([name, column]) => [prefix + name, column])),
    explain(file) {
      for (const { describe } of links) {
        for (const { file: seed } of cited) {
          const said = seed !== file && describe(file, seed, required(corpus.files[seed]).path);
          if (said) return said;
        }
      }
      return undefined;
    },
  };
}
