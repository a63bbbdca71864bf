// Compares what a Python project asks for with what its virtual environments hold.
import path from "node:path";
import { membersOf } from "../../base/json-object.js";
import type { Unmet } from "./language.js";
import { has, pathsIn, tomlValue } from "./project-files.js";

/** With one of these keys, Poetry installs a dependency only on some systems, or only as an extra. */
const POETRY_CONDITIONS = ["optional", "markers", "python", "platform"];

export function isVirtualEnvironment(folder: string): boolean {
  return has(folder, "pyvenv.cfg");
}

export function packagesIn(environment: string): string[] {
  return pathsIn(`${environment}/lib`).flatMap((version) => pathsIn(`${version}/site-packages`));
}

export function unmetInRequirements(root: string, folder: string, text: string): Unmet[] {
  const installed = pythonPackages(path.join(root, folder));
  // A line with a `;` holds only for some systems.
  const lines = [
    ...text.matchAll(
      /^([a-z\d][\w.-]*)(?:\[.*\])?(?: *== *([\w.]+)(?![\w.*]))?(?: *[<>=!~][^;\n]*|[ \t\\\r]*(?:#.*)?)$/gim,
    ),
  ];
  return lines.flatMap(([line, name = "", exact]) => {
    if (!installed) return [];
    const found = installed.get(pythonName(name));
    const least = /^[^#]*?[>~]= *(\d+(?:\.\d+)*)/.exec(line)?.[1];
    const isMet =
      found !== undefined &&
      (exact === undefined || release(found) === release(exact)) &&
      (least === undefined || release(found).localeCompare(release(least), "en", { numeric: true }) >= 0);
    return isMet ? [] : { wanted: [name, exact ?? least].join(" ").trim(), isMissing: found === undefined };
  });
}

/** Extras and optional groups are left out, since a plain install does not bring them. */
export function unmetInProject(root: string, folder: string, text: string): Unmet[] {
  const listAt = (...keys: string[]): unknown[] => [tomlValue(text, ...keys) ?? []].flat();
  const poetry = membersOf(tomlValue(text, "tool", "poetry"));
  const groups = Object.values(membersOf(poetry["group"])).map(membersOf);
  const ofPoetry = [poetry, ...groups.filter((group) => !group["optional"])]
    .flatMap((table) => Object.entries(membersOf(table["dependencies"])))
    .filter(([name, rule]) => name !== "python" && !Array.isArray(rule))
    .filter(([, rule]) => !POETRY_CONDITIONS.some((key) => membersOf(rule)[key]))
    .map(([name, rule]) => {
      const version = membersOf(rule)["version"] ?? rule;
      const least = /^[\^~>=]* *(\d+(?:\.\d+)*)/.exec(typeof version === "string" ? version : "")?.[1];
      return least === undefined ? name : `${name}>=${least}`;
    });
  // pip installs no dependency group unless it is asked to.
  const isLocked = has(root, folder, "uv.lock") || has(root, folder, "poetry.lock");
  const all = [
    ...listAt("project", "dependencies"),
    ...(isLocked ? listAt("dependency-groups", "dev") : []),
    ...ofPoetry,
  ];
  const lines = all.filter((one) => typeof one === "string").map((one) => one.replace(/[()]/g, ""));
  return unmetInRequirements(root, folder, lines.join("\n"));
}

/** These lockfiles also list the packages of other systems and of extras, so a missing package does not count. */
export function unmetInLock(root: string, folder: string, text: string): Unmet[] {
  const installed = pythonPackages(path.join(root, folder));
  const entries = /^\[\[package\]\]\s+name = "(.+)"\s+version = "(.+)"/gm;
  const locked = [...text.matchAll(entries)].map(([, name = "", version = ""]) => [pythonName(name), version] as const);
  return locked.flatMap(([name, version]) => {
    const found = installed?.get(name);
    const isMet = found === undefined || locked.some((one) => one[0] === name && release(one[1]) === release(found));
    return isMet ? [] : { wanted: `${name} ${version}`, isMissing: false };
  });
}

/** The version of each package in the virtual environments in `folder`, or `undefined` if it has no environment. */
function pythonPackages(folder: string): Map<string, string> | undefined {
  const environments = pathsIn(folder).filter(isVirtualEnvironment);
  const names = environments.flatMap(packagesIn).map((one) => path.basename(one));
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
