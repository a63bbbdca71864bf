import { unique } from "../../base/collections.js";
import { isWithin, splitPath } from "../../base/paths.js";
import { best, depthOf, nearness } from "./choose.js";
import { existing, type Layout } from "./layout.js";
import { mentionsIn } from "./names.js";
import { languageOf, LAYER_OF } from "./roles.js";
import type { Location } from "./server-files.js";

/** The framework finds these by their paths, so nothing registers them. */
const FILE_ROUTED = /(^|\/)app\/.*\/route\.[jt]s$|\/\+server\.[jt]s$|(^|\/)pages\/api\//;
const ROUTE_TABLE = /(^|\/)(routes(\/api)?|urls)\.\w+$/;
const PROGRAM = /(^|\/)(app|main|server)\.[\w.]+$/;
const REGISTERING_LINE = /import|require|use\(|route|mount|resource|include|register|handle|controller/i;
const ABOUT_ROUTES = /route|controller|module|handler|register|urls/i;

/**
 * The file in which to register a new route file. That is the entry file that names the most of its siblings. If there
 * is none, it is the first that exists of: an entry file in the same folder, a table of routes, an entry file in the
 * folder above, and the program's main file.
 */
export function registryFor(layout: Layout, { path, convention }: Location): string | undefined {
  const isNuxt = existing(layout, "nuxt.config.ts") ?? existing(layout, "nuxt.config.js");
  if (isNuxt || FILE_ROUTED.test(path) || existing(layout, path)) return undefined;

  const siblings = convention?.examples ?? [];
  const types = layout.examples.filter(({ role }) => LAYER_OF[role] === "types");
  const unfit = new Set([...types, ...siblings].map((example) => example.path));
  const entries = [...layout.texts.keys()].filter(
    (file) => languageOf(file) === languageOf(path) && (!unfit.has(file) || /\/v\d+\.\w+$/.test(file)),
  );
  const subjects = unique(siblings.flatMap(({ subject }) => subject ?? []));
  const naming = best(entries, (file) => {
    const lines = layout.texts.get(file)?.split("\n") ?? [];
    const said = lines.filter((line) => line.length < 500 && REGISTERING_LINE.test(line)).join(" ");
    const named = ABOUT_ROUTES.test(`${file} ${said}`) ? subjects.filter(mentionsIn(said)).length : 0;
    return named === 0 ? 0 : named + nearness(file, [path]) / 10 + 1 / (100 * depthOf(file));
  });

  const [folder] = splitPath(path);
  const entryIn = (where: string): string | undefined =>
    entries.find((file) => splitPath(file)[0] === where && !file.endsWith("__init__.py"));
  const table = best(entries, (file) => (ROUTE_TABLE.test(file) ? 1 + nearness(file, [path]) : 0));
  const program = best(entries, (file) =>
    PROGRAM.test(file) && isWithin(path, splitPath(file)[0]) ? depthOf(file) : 0,
  );
  return naming ?? entryIn(folder) ?? table ?? entryIn(splitPath(folder)[0]) ?? program;
}
