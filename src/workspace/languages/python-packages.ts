// Compares what a Python project asks for with what its virtual environments hold.
import path from "node:path";
import { membersOf } from "../../base/json-object.js";
import type { Unmet } from "./language.js";
import { has, pathsIn, textOf, tomlValue } from "./project-files.js";

/** With one of these keys, Poetry installs a dependency only on some systems, or only as an extra. */
const POETRY_CONDITIONS = ["optional", "markers", "python", "platform"];

export function isVirtualEnvironment(folder: string): boolean {
  return has(folder, "pyvenv.cfg");
}

export function packagesIn(environment: string): string[] {
  return pathsIn(`${environment}/lib`).flatMap((version) => pathsIn(`${version}/site-packages`));
}

export function unmetInRequirements(root: string, folder: string, text: string): Unmet[] {
  return compare(text, pythonPackages(path.join(root, folder))).flatMap(({ unmet }) => unmet ?? []);
}

/**
 * For files such as requirements-dev.txt and requirements/base.txt. A user need not install them all, and they may be
 * alternatives. So a package counts only if it is installed at a version that none of these files accepts.
 */
export function unmetInOtherRequirements(root: string, folder: string, text: string): Unmet[] {
  const installed = pythonPackages(path.join(root, folder.replace(/(^|\/)requirements$/, "")));
  const files = pathsIn(path.join(root, folder)).filter((file) =>
    /requirements.*\.txt$/.test(path.relative(root, file)),
  );
  const all = files.flatMap((file) => compare(textOf(file), installed));
  const accepted = new Set(all.flatMap(({ name, unmet }) => (unmet ? [] : name)));
  return compare(text, installed).flatMap(({ name, unmet }) =>
    !unmet || unmet.isMissing || accepted.has(name) ? [] : unmet,
  );
}

/** Each requirement in `text`, with `unmet` if the `installed` packages do not meet it. */
function compare(text: string, installed: Map<string, string> | undefined): { name: string; unmet?: Unmet }[] {
  if (!installed) return [];
  // A line with a `;` holds only for some systems.
  const lines = [...text.matchAll(/^([a-z\d][\w.-]*)(?:\[.*\])? *([<>=!~^][^;#\n]*)?[ \t\\\r]*(?:#.*)?$/gim)];
  return lines.map(([, written = "", rule = ""]) => {
    const name = pythonName(written);
    const found = installed.get(name);
    const clauses = [...rule.matchAll(/([<>=!~^]+) *(\d[\w.*+]*)/g)];
    const isMet = found !== undefined && clauses.every(([, sign = "", version = ""]) => meets(found, sign, version));
    const wanted = written + clauses.map(([clause]) => clause).join();
    return isMet ? { name } : { name, unmet: { wanted, isMissing: found === undefined } };
  });
}

/**
 * Whether the version `found` meets one clause, such as `>=1.2`. `^` and `~` are Poetry's. Only `==` and `!=` look past
 * the release's numbers, and an unknown `sign` counts as met.
 */
function meets(found: string, sign: string, wanted: string): boolean {
  const numbersOf = (version: string): number[] => (/^\d+(\.\d+)*/.exec(version)?.[0] ?? "").split(".").map(Number);
  const [have, want] = [numbersOf(found), numbersOf(wanted)];
  const differences = (have.length > want.length ? have : want).map((_, at) => (have[at] ?? 0) - (want[at] ?? 0));
  const order = differences.find(Boolean) ?? 0;
  const sharesFirst = (count: number): boolean => !differences.slice(0, Math.min(count, want.length)).some(Boolean);
  const isEqual = wanted.endsWith("*") ? sharesFirst(want.length) : release(found) === release(wanted);
  const answers: Record<string, boolean> = {
    "==": isEqual,
    "!=": !isEqual,
    ">=": order >= 0,
    "<=": order <= 0,
    ">": order > 0,
    "<": order < 0,
    "~=": order >= 0 && sharesFirst(want.length - 1),
    "~": order >= 0 && sharesFirst(2),
    "^": order >= 0 && sharesFirst(want.findIndex(Boolean) + 1),
  };
  return answers[sign] ?? true;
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
      // A bare version is exact. Alternatives, and a rule that is not a version, are not compared.
      const isCompared = typeof version === "string" && /^[\d<>=!~^][^|]*$/.test(version);
      return isCompared ? name + version.replace(/^(?=\d)/, "==") : name;
    });
  // pip installs no dependency group unless it is asked to.
  const isLocked = has(root, folder, "uv.lock") || has(root, folder, "poetry.lock");
  const all = [
    ...listAt("project", "dependencies"),
    ...(isLocked ? listAt("dependency-groups", "dev") : []),
    ...ofPoetry,
  ];
  const lines = all.filter((one) => typeof one === "string").map((one) => one.replace(/[()]/g, ""));
  const overridden = new Set(listAt("tool", "uv", "override-dependencies").map(nameIn));
  return unmetInRequirements(root, folder, lines.join("\n")).filter(
    ({ wanted, isMissing }) => isMissing || !overridden.has(nameIn(wanted)),
  );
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

/** The package that a requirement such as `httpx[http2]>=1` names. It is empty for a comment or an option. */
export function nameIn(requirement: unknown): string {
  return pythonName(/^\w[\w.-]*/.exec(String(requirement).trim())?.[0] ?? "");
}

export function pythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** To Python, 1.0 and 1.0.0+cpu are the same release. */
function release(version: string): string {
  return version.replace(/(\.0)*(\+.*)?$/, "");
}
