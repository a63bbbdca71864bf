// Reads the requirements in each kind of Python manifest.
import { membersOf } from "../../base/json-object.js";
import { tomlValue } from "./project-files.js";
import { meets } from "./python-versions.js";

export const CONDA_FILE = /(?:^|\/)environment[\w.-]*\.ya?ml$/;
/** With one of these keys, Poetry installs a dependency only on some systems, or only as an extra. */
const POETRY_CONDITIONS = ["optional", "markers", "python", "platform"];

export interface Requirement {
  name: string;
  /** As it is shown, such as `Django>=5,<6`. */
  wanted: string;
  /** It has a marker, so it holds only for some systems. */
  isConditional: boolean;
  accepts: (version: string) => boolean;
}

/** The requirements in text that has one on each line. Comments, options and URLs are skipped. */
export function requirementsIn(text: string): Requirement[] {
  const lines = text.matchAll(/^([a-z\d][\w.-]*)(?:\[.*\])? *([<>=!~^][^;#\n]*)?(;.*)?[ \t\\\r]*(?:#.*)?$/gim);
  return [...lines].map(([, written = "", rule = "", marker]) => {
    const clauses = [...rule.matchAll(/([<>=!~^]+) *(\d[\w.*+!-]*)/g)];
    return {
      name: pythonName(written),
      wanted: written + clauses.map(([clause]) => clause).join(),
      isConditional: marker !== undefined,
      accepts: (found) => clauses.every(([, sign = "", version = ""]) => meets(found, sign, version)),
    };
  });
}

/** What a plain install of a pyproject.toml brings. pip installs no dependency group, but uv and Poetry do. */
export function requiredByProject(text: string, { withDevGroup = false } = {}): Requirement[] {
  const groups = Object.values(poetryGroups(text)).filter((group) => !membersOf(group)["optional"]);
  return listed([
    tomlValue(text, "project", "dependencies"),
    withDevGroup && tomlValue(text, "dependency-groups", "dev"),
    ...[tomlValue(text, "tool", "poetry"), ...groups].map(poetryRequirements),
  ]);
}

/** The packages that uv installs at another version than is asked for. */
export function overriddenIn(project: string): string[] {
  return listed([tomlValue(project, "tool", "uv", "override-dependencies")]).map(({ name }) => name);
}

/** The packages in uv.lock or poetry.lock. One may be there at several versions, each for other systems. */
export function lockedIn(text: string): [name: string, version: string][] {
  const entries = text.matchAll(/^\[\[package\]\]\s+name = "(.+)"\s+version = "(.+)"/gm);
  return [...entries].map(([, name = "", version = ""]) => [pythonName(name), version]);
}

/**
 * Every list of requirements in the manifest of this name, such as each extra, under a key that an edit does not change.
 * setup.py and setup.cfg cannot be read exactly, so whatever looks like a requirement there is in one list.
 */
export function listsIn(name: string, text: string): Map<string, Requirement[]> {
  const only = (lines: string): Map<string, Requirement[]> => new Map([["", requirementsIn(lines)]]);
  if (CONDA_FILE.test(name)) return only(condaLines(text));
  if (name.startsWith("setup.")) return only(text.replace(/["']|^[ \t]+/gm, "\n"));
  if (name.endsWith(".lock"))
    return only(
      lockedIn(text)
        .map((entry) => entry.join("=="))
        .join("\n"),
    );
  if (name !== "pyproject.toml") return only(/\.(txt|in)$/.test(name) ? text : "");
  const optional = [
    ...Object.entries(membersOf(tomlValue(text, "project", "optional-dependencies"))),
    ...Object.entries(membersOf(tomlValue(text, "dependency-groups"))),
    ...Object.entries(poetryGroups(text)).map(([key, group]) => [key, poetryRequirements(group)] as const),
  ];
  const lists = new Map([["", requiredByProject(text)]]);
  for (const [key, list] of optional) lists.set(key, [...(lists.get(key) ?? []), ...listed([list])]);
  return lists;
}

/** The requirements in TOML's `lists`, any of which may be absent. */
function listed(lists: unknown[]): Requirement[] {
  const lines = lists.flat().filter((one) => typeof one === "string");
  return requirementsIn(lines.join("\n").replace(/[()]/g, ""));
}

function poetryGroups(text: string): Record<string, unknown> {
  return membersOf(tomlValue(text, "tool", "poetry", "group"));
}

function poetryRequirements(table: unknown): string[] {
  return Object.entries(membersOf(membersOf(table)["dependencies"]))
    .filter(([name, rule]) => name !== "python" && !Array.isArray(rule))
    .filter(([, rule]) => !POETRY_CONDITIONS.some((key) => membersOf(rule)[key]))
    .map(([name, rule]) => {
      const version = membersOf(rule)["version"] ?? rule;
      // A bare version is exact. Alternatives, and a rule that is not a version, are not compared.
      const isCompared = typeof version === "string" && /^[\d<>=!~^][^|]*$/.test(version);
      return isCompared ? name + version.replace(/^(?=\d)/, "==") : name;
    });
}

/** The packages of conda's environment.yml, as pip would write them. To conda, `=1.2` means any 1.2.x. */
function condaLines(text: string): string {
  const section = /^dependencies:.*([^]*?)(?=^\w|$(?![^]))/m.exec(text)?.[1] ?? "";
  const entries = section.matchAll(/^ *- +["']?(?:[\w/-]+::)?(\w[\w.[\],-]*) *([^#"'\r\n]*)/gm);
  const lines = [...entries].map(
    ([, name = "", rule = ""]) => name + rule.replace(/.*\|.*/, "").replace(/^=?(\d+(?:\.\d+)*).*/, "==$1.*"),
  );
  return lines.join("\n");
}

/** The package that a requirement such as `httpx[http2]>=1` names. It is empty for a comment or an option. */
export function nameIn(requirement: string): string {
  return pythonName(/^\w[\w.-]*/.exec(requirement.trim())?.[0] ?? "");
}

export function pythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
