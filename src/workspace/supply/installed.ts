// Whether what is installed in a checkout is what a commit's manifests ask for.

import fs from "node:fs";
import path from "node:path";
import { ancestorsOf, joinPath, splitPath } from "../../base/paths.js";
import { withoutBom } from "../../base/text.js";
import { listIfReadable, lstatIfReadable } from "../../system/copy-tree.js";
import { partsOf } from "../../system/mirror.js";
import { bestEffort } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import { isVirtualEnvironment } from "./dependencies.js";
import { essenceOf, needsNoInstall } from "./manifests.js";

interface Package {
  version?: string;
  optional?: boolean;
  peer?: boolean;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

/** Gives the packages that a manifest in `folder` of the checkout at `root` asks for, and which are not installed so. */
type FindUnmet = (root: string, folder: string, text: string) => string[];

const UNMET_BY_MANIFEST = new Map<string, FindUnmet>([
  ["package.json", unmetInPackage],
  ["package-lock.json", unmetInNpmLock],
  ["pnpm-lock.yaml", unmetInPnpmLock],
  ["requirements.txt", unmetInRequirements],
  ["uv.lock", unmetInPythonLock],
  ["poetry.lock", unmetInPythonLock],
]);

/**
 * Why the dependencies at `lender` do not suit the `manifests` of the files at `root`, if there is a sign of that.
 * The packages themselves are looked at too, since nobody may have installed in the checkout since it was updated.
 */
export function whyUnsuited(lender: string, root: string, manifests: string[]): string | undefined {
  const textIn = (top: string, file: string): string => withoutBom(readIfReadable(path.join(top, file)) ?? "");
  for (const file of manifests.filter((one) => !needsNoInstall(one))) {
    const [folder, name] = splitPath(file);
    const text = textIn(root, file);
    if (essenceOf(file, text) !== essenceOf(file, textIn(lender, file))) return `${file} is not the same in ${lender}`;
    const [unmet] = UNMET_BY_MANIFEST.get(name)?.(lender, folder, text) ?? [];
    if (unmet !== undefined) return `${lender} lacks ${unmet}, which ${file} asks for`;
  }
  return undefined;
}

/** Whether one of the `manifests` in the checkout at `root` was written after all of its `dependencies`. */
export function isInstalledBefore(root: string, dependencies: string[], manifests: string[]): boolean {
  const latest = (files: string[]): number =>
    files.reduce((time, file) => Math.max(time, lstatIfReadable(path.join(root, file))?.mtimeMs ?? 0), 0);
  return latest(manifests.filter((file) => !needsNoInstall(file))) > latest(partsOf(root, dependencies));
}

function unmetInPackage(root: string, folder: string, text: string): string[] {
  // An example or a fixture has a manifest too, and nobody installs there.
  if (has(root, ".pnp.cjs") || (folder !== "" && !has(root, folder, "node_modules"))) return [];
  const { dependencies, devDependencies, optionalDependencies } = parseJson<Package>(text) ?? {};
  const folders = ["", ...ancestorsOf(joinPath(folder, "package.json"))].toReversed();
  const locked = yarnVersions(readIfReadable(path.join(root, "yarn.lock")) ?? "");
  return Object.entries({ ...dependencies, ...devDependencies }).flatMap(([name, range]) => {
    const place = folders.map((one) => path.join(root, one, "node_modules", name)).find((one) => has(one));
    if (place === undefined) return optionalDependencies?.[name] === undefined ? name : [];
    const version = locked.get(`${name}@${range}`) ?? locked.get(`${name}@npm:${range}`);
    return version === undefined || isAtVersion(place, version) ? [] : `${name} ${version}`;
  });
}

/** The version for each `name@range`. Yarn gives the project's own packages 0.0.0-use.local, which is none. */
function yarnVersions(lockfile: string): Map<string, string> {
  const entries = [...lockfile.matchAll(/^(\S.*):\r?\n {2}version:? "?(?!0\.0\.0-use)([^"\s]+)/gm)];
  return new Map(
    entries.flatMap(([, keys = "", version = ""]) =>
      keys.split(", ").map((key) => [key.replaceAll('"', ""), version] as const),
    ),
  );
}

