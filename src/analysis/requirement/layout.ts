import type { LayerConfig } from "../../model/config.js";
import { foldCase, splitPath } from "../../base/paths.js";
import type { Layer } from "../../plan/order/layers.js";
import { commonest, depthOf, groupBy } from "./choose.js";
import { toExample, type Example } from "./examples.js";
import { findSeries, type Series } from "./migration-series.js";
import { casingOf, nameOf, wordsOf, type Casing, type Name } from "./names.js";
import { assignRoles, isIgnorable, isCode, isTemplate, LAYER_OF, languageOf } from "./roles.js";
import { ADJECTIVES, ATTRIBUTES, FEATURES, PRODUCTS, TECHNICAL, VERBS } from "./vocabulary.js";

/** What can be learnt about a project from its paths alone. */
export interface PathLayout {
  config: LayerConfig;
  /** Every path, under its lower-case form. */
  paths: Map<string, string>;
  /** The project's own source files. */
  sources: string[];
  examples: Example[];
  series: Series[];
  /** The few files whose text is needed too: shared models and types, and those that may register routes. */
  toRead: string[];
}

export interface Layout extends PathLayout {
  texts: ReadonlyMap<string, string>;
  /** For each name, the shared files that declare a model or a type of that name. */
  declared: Map<Name, Example[]>;
  /** The names of the project's entities. */
  known: Set<Name>;
  /** The names that several layers share, which are surely entities. */
  sure: Set<Name>;
}

/** These words are not entities unless a model has the name, because a route may be called `send` or `health`. */
const NO_ENTITIES = [ADJECTIVES, ATTRIBUTES, FEATURES, PRODUCTS, TECHNICAL, VERBS];
const MOST_READ = 150;
const ENTRY =
  /^(index|app|server|main|api|web|routes?|routers?|_app|root|urls|mod|__init__|v\d+)(\.(module|routes?|router))?\.\w+$/;
const DECLARATION = /^(?:export )?(?:model|class|interface|type) ([A-Z]\w*)|^export const (\w+) = \w+Table\(/gm;

export function outlineProject(allPaths: string[], config: LayerConfig = {}): PathLayout {
  const paths = allPaths.toSorted();
  const sources = paths.filter((path) => isCode(path) && !isIgnorable(path));
  const examples = [...assignRoles(paths, config)].map(([path, role]) => toExample(path, role));
  const shallowest = (some: string[]): string[] => some.toSorted((a, b) => depthOf(a) - depthOf(b)).slice(0, MOST_READ);
  const entries = sources.filter(
    (path) => ENTRY.test(splitPath(path)[1]) && !/(^|\/)components\/|\/route\.[jt]s$|x$/.test(path),
  );
  const toRead = new Set([
    ...shallowest(examples.filter(holdsSeveral).map(({ path }) => path)),
    ...shallowest(entries),
  ]);
  const byCase = new Map(paths.map((path) => [foldCase(path), path]));
  return { config, paths: byCase, sources, examples, series: findSeries(paths, config), toRead: [...toRead] };
}

function holdsSeveral({ role, subject, path }: Example): boolean {
  return LAYER_OF[role] === "types" && (subject === undefined || /(\/(models|types)\.\w+|\.prisma)$/.test(path));
}

export function learnLayout(pathLayout: PathLayout, texts: ReadonlyMap<string, string>): Layout {
  const declarations = pathLayout.examples.filter(holdsSeveral).flatMap((example) =>
    [...(texts.get(example.path) ?? "").matchAll(DECLARATION)].map(([, type, table]) => ({
      ...example,
      subject: nameOf(wordsOf(type ?? table ?? "")),
    })),
  );
  const own = pathLayout.examples.filter((example) => !holdsSeveral(example));
  const known = new Set<Name>();
  const sure = new Set<Name>();
  for (const [name, files] of groupBy([...own, ...declarations], ({ subject }) => subject)) {
    if (name === undefined) continue;
    const isModel = files.some(({ role }) => role === "models");
    const layers = new Set(files.map(({ role }) => LAYER_OF[role]));
    if (!isModel && NO_ENTITIES.some((words) => words.has(name))) continue;
    if (layers.size > 1) sure.add(name);
    if (isModel || files.some((file) => file.role !== "components" && (layers.size > 1 || !holdsSeveral(file))))
      known.add(name);
  }
  return { ...pathLayout, texts, declared: groupBy(declarations, ({ subject }) => subject), known, sure };
}

/** The project's own spelling of `path`, if it has that file. */
export function existing(layout: PathLayout, path: string): string | undefined {
  return layout.paths.get(foldCase(path));
}

/** The first folder that .mfcrc gives for a layer, up to any wildcard. */
export function configuredFolder(layout: PathLayout, layer: Layer): string | undefined {
  const [glob] = [layout.config[layer] ?? []].flat();
  return glob?.replace(/(^|\/)[^/]*[*?{].*$/, "").replace(/^\.?\/|^\.$|\/+$/g, "");
}

/** How the project joins words in the names of files like `path`. */
export function usualCasing(layout: PathLayout, path: string): Casing {
  const language = languageOf(path);
  if (/^(py|rb|go|rs|exs?)$/.test(language) || isTemplate(path)) return "snake";
  if (/^(java|kt|cs|php)$/.test(language)) return "pascal";
  const stems = layout.sources
    .filter((one) => languageOf(one) === language)
    .map((one) => splitPath(one)[1].replace(/\..*/, ""));
  return commonest(stems.filter((stem) => /^(?!use[A-Z])[a-z]/.test(stem)).map(casingOf)) ?? "kebab";
}
