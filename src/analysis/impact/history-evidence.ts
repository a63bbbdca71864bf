import { getOrCreate, required } from "../../base/collections.js";
import type { Corpus, CorpusFile } from "./corpus.js";
import { columnOf, damped, raiseTo, rawAndRelative, type Column, type Evidence } from "./evidence.js";
import type { Query } from "./query.js";
import { focus, freshness, sumOverCommits } from "./term-history.js";

const RECENT = 100;
const DAY = 86_400;

export function messageEvidence(corpus: Corpus, query: Query, likeness: Column): Evidence {
  const { commits, filesAt, agesOf } = corpus;
  const like = (age: number): number => likeness[age] ?? 0;
  const nearest = new Float32Array(corpus.files.length);
  filesAt.forEach((files, age) => files.forEach((file) => raiseTo(nearest, file, like(age) * focus(corpus, age))));
  const lasting = sumOverCommits(corpus, (age) => like(age) ** 2 * freshness(age, 800));
  const lately = sumOverCommits(corpus, (age) => like(age) ** 2 * freshness(age, 20));
  const summed = sumOverCommits(corpus, like);
  const inScope = sumOverCommits(corpus, (age) =>
    query.scope !== undefined && commits[age]?.scope === query.scope ? freshness(age, 500) : 0,
  );
  return {
    columns: {
      ...rawAndRelative("messages", lasting, 0.02),
      ...rawAndRelative("lateMessages", lately, 0.005),
      ...rawAndRelative("nearestMessage", nearest, 0.1),
      ...rawAndRelative("scope", inScope, 0.3),
      usualMessage: damped(
        summed.map((sum, file) => sum / ((agesOf[file]?.length ?? 0) + 2)),
        0.02,
      ),
    },
    explain(file) {
      const worth = (age: number): number => like(age) * focus(corpus, age) * freshness(age, 2000);
      const [age] = required(agesOf[file]).toSorted((a, b) => worth(b) - worth(a));
      if (age === undefined || like(age) < 0.1) return undefined;
      const { id, subject } = required(commits[age]);
      const shown = subject.length > 60 ? `${subject.slice(0, 59).toWellFormed()}…` : subject;
      return `changed in ${id.slice(0, 7)} "${shown}"`;
    },
  };
}

/**
 * Gives each file the mean of its group. Each group counts one extra file of value 0, so that small groups count less.
 */
export function byGroup({ files }: Corpus, column: Column, groupOf: (file: CorpusFile) => string): Column {
  const groups = new Map<string, { sum: number; count: number }>();
  const memberships = files.map((file, index) => {
    const group = getOrCreate(groups, groupOf(file), () => ({ sum: 0, count: 1 }));
    group.sum += column[index] ?? 0;
    group.count += 1;
    return group;
  });
  return columnOf(memberships, ({ sum, count }) => sum / count);
}

export function activityEvidence(corpus: Corpus): Evidence {
  const { commits, agesOf } = corpus;
  const activity = (halfAt: number): Column => sumOverCommits(corpus, (age) => freshness(age, halfAt));
  const [lately, lasting] = [activity(20), activity(200)];
  const now = commits[0]?.time ?? 0;
  const today = sumOverCommits(corpus, (age) => freshness(Math.abs(now - (commits[age]?.time ?? 0)), DAY));
  return {
    columns: {
      justChanged: damped(activity(2), 0.05),
      changedToday: damped(today, 0.05),
      changedLately: damped(lately, 0.05),
      ...rawAndRelative("changedOften", lasting, 0.2),
      folderLately: damped(
        byGroup(corpus, lately, ({ folder }) => folder),
        0.02,
      ),
      kindOften: damped(
        byGroup(corpus, lasting, ({ extension, isTest }) => `${extension} ${isTest}`),
        0.05,
      ),
    },
    explain(file) {
      const ages = required(agesOf[file]).filter((age) => age < RECENT);
      if (ages.length === 0) return undefined;
      const count = Math.min(RECENT, commits.length);
      if (ages.length > 1) return `changed in ${ages.length} of the last ${count} commits`;
      return `changed recently, in ${commits[required(ages[0])]?.id.slice(0, 7)}`;
    },
  };
}

/** Features that do not depend on the text, such as a file's size. They are the baseline for the other evidence. */
export function backgroundEvidence(corpus: Corpus, query: Query, hasTouched: boolean): Evidence {
  const { files, agesOf, imports, importers, commits } = corpus;
  const logOf = <Item>(items: Item[], count: (item: Item) => number): Column =>
    columnOf(items, (item) => Math.log1p(count(item)) / 5);
  const constant = (value: number): Column => new Float32Array(files.length).fill(value);
  const aboutTests = query.terms.some(({ stem, inSubject }) => inSubject && stem === "test");
  return {
    columns: {
      size: logOf(files, ({ size }) => size / 200),
      symbols: logOf(files, ({ symbols }) => symbols.length),
      commits: logOf(agesOf, (ages) => ages.length),
      youth: columnOf(agesOf, (ages) => freshness(ages.at(-1) ?? Infinity, 50) * Math.min(commits.length / 200, 1)),
      imports: logOf(imports, (list) => list.length),
      importers: logOf(importers, (list) => list.length),
      barrel: logOf(files, ({ reexports }) => reexports * 3),
      test: columnOf(files, ({ isTest }) => isTest),
      depth: columnOf(files, ({ path }) => Math.min(path.split("/").length, 10) / 6),
      testAskedFor: columnOf(files, ({ isTest }) => isTest && aboutTests),
      textLength: constant(Math.log1p(query.terms.length) / 5),
      hasTouched: constant(Number(hasTouched)),
    },
  };
}
