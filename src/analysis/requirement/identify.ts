import { listSome } from "../../base/collections.js";
import { joinPath, splitPath } from "../../base/paths.js";
import type { FileChange } from "../../model/plan.js";
import type { Area, Requirement } from "../../model/requirement.js";
import { inferAreas } from "./areas.js";
import { ChangeSet } from "./change-set.js";
import { placeComponent } from "./components.js";
import { findEntities } from "./entities.js";
import { existing, type Layout } from "./layout.js";
import type { Series } from "./migration-series.js";
import { Migrations, prismaSchema, seriesFor } from "./migrations.js";
import { plural, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";
import { LAYER_OF } from "./roles.js";
import { placeRoutes } from "./routes.js";
import { placeTypes } from "./types.js";

export interface Identified {
  /** Empty if the text names no entity. */
  files: FileChange[];
  warnings: string[];
}

const MOST_ENTITIES = 12;

/** The files that a requirement needs. In a monorepo, the part that holds the `touched` files is preferred. */
export function identifyFiles(requirement: Requirement, layout: Layout, now: Date, touched: string[] = []): Identified {
  const { description, criteria } = requirement;
  const named = entitiesOf(requirement, layout);
  const entities = named.slice(0, MOST_ENTITIES);
  const areas = requirement.areas.length > 0 ? requirement.areas : inferAreas(description, criteria, areasOf(layout));
  const changes = new ChangeSet(layout);
  const migrations = new Migrations(layout, now);
  const models = new Set(layout.examples.filter(({ role }) => role === "models").map(({ path }) => path));
  let lastMigration: string[] = [];

  for (const entity of entities) {
    const own = filesOf(layout, entity);
    // A new entity goes beside the others that the text names.
    const anchors = [...touched, ...(own.length > 0 ? own : entities.flatMap((other) => filesOf(layout, other)))];
    const series = seriesFor(layout, entity, anchors);
    const near = anchors.length > 0 ? anchors : (series?.slice(-1).map(({ path }) => path) ?? []);
    const app = djangoApp(layout, series);
    const routes = placeRoutes(layout, entity, near, app);
    const types = placeTypes(layout, entity, [...near, ...routes.files.map(({ path }) => path)], app);
    const add = (area: Area, plannedFiles: PlannedFile[], after: string[]): string[] =>
      areas.includes(area) ? changes.addChain(plannedFiles, [area, entity], after) : [];

    const existingTypes = types.map(({ path }) => path).filter((path) => own.includes(path));
    const shapes = [...existingTypes, ...add("database", types, [])];
    const isStored = own.some((path) => models.has(path));
    const before = [...shapes.filter((path) => models.has(path)), ...lastMigration];
    const steps = add("database", migrations.next(entity, series, isStored), before);
    lastMigration = steps.slice(-1);

    const served = add("api", routes.files, [...shapes, ...steps.slice(0, 1)]).slice(-1);
    const task = `Register the new routes for ${plural(entity)}, from ${served.join()}`;
    if (routes.registry) add("api", [{ path: routes.registry, task }], served);
    add("ui", [placeComponent(layout, entity, description, near, app)], [...shapes, ...served]);
  }

  const warnings: string[] = [];
  const [defaults, leftOut] = [listSome(changes.defaults()), listSome(named.slice(MOST_ENTITIES))];
  if (defaults) warnings.push(`Found no convention for ${defaults}. "layers" in .mfcrc sets other folders.`);
  if (leftOut) warnings.push(`Planned the first ${MOST_ENTITIES} entities, and left out ${leftOut}.`);
  return { files: changes.toChanges(requirement), warnings };
}

/** Criteria name many things in passing, so they count only for known entities, and only as a last resort. */
function entitiesOf({ description, criteria }: Requirement, { known }: Layout): Name[] {
  const described = findEntities(description, known);
  return described.length > 0 ? described : findEntities(criteria.join("\n"), known).filter((name) => known.has(name));
}

function filesOf(layout: Layout, entity: Name): string[] {
  const own = layout.examples.filter(({ subject, role }) => subject === entity && role !== "components");
  return [...own, ...(layout.declared.get(entity) ?? [])].map(({ path }) => path);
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

/** In Django an entity joins an app, whose models, views and migrations share a folder. */
function djangoApp(layout: Layout, series: Series | undefined): string | undefined {
  const [app, name] = splitPath(series?.[0]?.folder ?? "");
  return name === "migrations" && existing(layout, joinPath(app, "models.py")) ? app : undefined;
}