function unmetInNpmLock(root: string, folder: string, text: string): string[] {
  const isOutranked = has(root, folder, "yarn.lock") || has(root, folder, "pnpm-lock.yaml");
  if (isOutranked || !has(root, folder, "node_modules")) return [];
  const packages = parseJson<{ packages?: Record<string, Package | null> }>(text)?.packages ?? {};
  return Object.entries(packages).flatMap(([file, locked]) => {
    const { version, optional, peer } = locked ?? {};
    if (!file.includes("node_modules/") || version === undefined) return [];
    const place = path.join(root, folder, file);
    const isMet = has(place) ? isAtVersion(place, version) : optional || peer;
    return isMet ? [] : `${file.split("node_modules/").at(-1)} ${version}`;
  });
}

/** pnpm keeps the lockfile that it last installed from. */
function unmetInPnpmLock(root: string, folder: string, text: string): string[] {
  const last = readIfReadable(path.join(root, folder, "node_modules/.pnpm/lock.yaml"));
  if (last === undefined) return [];
  // Each package's entry begins with its checksum. One for another system is not installed.
  const entries = /^ {2}'?(\S+?)'?:\r?\n {4}resolution:.*\r?\n(?! {4}(?:engines:.*\r?\n {4})?(?:cpu|os):)/gm;
  const packagesIn = (lockfile: string): string[] => [...lockfile.matchAll(entries)].map(([, name = ""]) => name);
  const installed = new Set(packagesIn(last));
  // The lockfile of newer versions starts with a document for pnpm's own packages.
  return packagesIn(text.split(/^---$/m).at(-1) ?? "").filter((name) => !installed.has(name));
}

function unmetInRequirements(root: string, folder: string, text: string): string[] {
  const installed = pythonPackages(path.join(root, folder));
  // A line with a `;` holds only for some systems.
  const lines = [
    ...text.matchAll(
      /^([a-z\d][\w.-]*)(?:\[.*\])?(?: *== *([\w.]+)(?![\w.*]))?(?: *[<>=!~][^;\n]*|[ \t\\\r]*(?:#.*)?)$/gim,
    ),
  ];
  return lines.flatMap(([, name = "", version]) => {
    const found = installed?.get(pythonName(name));
    const isMet = !installed || (found !== undefined && (version === undefined || release(found) === release(version)));
    return isMet ? [] : [name, version].join(" ").trim();
  });
}

/** Such a lockfile also lists packages for other systems and extras, so only another version is a sign. */
function unmetInPythonLock(root: string, folder: string, text: string): string[] {
  const installed = pythonPackages(path.join(root, folder));
  const entries = /^\[\[package\]\]\s+name = "(.+)"\s+version = "(.+)"/gm;
  const locked = [...text.matchAll(entries)].map(([, name = "", version = ""]) => [pythonName(name), version] as const);
  return locked.flatMap(([name, version]) => {
    const found = installed?.get(name);
    const isMet = found === undefined || locked.some((one) => one[0] === name && release(one[1]) === release(found));
    return isMet ? [] : `${name} ${version}`;
  });
}

/** The versions in the virtual environments in `folder`, by name; `undefined` if there is no such environment. */
function pythonPackages(folder: string): Map<string, string> | undefined {
  const inside = (parent: string): string[] => listIfReadable(parent).map((name) => path.join(parent, name));
  const environments = inside(folder).filter(isVirtualEnvironment);
  const names = environments
    .flatMap((one) => inside(`${one}/lib`))
    .flatMap((one) => listIfReadable(`${one}/site-packages`));
  const found = names
    .map((one) => /^(.+?)-([^-]+?)(?:-py.*)?\.(?:dist|egg)-info$/.exec(one))
    .filter((one) => one !== null);
  return environments.length > 0
    ? new Map(found.map(([, name = "", version = ""]) => [pythonName(name), version]))
    : undefined;
}

function pythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** To Python, 1.0 and 1.0.0+cpu are the same release. */
function release(version: string): string {
  return version.replace(/(\.0)*(\+.*)?$/, "");
}

function isAtVersion(place: string, version: string): boolean {
  const found = parseJson<Package>(readIfReadable(path.join(place, "package.json")) ?? "")?.version;
  return typeof found !== "string" || found.replace(/^v/, "") === version;
}

function has(...steps: string[]): boolean {
  return fs.existsSync(path.join(...steps));
}

function parseJson<T>(text: string): T | undefined {
  return bestEffort(() => JSON.parse(withoutBom(text)) as T);
}
