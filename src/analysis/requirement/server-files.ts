import { joinPath, splitPath } from "../../base/paths.js";
import { best, commonest, depthOf, nearness } from "./choose.js";
import { conventionsOf, exemplar, fitness, pathFor, topicFolders, type Convention } from "./conventions.js";
import { ENTITY } from "./examples.js";
import { configuredFolder, existing, usualCasing, type Layout } from "./layout.js";
import { plural, spell, type Name } from "./names.js";
import { isRoleFolder, LAYER_OF, languageOf, type Role } from "./roles.js";

/** Where an entity's file of one role would be. */
export interface Location {
  path: string;
  role: Role;
  convention?: Convention;
  isDefault?: boolean;
}

/** A new file for the entity, placed by the convention that fits its role best. */
export function locationByConvention(layout: Layout, role: Role, entity: Name, near: string[]): Location | undefined {
  const conventions = conventionsOf(layout.examples.filter((example) => example.role === role));
  const fittest = best(
    conventions.filter((one) => LAYER_OF[role] !== "types" || isForEntities(one, layout)),
    (one) => fitness(one, layout, near),
  );
  if (!fittest) return undefined;
  const path = pathFor(fittest, layout, entity);
  const isAmbient = exemplar(fittest, layout) === undefined;
  return { path: isAmbient ? path.replace(/\.d\.ts$/, ".ts") : path, role, convention: fittest };
}

/** A `types.ts` alone does not make its folder an entity. The folder needs routes too. */
function isForEntities({ pattern, examples }: Convention, layout: Layout): boolean {
  if (splitPath(pattern)[1].includes(ENTITY) || /\/index\.\w+$/.test(pattern)) return true;
  const routes = layout.examples.filter(({ role }) => LAYER_OF[role] === "routes");
  const [subjects, folders] = [
    new Set(routes.map(({ subject }) => subject)),
    new Set(routes.map(({ path }) => splitPath(path)[0])),
  ];
  return (
    examples.filter(({ subject }) => subjects.has(subject)).length > 1 ||
    examples.some(({ path }) => folders.has(splitPath(path)[0]))
  );
}

function closeness(path: string, near: string[]): number {
  return nearness(path, near) + 1 / depthOf(path);
}

/**
 * The one file that has a role for all entities, such as `models.py`. If that is only an index, returns a new file
 * beside it.
 */
export function sharedLocation(layout: Layout, role: Role, entity: Name, near: string[]): Location | undefined {
  const isClient = (path: string): boolean =>
    /vue-router|react-router|@angular\/router/.test(layout.texts.get(path) ?? "");
  const shared = layout.examples.filter(
    (file) =>
      file.role === role &&
      file.subject === undefined &&
      topicFolders(file.path).length === 0 &&
      !isClient(file.path) &&
      !/[[$]/.test(file.path),
  );
  const declaring = new Set([...layout.declared.values()].flat().map((file) => file.path));
  const path = best(shared, (file) => closeness(file.path, near) + (declaring.has(file.path) ? 100 : 0))?.path;
  if (path === undefined) return undefined;
  const [folder, name] = splitPath(path);
  const isIndex = /^(index|mod|__init__)\./.test(name) && isRoleFolder(splitPath(folder)[1]);
  return {
    role,
    path: isIndex && !declaring.has(path) ? newFile(layout, folder, role, entity, languageOf(path)) : path,
  };
}

/** The location for a layer that has no examples. It is in the layer's configured folder, or else under `server/`. */
export function defaultLocation(layout: Layout, role: "types" | "routes", entity: Name): Location {
  const folder = configuredFolder(layout, role);
  const path = newFile(layout, folder ?? `server/${role}`, role, entity, serverLanguage(layout));
  return { path, role, isDefault: folder === undefined };
}

/** The file for a layer, if .mfcrc puts the whole layer in one file. */
export function configuredFile(layout: Layout, role: "types" | "routes"): Location | undefined {
  const path = existing(layout, configuredFolder(layout, role) ?? "");
  return path === undefined ? undefined : { path, role };
}

export function serverLanguage(layout: Layout): string {
  const routes = layout.examples.filter(({ role }) => LAYER_OF[role] === "routes").map(({ path }) => path);
  const languages = (routes.length > 0 ? routes : layout.sources).map(languageOf);
  const usual = commonest(languages.filter((language) => !/^(vue|svelte|astro|prisma)$/.test(language))) ?? "ts";
  return usual === "js" && routes.length === 0 && existing(layout, "tsconfig.json") ? "ts" : usual;
}

function newFile(layout: Layout, folder: string, role: Role, entity: Name, language: string): string {
  const name = LAYER_OF[role] === "types" ? entity : plural(entity);
  return joinPath(folder, `${spell(name, usualCasing(layout, `.${language}`))}.${language}`);
}
