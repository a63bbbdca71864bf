import path from "node:path";
import type { Redirects } from "../../system/redirects.js";
import type { Language } from "./language.js";
import { FORMAT, mergeEntries, splitSides, type LockfileRecipe, type Pin } from "./lockfile.js";

const PACKAGE_MAP = /\/\.pnp\.(?:c?js|data\.json)$/;

const YARN_LOCK: LockfileRecipe = {
  command: (lockfile) => [
    "yarn",
    "install",
    /^__metadata:/m.test(lockfile) ? "--mode=update-lockfile" : "--ignore-scripts",
  ],
  manifest: "package.json",
  env: { YARN_ENABLE_IMMUTABLE_INSTALLS: "false" },
  // Yarn 1 does not know the mode, and would run scripts if it were given a later version's project.
  addedSettings: [".yarnrc", "ignore-scripts true"],
  // Yarn 4 resolves markers only in the middle of a `git merge`.
  draft: (lockfile) =>
    `${mergeEntries(splitSides(lockfile, /\n\n+/), (entry) => entry.split("\n", 1).join()).join("\n\n")}\n`,
  pins: (text) => [...yarnVersions(text)].map(([key, version]): Pin => [key === "__metadata" ? FORMAT : key, version]),
  settings: /(?:^|\/)(\.(npmrc|yarnrc|yarnrc\.yml)$|\.yarn\/(releases|plugins)\/)/,
  localSettings: ".npmrc",
};

export const yarn: Language = {
  manifests: /(?:^|\/)(yarn\.lock|\.yarnrc(\.yml)?)$/,
  lockfiles: /(?:^|\/)yarn\.lock$/,
  relock: { "yarn.lock": YARN_LOCK },
  plainInstall: /^yarn( install)?( -\S+)*$/,
  installedIfIgnored:
    /(?:^|\/)(\.pnp\.(c?js|loader\.mjs|data\.json)|\.yarn\/(cache|unplugged|releases|plugins|install-state\.gz))$/,
  rewriteCopy: ({ source, copy, text }, redirects) =>
    PACKAGE_MAP.test(source) ? movePackageMap(text, path.dirname(source), path.dirname(copy), redirects) : undefined,
};

/** The version for each `name@range`. The project's own packages, which Yarn lists as 0.0.0-use.local, are left out. */
export function yarnVersions(lockfile: string): Map<string, string> {
  const entries = [...lockfile.matchAll(/^(\S.*):\r?\n {2}version:? "?(?!0\.0\.0-use)([^"\s]+)/gm)];
  return new Map(
    entries.flatMap(([, keys = "", version = ""]) =>
      keys.split(", ").map((key) => [key.replaceAll('"', ""), version] as const),
    ),
  );
}

/**
 * Rewrites Yarn's map of packages for a project that has moved. Every location in it is relative to the project, even
 * one in the global cache. A virtual path has a number in place of its `../` steps.
 */
function movePackageMap(text: string, from: string, to: string, redirects: Redirects): string {
  const moved = (base: string, way: string): string =>
    path.relative(path.join(to, base), redirects.apply(path.join(from, base, way)));
  return text.replace(/(?<="packageLocation": *")[^"]+/g, (place) => {
    const [, base, name, ups, rest = ""] = /^(.*)(\/__virtual__\/[^/]+)\/(\d+)\/(.*)$/.exec(place) ?? [];
    if (base === undefined) return place.startsWith("../") ? `${moved(".", place)}/` : place;
    const [, steps = "", down] = /^((?:\.\.\/)*)(.*)$/.exec(`${moved(base, "../".repeat(Number(ups)) + rest)}/`) ?? [];
    return `${base}${name}/${steps.length / 3}/${down === "/" ? "" : down}`;
  });
}
