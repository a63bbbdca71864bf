// A feature usually changes the whole slice of a data model: its schema, the code that queries it or lists its fields,
// and its routes.
import { getOrCreate, required } from "../../base/collections.js";
import type { Corpus, CorpusFile } from "./corpus.js";
import {
  addTo,
  columnOf,
  damped,
  raiseTo,
  rawAndRelative,
  type Column,
  type Evidence,
  type Link,
  type Seed,
} from "./evidence.js";
import { byGroup } from "./history-evidence.js";
import type { Query } from "./query.js";
import { keyOf, type Model } from "./structure.js";
import { freshness, sumOverCommits } from "./term-history.js";
import { stemsIn, type Term } from "./words.js";

const FEATURE = /^\W*(feat|add|allow|support|implement|introduce|let)|^✨/i;
const STORED_VALUE =
  /\b(fields?|columns?|attributes?|propert(y|ies)|options?|settings?|preferences?|flags?|toggles?|stor(e|ing)|persist|configur(e|able)|custom)\b/i;
const MOST_MODELS = 4;

interface Slice {
  model: Model;
  /** The file that declares it. */
  home: number;
  stems: string[];
  weight: number;
}

function slicesBy({ files }: Corpus, weightOf: (stems: string[]) => number): Slice[] {
  const all = files.flatMap(({ structure, isTest, isMigration }, home) =>
    (isTest || isMigration ? [] : structure.models).map((model) => {
      const stems = stemsIn(model.name);
      return { model, home, stems, weight: stems.length > 0 ? weightOf(stems) : 0 };
    }),
  );
  return all
    .filter(({ weight }) => weight > 0)
    .toSorted((a, b) => b.weight - a.weight)
    .slice(0, MOST_MODELS);
}

function sliceEvidence({ files, vectors }: Corpus, slices: Slice[]): Evidence {
  const blank = (): Column => new Float32Array(files.length);
  const [declares, reads, writes, named, fields] = [blank(), blank(), blank(), blank(), blank()];
  const reasons = new Map<number, string>();
  for (const { model, home, stems, weight } of slices) {
    const key = keyOf(model.name);
    const worths = Array.from(model.fields, (term): [Term, number] => [term, vectors.rarity(term) ** 2]);
    const whole = worths.reduce((sum, [, worth]) => sum + worth, 30);
    const listed = vectors.sums(worths);
    raiseTo(declares, home, weight);
    files.forEach(({ structure, nameStems, folderStems }, file) => {
      const [isRead, isWritten] = [structure.reads.includes(key), structure.writes.includes(key)];
      const share = (listed[file] ?? 0) / whole;
      addTo(reads, file, isRead ? weight : 0);
      addTo(writes, file, isWritten ? weight : 0);
      addTo(fields, file, weight * share ** 2);
      const holds = (own: string[]): number => Number(stems.every((stem) => own.includes(stem)));
      addTo(named, file, (weight * (holds(nameStems) + holds(folderStems))) / 2);
      const verb =
        file === home ? "declares" : isWritten ? "writes" : isRead ? "queries" : share > 0.3 && "lists fields of";
      if (verb) getOrCreate(reasons, file, () => `${verb} the model ${model.name}`);
    });
  }
  return {
    columns: {
      Declares: declares,
      Reads: reads,
      Writes: writes,
      NamedForModel: named,
      ...rawAndRelative("Fields", fields, 0.02),
    },
    explain: (file) => reasons.get(file),
  };
}

/**
 * Evidence from the slices of the models that the text names, and from the files that changed with past features and
 * migrations.
 */
