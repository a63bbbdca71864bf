// Compares what a Python project asks for with what its environments hold.
import path from "node:path";
import { membersOf } from "../../base/json-object.js";
import type { Unmet } from "./language.js";
import { has, pathsIn, textOf, tomlValue } from "./project-files.js";

/** With one of these keys, Poetry installs a dependency only on some systems, or only as an extra. */
const POETRY_CONDITIONS = ["optional", "markers", "python", "platform"];

export const CONDA_FILE = /^environment[\w.-]*\.ya?ml$/;

/** The version of each package that is installed. It is `undefined` if there is no environment to compare with. */
export type Versions = Map<string, string> | undefined;

export function isVirtualEnvironment(folder: string): boolean {
  return has(folder, "pyvenv.cfg");
}

export function packagesIn(environment: string): string[] {
  return pathsIn(`${environment}/lib`).flatMap((version) => pathsIn(`${version}/site-packages`));
}

function unmetInRequirements(
  root: string,
  folder: string,
  text: string,
  installed = versionsIn(root, folder),
): Unmet[] {
  return compare(text, installed).flatMap(({ unmet }) => unmet ?? []);
}

/** For files such as requirements-dev.txt and requirements/base.txt. A user need not install them all. */
function unmetInOtherRequirements(
  root: string,
  folder: string,
  text: string,
  installed = versionsIn(root, projectOf(folder)),
): Unmet[] {
  const files = pathsIn(path.join(root, folder)).filter((file) =>
    /requirements.*\.txt$/.test(path.relative(root, file)),
  );
  return unmetInChoice(
    text,
    files.map((file) => textOf(file)),
    installed,
  );
}

/** The folder of the project that the manifests in `folder` belong to. */
export function projectOf(folder: string): string {
  return folder.replace(/(^|\/)requirements$/, "");
}

/**
 * For optional requirements, to which the `others` may be alternatives. A package counts only if it is installed at a
 * version that none of them accepts.
 */
export function unmetInChoice(text: string, others: string[], installed: Versions): Unmet[] {
  const all = compare([text, ...others].join("\n"), installed);
  const accepted = new Set(all.flatMap(({ name, unmet }) => (unmet ? [] : name)));
  return compare(text, installed).flatMap(({ name, unmet }) =>
    !unmet || unmet.isMissing || accepted.has(name) ? [] : unmet,
  );
}

/** The packages of conda's environment.yml, as pip would write them. To conda, `=1.2` means any 1.2.x. */
export function condaRequirements(text: string): string[] {
  const entries = text.matchAll(/^\s*- +["']?(?:[\w/-]+::)?(\w[\w.[\],-]*) *([^#"'\r\n]*)/gm);
  return [...entries].map(
    ([, name = "", rule = ""]) => name + rule.replace(/^=?(\d+(?:\.\d+)*).*/, "==$1.*").replace(/.*\|.*/, ""),
  );
}

/** Each requirement in `text`, with `unmet` if the `installed` packages do not meet it. */
function compare(text: string, installed: Versions): { name: string; unmet?: Unmet }[] {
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

/** A plain install brings no extra and no optional group, so one counts only if all of its packages are there. */
function unmetInProject(root: string, folder: string, text: string, installed = versionsIn(root, folder)): Unmet[] {
  const listAt = (...keys: string[]): unknown[] => [tomlValue(text, ...keys) ?? []].flat();
  const poetry = membersOf(tomlValue(text, "tool", "poetry"));
  const groups = Object.values(membersOf(poetry["group"])).map(membersOf);
  const ofPoetry = [poetry, ...groups.filter((group) => !group["optional"])].flatMap(poetryRequirements);
  // pip installs no dependency group unless it is asked to.
  const isLocked = has(root, folder, "uv.lock") || has(root, folder, "poetry.lock");
  const all = [
    ...listAt("project", "dependencies"),
    ...(isLocked ? listAt("dependency-groups", "dev") : []),
    ...ofPoetry,
  ];
  const optional = [
    ...Object.values(membersOf(tomlValue(text, "project", "optional-dependencies"))),
    ...Object.values(membersOf(tomlValue(text, "dependency-groups"))),
    ...groups.filter((group) => group["optional"]).map(poetryRequirements),
  ].map(linesOf);
  const chosen = optional.filter((lines) => !compare(lines, installed).some(({ unmet }) => unmet?.isMissing));
  const overridden = new Set(listAt("tool", "uv", "override-dependencies").map(nameIn));
  return [
    ...unmetInRequirements(root, folder, linesOf(all), installed),
    ...unmetInChoice(chosen.join("\n"), [], installed),
  ].filter(({ wanted, isMissing }) => isMissing || !overridden.has(nameIn(wanted)));
}

function linesOf(list: unknown): string {
  const requirements = [list].flat().filter((one) => typeof one === "string");
  return requirements.join("\n").replace(/[()]/g, "");
}

function poetryRequirements(table: Record<string, unknown>): string[] {
  return Object.entries(membersOf(table["dependencies"]))
    .filter(([name, rule]) => name !== "python" && !Array.isArray(rule))
    .filter(([, rule]) => !POETRY_CONDITIONS.some((key) => membersOf(rule)[key]))
    .map(([name, rule]) => {
      const version = membersOf(rule)["version"] ?? rule;
      // A bare version is exact. Alternatives, and a rule that is not a version, are not compared.
      const isCompared = typeof version === "string" && /^[\d<>=!~^][^|]*$/.test(version);
      return isCompared ? name + version.replace(/^(?=\d)/, "==") : name;
    });
}

/** These lockfiles also list the packages of other systems and of extras, so a missing package does not count. */
function unmetInLock(root: string, folder: string, text: string, installed = versionsIn(root, folder)): Unmet[] {
  const entries = /^\[\[package\]\]\s+name = "(.+)"\s+version = "(.+)"/gm;
  const locked = [...text.matchAll(entries)].map(([, name = "", version = ""]) => [pythonName(name), version] as const);
  return locked.flatMap(([name, version]) => {
    const found = installed?.get(name);
    const isMet = found === undefined || locked.some((one) => one[0] === name && release(one[1]) === release(found));
    return isMet ? [] : { wanted: `${name} ${version}`, isMissing: false };
  });
}

/** What the virtual environments in `folder` hold. */
function versionsIn(root: string, folder: string): Versions {
  const environments = pathsIn(path.join(root, folder)).filter(isVirtualEnvironment);
  return environments.length > 0 ? versionsAmong(environments.flatMap(packagesIn)) : undefined;
}

/** The packages whose records are among the `entries` of a site-packages folder. */
export function versionsAmong(entries: string[]): Map<string, string> {
  const found = entries
    .map((one) => /^(.+?)-([^-]+?)(?:-py.*)?\.(?:dist|egg)-info$/.exec(path.basename(one)))
    .filter((one) => one !== null);
  return new Map(found.map(([, name = "", version = ""]) => [pythonName(name), version]));
}

/** How to compare each kind of manifest, by its name or else its extension. */
export const UNMET: Record<string, typeof unmetInRequirements> = {
  "pyproject.toml": unmetInProject,
  "requirements.txt": unmetInRequirements,
  ".txt": unmetInOtherRequirements,
  "uv.lock": unmetInLock,
  "poetry.lock": unmetInLock,
};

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
