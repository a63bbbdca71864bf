// Finds the existing files for a plan. They come from the ranking, and from the slice of a model that gains a field.
import { required } from "../../base/collections.js";
import type { ImpactedFile } from "../../model/impact.js";
import type { Area, Requirement } from "../../model/requirement.js";
import type { Corpus, CorpusFile } from "../impact/corpus.js";
import { rankFiles } from "../impact/rank.js";
import { isInSlice } from "../impact/structure-evidence.js";
import { keyOf } from "../impact/structure.js";
import { stemsIn } from "../impact/words.js";
import type { Layout } from "./layout.js";
import type { Name } from "./names.js";
import { isOutsideFeature, LAYER_OF } from "./roles.js";

export interface Candidate extends ImpactedFile {
  file: CorpusFile;
  area: Area | undefined;
}

/** A file joins the plan if its score is at least this, so a text that points at few files gets few. */
const LEAST_SHARE = 0.015;
const FEWEST_FILES = 5;
const MOST_FILES = 16;
const MOST_RANKED = 300;
const AREA_OF = { types: "database", migrations: "database", routes: "api", components: "ui" } as const;
const VALIDATOR = /schema|types|dto|valid|serializ|presenter/i;

/**
 * The files that the text may be about, best first. An existing migration is never changed, however well it matches.
 */
export function rankCandidates(
  corpus: Corpus,
  layout: Layout,
  requirement: Requirement,
  touched: string[],
): Candidate[] {
  const files = new Map(corpus.files.map((file) => [file.path, file]));
  const roles = new Map(layout.examples.map(({ path, role }) => [path, AREA_OF[LAYER_OF[role]]]));
  const migrations = new Set(layout.series.flat().map(({ path }) => path));
  const text = [requirement.description, ...requirement.criteria].join("\n");
  return rankFiles(corpus, { text, touch: touched.filter((path) => files.has(path)) }, MOST_RANKED).flatMap(
    (ranked) => {
      const file = required(files.get(ranked.path));
      const area = file.structure.models.length > 0 ? "database" : roles.get(file.path);
      const isWanted = area === undefined || requirement.areas.length === 0 || requirement.areas.includes(area);
      return isWanted && !file.isMigration && !migrations.has(file.path) && !isOutsideFeature(file.path)
        ? { ...ranked, file, area }
        : [];
    },
  );
}

export function likeliest(candidates: Candidate[]): Candidate[] {
  return candidates
    .filter(({ score }, at) => score >= LEAST_SHARE || (at < FEWEST_FILES && score >= LEAST_SHARE / 3))
    .slice(0, MOST_FILES);
}

function declares({ structure }: CorpusFile, key: string): boolean {
  return structure.models.some(({ name }) => keyOf(name) === key);
}

/** Whether the file declares the entity, writes it, or is named for it. */
export function isAbout(entity: Name): (file: CorpusFile) => boolean {
  const [stems, key] = [stemsIn(entity), keyOf(entity)];
  return (file) => isInSlice(file, stems) || declares(file, key);
}

/** A new field affects every layer of its model. Returns the likeliest files of each layer, with what to do in each. */
export function sliceOf(entity: Name, candidates: Candidate[]): [Candidate, task: string][] {
  const [key, isOwn] = [keyOf(entity), isAbout(entity)];
  const slice = candidates.filter(({ file }) => !file.isTest && isOwn(file));
  const isValidator = ({ path, file }: Candidate): boolean =>
    file.structure.models.length === 0 && VALIDATOR.test(path.split("/").slice(-2).join());
  const layers: [task: string, most: number, fits: (candidate: Candidate) => boolean][] = [
    ["Declare", 1, ({ file }) => declares(file, key)],
    ["Store", 2, ({ file }) => file.structure.writes.includes(key)],
    ["Validate", 1, isValidator],
    ["Accept and return", 1, (one) => one.area === "api" && !isValidator(one)],
    ["Edit", 1, ({ area, file }) => area === "ui" && /updat|edit/.test([...file.routes, ...file.nameStems].join())],
    ["Show", 1, ({ area }) => area === "ui"],
  ];
  return layers.flatMap(([verb, most, fits]) =>
    slice
      .filter(fits)
      .slice(0, most)
      .map((one): [Candidate, string] => [one, `${verb} the new field of ${entity}`]),
  );
}
