// What a Python manifest names, and what a virtual environment holds.
import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { membersOf } from "../../base/json-object.js";
import { isWithin } from "../../base/paths.js";
import { bestEffort } from "../../system/plain-files.js";
import type { InstalledPackage, PackageSearch } from "./language.js";
import { textOf, tomlValue } from "./project-files.js";
import { isVirtualEnvironment, packagesIn } from "./python-packages.js";
import { CONDA_FILE, listsIn, nameIn, pythonName } from "./python-requirements.js";

/** The keys of pyproject.toml and of a Pipfile under which packages are listed. */
const LISTS = /dependenc|^(dev-)?packages$/;

/**
 * setup.py and setup.cfg cannot be read exactly, so each quoted or indented word that could begin a requirement counts.
 */
export function namesInManifest(name: string, text: string): string[] | undefined {
  if (CONDA_FILE.test(name))
    return listsIn(name, text)
      .get("")
      ?.map((one) => one.name);
  if (/\.(txt|in)$/.test(name))
    return text
      .split(/[\r\n]/)
      .map(nameIn)
      .filter(Boolean);
  if (name.startsWith("setup.")) return (text.match(/(?<=["']|^[ \t]+|= *)\w[\w.-]*/gm) ?? []).map(pythonName);
  const settings = tomlValue(text);
  return settings === undefined && /\.toml$|^Pipfile$/.test(name) ? undefined : namesUnder(settings, false);
}

/** A list of requirements gives their names, and so does a table in Poetry's form, whose keys are the names. */
function namesUnder(value: unknown, isList: boolean): string[] {
  if (Array.isArray(value)) return isList ? value.filter((one) => typeof one === "string").map(nameIn) : [];
  return Object.entries(membersOf(value)).flatMap(([key, inner]) => [
    ...(isList && !Array.isArray(inner) ? [pythonName(key)] : []),
    ...namesUnder(inner, isList || LISTS.test(key)),
  ]);
}

/** The packages in the environments that were copied. Only a .dist-info record says which files to remove. */
export function installedDistributions({ copies }: PackageSearch, manifests: string[]): InstalledPackage[] {
  return copies.filter(isVirtualEnvironment).flatMap((environment) =>
    distributionsAmong(
      packagesIn(environment).filter((one) => one.endsWith(".dist-info")),
      environment,
      manifests,
    ),
  );
}

/**
 * The packages whose records are among the `entries` of an environment. It leaves out those that every new environment
 * has, and the project's own, whose record may be out of date.
 */
export function distributionsAmong(entries: string[], environment: string, manifests: string[]): InstalledPackage[] {
  const records = entries.filter(
    (one) => /\/(?!pip-|setuptools-)[^/]+\.(dist|egg)-info$/.test(one) && !isOfLocalFolder(one),
  );
  const requirements = records.map(requirementsOf);
  // What a package needs for an extra counts only if something may ask for that extra, as in `httpx[http2]`.
  const brackets = [...manifests, ...requirements.flat()].join("\n").match(/(?<=\w ?\[|extras *= *\[)[^\]]*/g);
  const extras = new Set(brackets?.flatMap((list) => list.split(/[^\w.-]+/).map(pythonName)));
  const isNeeded = (line: string): boolean => {
    const extra = /\bextra *== *["'](.+?)["']/.exec(line)?.[1];
    return extra === undefined || extras.has(pythonName(extra));
  };
  return records.map((record, at) => ({
    name: nameOfRecord(record),
    needs: () => (requirements[at] ?? []).filter(isNeeded).map(nameIn),
    files: () => filesOf(record, records, environment),
  }));
}

/** In the requires.txt of an .egg-info record, everything from the first heading on is optional. */
function requirementsOf(record: string): string[] {
  if (record.endsWith(".egg-info"))
    return textOf(record, "requires.txt")
      .replace(/^\[[^]*/m, "")
      .split("\n");
  return textOf(record, "METADATA").match(/(?<=^Requires-Dist: ).*/gm) ?? [];
}

function nameOfRecord(record: string): string {
  return pythonName(path.basename(record).replace(/-.*/, ""));
}

/** The record of a package from conda names a folder too, which is where the package was built. */
export function isOfLocalFolder(record: string): boolean {
  return textOf(record, "direct_url.json").includes('"dir_info"') && !textOf(record, "INSTALLER").startsWith("conda");
}

/** Python can import even an empty folder, so a folder that no other package shares goes whole. */
function filesOf(record: string, all: string[], environment: string): string[] {
  const site = path.dirname(record);
  const listedBy = (one: string): string[] => textOf(one, "RECORD").match(/^[^,\r\n]+/gm) ?? [];
  const topOf = (file: string): string => file.replace(/\/.*/, "");
  const shared = new Set(["", ".", "..", ...all.flatMap((one) => (one === record ? [] : listedBy(one).map(topOf)))]);
  const files = listedBy(record).map((file) => path.resolve(site, shared.has(topOf(file)) ? file : topOf(file)));
  // A record or a link could lead anywhere, and only the copy is mfc's to change.
  const inside = path.join(fs.realpathSync(path.dirname(environment)), path.basename(environment));
  const isInside = (file: string): boolean =>
    isWithin(bestEffort(() => fs.realpathSync(path.dirname(file))) ?? "", inside);
  return unique([...files, record]).filter(isInside);
}
