// Finds the files for a requirement. Existing files come from the ranking. The project's conventions only decide where
// new files go.
import { listSome } from "../../base/collections.js";
import { joinPath, splitPath } from "../../base/paths.js";
import type { ImpactedFile } from "../../model/impact.js";
import type { FileChange } from "../../model/plan.js";
import type { Area, Requirement } from "../../model/requirement.js";
import type { Corpus } from "../impact/corpus.js";
import { parseQuery } from "../impact/query.js";
import { areasIn, inferAreas } from "./areas.js";
import { ChangeSet } from "./change-set.js";
import { placeComponent } from "./components.js";
import { findEntities } from "./entities.js";
import { isAbout, likeliest, rankCandidates, sliceOf, type Candidate } from "./existing-files.js";
import { existing, type Layout } from "./layout.js";
import type { Series } from "./migration-series.js";
import { Migrations, prismaSchema, seriesFor } from "./migrations.js";
import { mentions, plural, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";
import { isOutsideFeature, LAYER_OF } from "./roles.js";
import { placeRoutes } from "./routes.js";
import { placeTypes } from "./types.js";
import { ACTS } from "./vocabulary.js";

export interface Identified {
  /** Empty if the text names no entity, and matches no file. */
  files: FileChange[];
  runnersUp: ImpactedFile[];
  warnings: string[];
}

const MOST_ENTITIES = 12;
const MOST_RUNNERS_UP = 15;
/** A repository with fewer source files than this is so young that any unknown noun may be a new entity. */
const ESTABLISHED = 100;

/** The files that a requirement needs. In a monorepo, the part that holds the `touched` files is preferred. */
export function identifyFiles(
  requirement: Requirement,
  layout: Layout,
  corpus: Corpus,
  now: Date,
  touched: string[],
): Identified {
  const { description, criteria } = requirement;
  const candidates = rankCandidates(corpus, layout, requirement, touched);
  const { newField } = parseQuery(description);
  const sources = corpus.files.filter((file) => file.isSource && !file.isMigration && !isOutsideFeature(file.path));
  const owned = (entity: Name): string[] => sources.filter(isAbout(entity)).map(({ path }) => path);
  const named = entitiesOf(requirement, layout).filter(
    (entity) =>
      !mentions(`${newField ?? ""} field`, entity) &&
      (owned(entity).length > 0 || isNewEntity(entity, requirement, layout)),
  );
  const entities = named.slice(0, MOST_ENTITIES);
  const asked = new Set([...requirement.areas, ...[description, ...criteria].flatMap(areasIn)]);
  const areas = requirement.areas.length > 0 ? requirement.areas : inferAreas(description, criteria, areasOf(layout));
  const changes = new ChangeSet(layout);
  const migrations = new Migrations(layout, now);
  const models = new Set(corpus.files.filter(({ structure }) => structure.models.length > 0).map(({ path }) => path));
  for (const { role, path } of layout.examples) if (role === "models") models.add(path);
  let lastMigration: string[] = [];

  for (const entity of entities) {
    const own = owned(entity);
    // A new entity goes beside the others that the text names.
    const anchors = [...touched, ...(own.length > 0 ? own : entities.flatMap(owned))];
    const series = seriesFor(layout, entity, anchors);
    const near = anchors.length > 0 ? anchors : (series?.slice(-1).map(({ path }) => path) ?? []);
    const app = djangoApp(layout, series);
    const slice = newField === undefined ? [] : sliceOf(entity, candidates);
    const ownIn = (area: Area): Candidate | undefined =>
      candidates.find((one) => one.area === area && own.includes(one.path));
    const add = (area: Area, files: PlannedFile[], after: string[]): string[] =>
      changes.addChain(files, [area, entity], after);
    // An existing entity gets a file only in an area that is asked for. If it already has a file there, that one is
    // used.
    const fill = (area: Area, create: () => PlannedFile[], after: string[]): string[] => {
      const [isAsked, found] = [requirement.areas.includes(area), ownIn(area)];
      if (found) return isAsked ? add(area, [withEvidence(found, `Update this for ${plural(entity)}`)], after) : [];
      const isWanted =
        areas.includes(area) &&
        (own.length === 0 || isAsked || (asked.has(area) && layout.sources.length < ESTABLISHED));
      return isWanted ? add(area, create(), after) : [];
    };

    const routes = placeRoutes(layout, entity, near, app);
    const declared = slice.filter(([one]) => one.area === "database").map(([one, task]) => withEvidence(one, task));
    const shapes = [
      ...add("database", declared, []),
      ...fill(
        "database",
        () => placeTypes(layout, entity, [...near, ...routes.files.map(({ path }) => path)], app),
        [],
      ),
    ];
    const isStored = own.some((path) => models.has(path));
    const migrates =
      shapes.length > 0 || (own.length === 0 && areas.includes("database")) || (newField !== undefined && series);
    const before = [...shapes.filter((path) => models.has(path)), ...lastMigration];
    const steps =
      migrates && (series || declared.length === 0)
        ? add("database", migrations.next(entity, series, isStored || declared.length > 0), before)
        : [];
    lastMigration = steps.slice(-1);

    const served = fill("api", () => routes.files, [...shapes, ...steps.slice(0, 1)]).slice(-1);
    const task = `Register the new routes for ${plural(entity)}, from ${served.join()}`;
    if (routes.registry && served.some((path) => !existing(layout, path)))
      add("api", [{ path: routes.registry, task }], served);
    fill("ui", () => [placeComponent(layout, entity, description, near, app)], [...shapes, ...served]);
    for (const [one, what] of slice)
      if (one.area !== "database") add(one.area ?? "api", [withEvidence(one, what)], shapes);
  }

  for (const path of touched) {
    const task = `${existing(layout, path) ? "Change" : "Write"} this file, which was named as part of the feature`;
    changes.addIfAbsent({ path, task });
  }
  for (const one of likeliest(candidates))
    changes.addIfAbsent(withEvidence(one, "Change this file if the feature needs it"));

  const files = changes.toChanges(requirement);
  const runnersUp = candidates
    .filter(({ path }) => !files.some((file) => file.path === path))
    .slice(0, MOST_RUNNERS_UP);
  const warnings: string[] = [];
  const [defaults, leftOut] = [listSome(changes.defaults()), listSome(named.slice(MOST_ENTITIES))];
  if (defaults) warnings.push(`Found no convention for ${defaults}. "layers" in .mfcrc sets other folders.`);
  if (leftOut) warnings.push(`Planned the first ${MOST_ENTITIES} entities, and left out ${leftOut}.`);
  return { files, runnersUp: runnersUp.map(({ path, score, reason }) => ({ path, score, reason })), warnings };
}

function withEvidence({ path, reason }: Candidate, task: string): PlannedFile {
  return { path, task: `${task} (${reason})` };
}

/** Criteria name many things in passing, so they count only for known entities, and only as a last resort. */
function entitiesOf({ description, criteria }: Requirement, { known }: Layout): Name[] {
  const described = findEntities(description, known);
  return described.length > 0 ? described : findEntities(criteria.join("\n"), known).filter((name) => known.has(name));
}

/**
 * In an established repository, a noun that no file is named for is usually part of something else. It is a new entity
 * only if the text asks for it outright.
 */
function isNewEntity(entity: Name, { description, areas }: Requirement, layout: Layout): boolean {
  if (layout.sources.length < ESTABLISHED) return true;
  const outright = new RegExp(
    String.raw`^(\w+(\(.*?\))?: )?((add|create|manage|implement|introduce) )?(${plural(entity)}|an? ${entity})( (to|for) \w+)?\W*$|\b(${plural(entity)}|${entity}) (crud|management|model|entity|resource)\b`,
    "i",
  );
  const isAct = [...ACTS.values()].includes(entity) && /\b(lets?|allows?|can)\b/i.test(description);
  return areas.includes("database") || isAct || outright.test(description.replace(/\(#\d+\)/, ""));
}

function areasOf(layout: Layout): Area[] {
  const layers = new Set([...layout.examples.map(({ role }) => LAYER_OF[role]), ...Object.keys(layout.config)]);
  const hasDatabase =
    layout.series.length > 0 ||
    layers.has("migrations") ||
    layout.examples.some(({ role }) => role === "models") ||
    prismaSchema(layout);
  return [
    ...(hasDatabase ? ["database" as const] : []),
    ...(layers.has("routes") ? ["api" as const] : []),
    ...(layers.has("components") ? ["ui" as const] : []),
  ];
}

/** In Django, an entity belongs to an app, whose models, views and migrations share a folder. */
function djangoApp(layout: Layout, series: Series | undefined): string | undefined {
  const [app, name] = splitPath(series?.[0]?.folder ?? "");
  return name === "migrations" && existing(layout, joinPath(app, "models.py")) ? app : undefined;
}
