// Whether what is installed in a checkout is what a commit's manifests ask for.

import fs from "node:fs";
import path from "node:path";
import { ancestorsOf, joinPath, splitPath } from "../../base/paths.js";
import { withoutBom } from "../../base/text.js";
import { lstatIfReadable } from "../../system/copy-tree.js";
import { partsOf } from "../../system/mirror.js";
import { bestEffort } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import { essenceOf, needsNoInstall } from "./manifests.js";

interface Package {
  version?: string;
  optional?: boolean;
  peer?: boolean;
  dependencies?: object;
  devDependencies?: object;
  optionalDependencies?: object;
}

/**
 * Why the dependencies at `lender` do not suit the `manifests` of the files at `root`, if there is a sign of that.
 * For Node the packages themselves are looked at, since a checkout may not have been installed in since it was updated.
 */
export function whyUnsuited(lender: string, root: string, manifests: string[]): string | undefined {
  const needed = manifests.filter((file) => !needsNoInstall(file));
  const essenceIn = (top: string, file: string): string => essenceOf(file, readIfReadable(path.join(top, file)) ?? "");
  const other = needed.find((file) => essenceIn(root, file) !== essenceIn(lender, file));
  if (other !== undefined) return `${other} is not the same in ${lender}`;
  if (fs.existsSync(path.join(lender, ".pnp.cjs"))) return undefined;
  return needed.flatMap((file) => lackingPackages(lender, file))[0];
}

/** Whether one of the `manifests` in the checkout at `root` was written after all of its `dependencies`. */
export function isInstalledBefore(root: string, dependencies: string[], manifests: string[]): boolean {
  const latest = (files: string[]): number =>
    files.reduce((time, file) => Math.max(time, lstatIfReadable(path.join(root, file))?.mtimeMs ?? 0), 0);
  return latest(manifests.filter((file) => !needsNoInstall(file))) > latest(partsOf(root, dependencies));
}

function lackingPackages(root: string, manifest: string): string[] {
  const [folder, name] = splitPath(manifest);
  const has = (...steps: string[]): boolean => fs.existsSync(path.join(root, ...steps));
  // An example or a fixture has a manifest too, and nobody installs there.
  if (folder !== "" && !has(folder, "node_modules")) return [];
  if (name === "package.json") {
    const { dependencies, devDependencies, optionalDependencies = {} } = readJson<Package>(root, manifest) ?? {};
    return Object.keys({ ...dependencies, ...devDependencies })
      .filter((one) => !(one in optionalDependencies))
      .filter((one) => !["", ...ancestorsOf(manifest)].some((above) => has(above, "node_modules", one)))
      .map((one) => `${one} is not installed in ${root}`);
  }
  if (name !== "package-lock.json" || has(folder, "yarn.lock") || has(folder, "pnpm-lock.yaml")) return [];
  const { packages = {} } = readJson<{ packages?: Record<string, Package | null> }>(root, manifest) ?? {};
  return Object.entries(packages ?? {}).flatMap(([place, locked]) => {
    const { version, optional, peer } = locked ?? {};
    if (!place.includes("node_modules/") || version === undefined) return [];
    const file = joinPath(folder, place);
    if (!has(file)) return optional || peer ? [] : `${file} is not installed in ${root}`;
    const found = readJson<Package>(root, `${file}/package.json`)?.version?.replace(/^v/, "") ?? version;
    return found === version ? [] : `${file} is at ${found} in ${root}, but ${manifest} has ${version}`;
  });
}

function readJson<T>(root: string, file: string): T | undefined {
  return bestEffort(() => JSON.parse(withoutBom(readIfReadable(path.join(root, file)) ?? "")) as T);
}
