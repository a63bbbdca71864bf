// Compares what a Python project asks for with what its virtual environments hold.
import path from "node:path";
import type { Unmet } from "./language.js";
import { has, pathsIn, textOf } from "./project-files.js";
import {
  lockedIn,
  overriddenIn,
  pythonName,
  requiredByProject,
  requirementsIn,
  type Requirement,
} from "./python-requirements.js";
import { meets } from "./python-versions.js";

/** The version of each package that is installed. */
export type Versions = Map<string, string>;

export function isVirtualEnvironment(folder: string): boolean {
  return has(folder, "pyvenv.cfg");
}

export function packagesIn(environment: string): string[] {
  return pathsIn(`${environment}/lib`).flatMap((version) => pathsIn(`${version}/site-packages`));
}

/** The folder of the project that the manifests in `folder` belong to. */
export function projectOf(folder: string): string {
  return folder.replace(/(^|\/)requirements$/, "");
}

export function unmetInRequirements(root: string, folder: string, text: string): Unmet[] {
  return unmetAmong(requirementsIn(text), versionsIn(root, folder));
}

/**
 * For files such as requirements-dev.txt and requirements/base.txt. A user need not install them all, and they may be
 * alternatives. So a package counts only if it is installed at a version that none of these files accepts.
 */
export function unmetInOtherRequirements(root: string, folder: string, text: string): Unmet[] {
  const installed = versionsIn(root, projectOf(folder));
  if (!installed) return [];
  const files = pathsIn(path.join(root, folder)).filter((file) =>
    /requirements.*\.txt$/.test(path.relative(root, file)),
  );
  const accepted = acceptedBy(
    files.flatMap((file) => requirementsIn(textOf(file))),
    installed,
  );
  return unmetAmong(
    requirementsIn(text).filter(({ name }) => installed.has(name) && !accepted.has(name)),
    installed,
  );
}

/** Extras and optional groups are left out, since a plain install does not bring them. */
export function unmetInProject(root: string, folder: string, text: string): Unmet[] {
  const installed = versionsIn(root, folder);
  const withDevGroup = has(root, folder, "uv.lock") || has(root, folder, "poetry.lock");
  const overridden = overriddenIn(text).filter((name) => installed?.has(name));
  return unmetAmong(
    requiredByProject(text, { withDevGroup }).filter(({ name }) => !overridden.includes(name)),
    installed,
  );
}

/** These lockfiles also list the packages of other systems and of extras, so a missing package does not count. */
export function unmetInLock(root: string, folder: string, text: string): Unmet[] {
  const installed = versionsIn(root, folder);
  const locked = lockedIn(text);
  return locked.flatMap(([name, version]) => {
    const found = installed?.get(name);
    const isLocked = found === undefined || locked.some((one) => one[0] === name && meets(found, "==", one[1]));
    return isLocked ? [] : { wanted: `${name} ${version}`, isMissing: false };
  });
}

/** The `installed` packages whose version at least one of the `requirements` accepts. */
export function acceptedBy(requirements: Requirement[], installed: Versions): Set<string> {
  return new Set(requirements.flatMap((one) => (isMet(one, installed) ? one.name : [])));
}

function isMet({ name, accepts }: Requirement, installed: Versions): boolean {
  const found = installed.get(name);
  return found !== undefined && accepts(found);
}

function unmetAmong(requirements: Requirement[], installed: Versions | undefined): Unmet[] {
  if (!installed) return [];
  return requirements
    .filter((one) => !one.isConditional && !isMet(one, installed))
    .map(({ name, wanted }) => ({ wanted, isMissing: !installed.has(name) }));
}

/** What the virtual environments in `folder` hold, or `undefined` if it has none. */
function versionsIn(root: string, folder: string): Versions | undefined {
  const environments = pathsIn(path.join(root, folder)).filter(isVirtualEnvironment);
  return environments.length > 0 ? versionsAmong(environments.flatMap(packagesIn)) : undefined;
}

/** The packages whose records are among the `entries` of a site-packages folder. */
export function versionsAmong(entries: string[]): Versions {
  const found = entries
    .map((one) => /^(.+?)-([^-]+?)(?:-py.*)?\.(?:dist|egg)-info$/.exec(path.basename(one)))
    .filter((one) => one !== null);
  return new Map(found.map(([, name = "", version = ""]) => [pythonName(name), version]));
}
