import type { LayerConfig } from "../../model/config.js";
import { globMatcher } from "../../base/globs.js";
import { splitPath } from "../../base/paths.js";

export type Layer = keyof LayerConfig;

const LAYERS: Layer[] = ["types", "migrations", "routes", "components"];
const RANKS: Record<Layer, number> = { types: 0, migrations: 0, routes: 1, components: 2 };

const FOLDER_NAMES: Record<Layer, RegExp> = {
  types: /^(@?types|typings|interfaces)$/i,
  migrations: /^(migrations?|migrate)$/i,
  routes: /^(routes?|routers?|controllers|endpoints)$/i,
  components: /^components?$/i,
};
const FILE_NAMES: Partial<Record<Layer, RegExp>> = {
  types: /(^|\.)(types|d)\.[cm]?ts$/,
  routes: /(^|\.)(routes?|router|controller)\.\w+$/,
};

/** Finds a path's layer. A layer that the configuration names is looked for only in the configured folders. */
export function layerFinder(config: LayerConfig = {}): (path: string) => Layer | undefined {
  const configured = LAYERS.flatMap((layer) => {
    const folders = [config[layer] ?? []].flat();
    return folders.length > 0
      ? { layer, holds: globMatcher(folders.map((folder) => `/${folder.replace(/^\.?\//, "")}`)) }
      : [];
  });
  const guessed = LAYERS.filter((layer) => config[layer] === undefined);
  const byFolder = (name: string): Layer | undefined => guessed.find((layer) => FOLDER_NAMES[layer].test(name));
  return (path) => {
    const [folder, name] = splitPath(path);
    return (
      configured.find(({ holds }) => holds(path))?.layer ??
      guessed.find((layer) => FILE_NAMES[layer]?.test(name)) ??
      byFolder(folder.split("/").findLast(byFolder) ?? "")
    );
  };
}

/** Types and migrations come before routes, and routes before components. */
export function layerRanker(config?: LayerConfig): (path: string) => number | undefined {
  const layerOf = layerFinder(config);
  return (path) => {
    const layer = layerOf(path);
    return layer && RANKS[layer];
  };
}
