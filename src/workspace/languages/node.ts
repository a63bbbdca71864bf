// npm, pnpm and Bun, and what Yarn has in common with them.
import path from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import * as z from "zod";
import { membersOf } from "../../base/json-object.js";
import { MfcError } from "../../model/errors/errors.js";
import { bestEffort } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import type { Language, Suggestion, Unmet } from "./language.js";
import { FORMAT, type LockfileRecipe, type Pin } from "./lockfile.js";
import { installedModules, moduleFolders, namesInPackage } from "./node-installed.js";
import { has, parseJson, textOf } from "./project-files.js";
import { yarnVersions } from "./yarn.js";

interface Package {
  version?: string;
  resolved?: string;
  optional?: boolean;
  peer?: boolean;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

const MODULES = "node_modules";
const INSTALLERS_MARKS = [".bin", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const INSTALL_KEYS =
  /dependencies|overrides|resolutions|workspaces|catalog|^(pnpm|packageManager|bin|name|engines|devEngines|os|cpu|libc)$/i;
const INSTALL_SCRIPTS = /^(pre|post)?(install|prepare)$/;
/** Quickest first, so that a change fails early. */
const SCRIPTS: [check: string, names: string[]][] = [
  ["lint", ["lint"]],
  ["types", ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"]],
  ["test", ["test"]],
];

const NPM_LOCK: LockfileRecipe = {
  command: () => ["npm", "install", "--package-lock-only", "--ignore-scripts"],
  env: { npm_config_audit: "false", npm_config_update_notifier: "false" },
  pins: npmPins,
  settings: /(?:^|\/)\.npmrc$/,
  localSettings: ".npmrc",
};
const PNPM_LOCK: LockfileRecipe = {
  command: () => ["pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"],
  pins: pnpmPins,
  settings: /(?:^|\/)(\.npmrc|\.pnpmfile\.[cm]js|pnpm-workspace\.yaml)$/,
  localSettings: ".npmrc",
};

export const node: Language = {
  manifests:
    /(?:^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|bun\.lockb?|bunfig\.toml|\.(npmrc|pnpmfile\.[cm]js|nvmrc|node-version)|patches\/.+\.(patch|diff))$/,
  lockfiles: /(?:^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?)$/,
  relock: { "package-lock.json": NPM_LOCK, "npm-shrinkwrap.json": NPM_LOCK, "pnpm-lock.yaml": PNPM_LOCK },
  essence: (name, text) => (name === "package.json" ? bestEffort(() => essenceOfPackage(text)) : undefined),
  plainInstall: /^(npm|pnpm|bun)( (install|i|ci|fetch))?( -\S+)*$/,
  generates: (essences, hasFileEndingIn) =>
    hasFileEndingIn(".prisma") || essences.some((essence) => /\["(pre|post)?(install|prepare)",/.test(essence)),
  // A test's fixture may also be called node_modules. If it were copied before it has landed, a check could pass on
  // files that the commit lacks.
  isInstalled: (root, file) =>
    file === MODULES || (file.endsWith(`/${MODULES}`) && INSTALLERS_MARKS.some((mark) => has(root, file, mark))),
  installedIfIgnored: /(?:^|\/)node_modules$/,
  packageFolder: MODULES,
  unmet: { "package.json": unmetInPackage, "package-lock.json": unmetInNpmLock, "pnpm-lock.yaml": unmetInPnpmLock },
  packages: { namesIn: namesInPackage, installed: installedModules },
  suggest,
};

/** The scripts of the package.json at `root`, or `undefined` if it cannot be read. */
export function packageScripts(root: string): Record<string, string> | undefined {
  const schema = z.object({ scripts: z.record(z.string(), z.string()).default({}) });
  return schema.safeParse(parseJson(textOf(root, "package.json"))).data?.scripts;
}

async function suggest(root: string): Promise<Suggestion | undefined> {
  if (!has(root, "package.json")) return undefined;
  const scripts = packageScripts(root);
  if (!scripts)
    throw new MfcError("INVALID_CONFIG", "package.json cannot be read.", { hint: "Fix it, then run init again." });
  const { detect } = await import("package-manager-detector/detect");
  const program = (await detect({ cwd: root, stopDir: root }))?.name ?? "npm";
  const checks = SCRIPTS.flatMap(([name, candidates]) => {
    const script = candidates.find((candidate) => scripts[candidate] && !/no test specified/.test(scripts[candidate]));
    return script === undefined ? [] : { name, run: `${program} run ${script}` };
  });
  return { checks, setup: `${program} install` };
}

function essenceOfPackage(text: string): string {
  const fields = JSON.parse(text) as { scripts?: object };
  const chosen = (from: object, keys: RegExp): unknown[] => Object.entries(from).filter(([key]) => keys.test(key));
  return JSON.stringify([chosen(fields, INSTALL_KEYS), chosen(fields.scripts ?? {}, INSTALL_SCRIPTS)]);
}

function unmetInPackage(root: string, folder: string, text: string): Unmet[] {
  // Examples and fixtures have manifests too, but nobody installs their packages.
  if (has(root, ".pnp.cjs") || (folder !== "" && !has(root, folder, "node_modules"))) return [];
  const { dependencies, devDependencies, optionalDependencies } = parseJson<Package>(text) ?? {};
  const folders = moduleFolders(root, folder);
  const locked = yarnVersions(textOf(root, "yarn.lock"));
  // A package that these settings name may be installed at any version.
  const top = membersOf(parseJson(textOf(root, "package.json")));
  const settings =
    JSON.stringify([top["overrides"], top["resolutions"], top["pnpm"]]) + textOf(root, "pnpm-workspace.yaml");
  const overridden = new Set(settings.match(/(?:@[\w.-]+\/)?[\w.-]+/g));
  return Object.entries({ ...dependencies, ...devDependencies }).flatMap(([name, range]) => {
    const place = folders.map((one) => path.join(one, name)).find((one) => has(one));
    if (place === undefined) return optionalDependencies?.[name] === undefined ? { wanted: name, isMissing: true } : [];
    // Someone may have edited the range by hand, so that no lockfile has it yet.
    const version = locked.get(`${name}@${range}`) ?? locked.get(`${name}@npm:${range}`);
    const wanted = version ?? (overridden.has(name) ? "*" : range);
    return isAtVersion(place, wanted) ? [] : { wanted: `${name} ${wanted}`, isMissing: false };
  });
}

function unmetInNpmLock(root: string, folder: string, text: string): Unmet[] {
  const isOutranked = has(root, folder, "yarn.lock") || has(root, folder, "pnpm-lock.yaml");
  if (isOutranked || !has(root, folder, "node_modules")) return [];
  const packages = parseJson<{ packages?: Record<string, Package | null> }>(text)?.packages ?? {};
  return Object.entries(packages).flatMap(([file, locked]) => {
    const { version, optional, peer } = locked ?? {};
    if (!file.includes("node_modules/") || version === undefined) return [];
    const place = path.join(root, folder, file);
    const isMet = has(place) ? isAtVersion(place, version) : optional || peer;
    return isMet ? [] : { wanted: `${file.split("node_modules/").at(-1)} ${version}`, isMissing: !has(place) };
  });
}

/** pnpm keeps a copy of the lockfile that it last installed from. */
function unmetInPnpmLock(root: string, folder: string, text: string): Unmet[] {
  const last = readIfReadable(path.join(root, folder, "node_modules/.pnpm/lock.yaml"));
  if (last === undefined) return [];
  // Each package's entry begins with its checksum. An entry with `cpu` or `os` is skipped, as it may be for another
  // system.
  const entries = /^ {2}'?(\S+?)'?:\r?\n {4}resolution:.*\r?\n(?! {4}(?:engines:.*\r?\n {4})?(?:cpu|os):)/gm;
  const packagesIn = (lockfile: string): string[] => [...lockfile.matchAll(entries)].map(([, name = ""]) => name);
  const nameOf = (entry: string): string => entry.replace(/(?<=.)@.*/, "");
  const installed = new Set(packagesIn(last).flatMap((entry) => [entry, nameOf(entry)]));
  // The lockfile of newer versions starts with a document for pnpm's own packages.
  return packagesIn(text.split(/^---$/m).at(-1) ?? "")
    .filter((entry) => !installed.has(entry))
    .map((wanted) => ({ wanted, isMissing: !installed.has(nameOf(wanted)) }));
}

/** Anything that is not a version or a range, such as a URL or a tag, counts as met. */
function isAtVersion(place: string, range: string): boolean {
  const found = parseJson<Package>(textOf(place, "package.json"))?.version;
  const options = { loose: true, includePrerelease: true };
  return typeof found !== "string" || validRange(range, options) === null || satisfies(found, range, options);
}

function npmPins(text: string): Pin[] {
  const lock = parseJson<Package & { lockfileVersion?: number; packages?: Record<string, Package> }>(text);
  // The first format has a tree of packages, where later ones have a list of their folders.
  const nested = ({ dependencies = {} }: { dependencies?: object }): [string, Package][] =>
    Object.entries(dependencies as Record<string, Package>).flatMap((entry) => [entry, ...nested(entry[1])]);
  const pins = (lock?.packages ? Object.entries(lock.packages) : nested(lock ?? {})).flatMap(
    ([folder, { version, resolved }]): Pin[] =>
      folder === "" || version === undefined
        ? []
        : [[folder.replace(/.*node_modules\//, ""), version + (/#\w+$/.exec(resolved ?? "")?.[0] ?? "")]],
  );
  return [[FORMAT, String(lock?.lockfileVersion)], ...pins];
}

function pnpmPins(text: string): Pin[] {
  const entries = [...text.matchAll(/^ {2}'?\/?(@?[^@\s]+)[@/]([^\s(']+).*:\n {4}resolution:/gm)];
  const format = /^lockfileVersion: '?([\d.]+)/m.exec(text)?.[1] ?? "";
  return [[FORMAT, format], ...entries.map(([, name = "", version = ""]): Pin => [name, version])];
}
