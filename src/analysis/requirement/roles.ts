import type { LayerConfig } from "../../model/config.js";
import { splitPath } from "../../base/paths.js";
import { layerFinder, type Layer } from "../../plan/order/layers.js";

/** What a source file does for its entity. A layer has one role or several. */
export type Role = "types" | "models" | "routes" | "controllers" | "components";

export const LAYER_OF: Record<Role, Layer> = {
  types: "types",
  models: "types",
  routes: "routes",
  controllers: "routes",
  components: "components",
};

const FOLDERS: [Role, RegExp][] = [
  ["types", /^(@?types|typings|interfaces|schemas)$/i],
  ["models", /^(models?|entity|entities|schema)$/i],
  ["routes", /^(routes?|routers?|endpoints)$/i],
  ["controllers", /^(controllers?|handlers?)$/i],
];
const FILES: [Role, RegExp][] = [
  ["types", /(^|\.)(types?|interface)\.\w+$/],
  ["models", /(^|\.)models?\.\w+$|\.entity\.\w+$|^schema\.[jt]s$|\.prisma$/],
  ["routes", /(^|[._-])(routes?|router)\.\w+$|[a-z]Route[rs]\.\w+$|^(urls\.py|\+server\.[jt]s)$/],
  ["controllers", /(^|[._-])controllers?\.\w+$|[a-z]Controller\.\w+$|^views\.py$|(^|_)handlers?\.go$/],
];
const PLACES: [Role, RegExp][] = [
  ["routes", /(^|\/)(pages|server)\/api\//],
  ["models", /(^|\/)(store|domain)\/[^/]+\.go$/],
];

const CODE = /\.([cm]?[jt]s|py|go|rb|php|java|kt|cs|rs|exs?|prisma)$/;
const COMPONENT = /\.([jt]sx|vue|svelte|astro)$|\.component\.ts$/;
const TEMPLATE = /(^|\/)(views|templates)\/.*\.(html|erb|haml|slim|hbs|ejs|pug|njk|twig|blade\.php|tmpl|gohtml|heex)$/;
const CLIENT_FOLDER = /(^|\/)(components?|hooks|composables)\//i;
const PLAIN_JS_COMPONENT = /components\/(.*\/)?[A-Z]\w+(\/index)?\.js$/;
const API_FOLDER = /(?<!^(apps|packages|services)\/)\bapi\/(v\d+\/)?[^/]+$/;
const FRONT_END = /(^|\/)(frontend|client|web|ui)\//;
const IGNORABLE_FOLDER =
  /(^|\/)(\.[^/]+|node_modules|vendor|third[_-]party|dist|build|out|target|coverage|venv|site-packages|gen|generated|__\w+__|tests?|specs?|e2e|cypress|testdata|fixtures?|mocks?|examples?|samples?|demos?|playgrounds?|benchmarks?|docs?|public|static)\//i;
const IGNORABLE_FILE = /[._-](test|spec|stories|gen|generated|min|pb|config)\.|^test_|^\./;

/** Tests, examples, vendored and generated files show nothing of how the project itself is laid out. */
export function isIgnorable(path: string): boolean {
  // `com/example/` is a Java package, not a folder of examples.
  const [folder, name] = splitPath(path.replace(/(\/main\/(java|kotlin)\/).*\//, "$1"));
  return IGNORABLE_FOLDER.test(`${folder}/`) || IGNORABLE_FILE.test(name);
}

/** Like `isIgnorable`, but false for tests and settings, because a feature may well change those. */
export function isOutsideFeature(path: string): boolean {
  return isIgnorable(
    path.replace(/(^|\/)(tests?|__tests__|specs?|e2e|cypress)(?=\/)/gi, "$1src").replace(/[^/]*$/, "x"),
  );
}

export function isCode(path: string): boolean {
  return CODE.test(path) || COMPONENT.test(path);
}

export function isTemplate(path: string): boolean {
  return TEMPLATE.test(path);
}

export function isRoleFolder(name: string): boolean {
  return /^(api|_?components?|views|templates)$/i.test(name) || FOLDERS.some(([, pattern]) => pattern.test(name));
}

/** A file's language, as an extension. `.mts` and `.tsx` both give `ts`. */
export function languageOf(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1).replace(/^[cm]?([jt]s)x?$/, "$1");
}

function guessRole(path: string): Role | undefined {
  const [folder, name] = splitPath(path);
  if (COMPONENT.test(name) || isTemplate(path)) return "components";
  if (!CODE.test(name) || /^\+(page|layout)/.test(name)) return undefined;
  if (CLIENT_FOLDER.test(path)) return PLAIN_JS_COMPONENT.test(path) ? "components" : undefined;
  const roleOfFolder = (one: string): Role | undefined => FOLDERS.find(([, pattern]) => pattern.test(one))?.[0];
  return (
    FILES.find(([, pattern]) => pattern.test(name))?.[0] ??
    roleOfFolder(folder.split("/").findLast(roleOfFolder) ?? "") ??
    PLACES.find(([, pattern]) => pattern.test(path))?.[0]
  );
}

/** Finds each file's role. A layer that the configuration names is looked for only in the configured folders. */
export function assignRoles(paths: string[], config: LayerConfig): Map<string, Role> {
  const layerOf = layerFinder(config);
  const roles = new Map<string, Role>();
  const unnamed: [string, Role][] = [];
  const isConfigured = Object.keys(config).length > 0;
  for (const path of paths.filter((one) => isCode(one) || isTemplate(one))) {
    const role = guessRole(path);
    const layer = isConfigured ? layerOf(path) : undefined;
    if (layer && config[layer] !== undefined) {
      if (layer === "migrations" || IGNORABLE_FILE.test(splitPath(path)[1])) continue;
      if (role && LAYER_OF[role] === layer) roles.set(path, role);
      else unnamed.push([path, layer]);
    } else if (!isIgnorable(path)) {
      if (role && config[LAYER_OF[role]] === undefined) roles.set(path, role);
      // A folder called `api` often holds a client, so it counts only if no other folder has routes.
      else if (!role && config.routes === undefined && API_FOLDER.test(path) && !FRONT_END.test(path)) {
        unnamed.push([path, "routes"]);
      }
    }
  }
  const filled = new Set(
    [...roles].flatMap(([path, role]) => (/(^|\/)router\/index\./.test(path) ? [] : LAYER_OF[role])),
  );
  for (const [path, role] of unnamed) if (!filled.has(LAYER_OF[role])) roles.set(path, role);
  return roles;
}