export function structureEvidence(corpus: Corpus, query: Query, likeness: Column): [Evidence, Evidence] {
  const { files, commits, filesAt, agesOf } = corpus;
  const said = new Map(query.terms.map(({ stem, weight }) => [stem, Math.min(weight, 1)]));
  for (const stem of stemsIn(query.newField ?? "")) said.delete(stem);
  const slices = slicesBy(
    corpus,
    (stems) => Math.min(...stems.map((stem) => said.get(stem) ?? 0)) * Math.min(0.7 + stems.length / 7, 1),
  );
  const named = sliceEvidence(corpus, slices);

  const migrates = filesAt.map((changed) => changed.some((file) => files[file]?.isMigration));
  const like = (age: number): number => (likeness[age] ?? 0) ** 2;
  const withMigration = sumOverCommits(corpus, (age) => (migrates[age] ? freshness(age, 600) : 0));
  const inFeatures = sumOverCommits(corpus, (age) =>
    FEATURE.test(commits[age]?.subject ?? "") ? freshness(age, 300) : 0,
  );
  const shareOf = (some: boolean[]): number =>
    some.reduce((sum, is, age) => sum + (is ? like(age) : 0), 0) / some.reduce((sum, _, age) => sum + like(age), 0.1);
  const subject = query.text.split("\n", 1).join();
  const [asksForField, isFeature] = [Number(STORED_VALUE.test(subject)), Number(FEATURE.test(subject))];
  const roleOf = ({ nameStems, extension }: CorpusFile): string => `${nameStems.at(-1)} ${extension}`;
  const scaled = (column: Column, factor: number): Column => column.map((value) => value * factor);
  const habit = damped(withMigration, 0.2);
  const columns = {
    withMigration: habit,
    routeNamed: columnOf(files, ({ routes }) =>
      routes.some((route) => route.includes("/") && said.has(route.replace("/", ""))),
    ),
    forNewField: scaled(habit, asksForField),
    forLikelyMigration: scaled(habit, Math.sqrt(shareOf(migrates))),
    declaresForField: scaled(required(named.columns["Declares"]), asksForField),
    roleWithMigration: damped(byGroup(corpus, withMigration, roleOf), 0.05),
    roleAlike: damped(byGroup(corpus, sumOverCommits(corpus, like), roleOf), 0.01),
    inFeatures: scaled(damped(inFeatures, 0.2), isFeature),
    folderRevised: damped(
      byGroup(
        corpus,
        columnOf(agesOf, (ages) => Math.max(ages.length - 1, 0)),
        ({ folder }) => folder,
      ),
      1,
    ),
    migration: columnOf(files, ({ isMigration }) => isMigration),
    models: columnOf(files, ({ structure }) => Math.log1p(structure.models.length) / 3),
    routes: columnOf(files, ({ routes }) => Math.log1p(routes.length) / 3),
    asksForField: new Float32Array(files.length).fill(asksForField),
    isFeature: new Float32Array(files.length).fill(isFeature),
  };
  const explain = (file: number): string | undefined => {
    const count = required(agesOf[file]).filter((age) => migrates[age]).length;
    return count > 1 ? `changed with ${count} of the last ${migrates.filter(Boolean).length} migrations` : undefined;
  };
  return [named, { columns, explain }];
}

/** Whether the file writes the model whose name has these stems, or is named for it. */
export function isInSlice({ nameStems, folderStems, structure }: CorpusFile, stems: string[]): boolean {
  return (
    structure.writes.includes(stems.join("")) ||
    stems.every((stem) => nameStems.includes(stem) || folderStems.includes(stem))
  );
}

/** Links the seeds to the slices of the models that they write, or are named for. */
export function modelLinks(corpus: Corpus, seeds: Seed[]): Link {
  const slices = slicesBy(corpus, (stems) =>
    seeds.reduce((sum, { file, weight }) => sum + (isInSlice(required(corpus.files[file]), stems) ? weight : 0), 0),
  );
  return { columns: sliceEvidence(corpus, slices).columns, describe: () => false };
}

/** Links the file that serves a route to the files that call it. No import connects them. */
export function routeLinks({ files, byRoute }: Corpus, seeds: Seed[]): Link {
  const column = new Float32Array(files.length);
  const routesOf = (file: number): string[] => required(files[file]).routes;
  for (const { file: seed, weight } of seeds) {
    for (const route of routesOf(seed)) {
      const others = (byRoute.get(route) ?? []).filter((file) => file !== seed);
      for (const file of others) addTo(column, file, weight / Math.sqrt(others.length * routesOf(seed).length));
    }
  }
  return {
    columns: { Route: damped(column, 0.01) },
    describe: (file, seed, path) =>
      routesOf(file).some((route) => route.includes("/") && routesOf(seed).includes(route)) &&
      `shares a route with ${path}`,
  };
}
