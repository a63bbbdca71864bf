// mfc cannot copy conda's or the system's Python, and cannot tell from a check's command which Python it will run. So
// after a check, it compares the packages that were really imported with the manifests.
import path from "node:path";
import { unique } from "../../base/collections.js";
import { isWithin, splitPath } from "../../base/paths.js";
import type { PackageChange, SuppliedFolder, WrongPackage } from "./language.js";
import { has, pathsIn, textOf } from "./project-files.js";
import { distributionsAmong, isOfLocalFolder } from "./python-installed.js";
import { acceptedBy, projectOf, versionsAmong, type Versions } from "./python-packages.js";
import { listsIn, overriddenIn, type Requirement } from "./python-requirements.js";
import { pythonRuns, type PythonRun } from "./python-start-up.js";
import { unneeded } from "./unneeded.js";

/** These say what every environment of the project must have. The others may describe one that the user does not use. */
const MAIN_MANIFESTS = ["requirements.txt", "pyproject.toml"];
/** pipx and uv leave these in a tool's own environment. A tool such as nox runs a file of the project in there. */
const MARKS_OF_TOOLS = ["pipx_metadata.json", "uv-receipt.toml"];

export function wrongImport(
  { root, own, manifests }: Pick<SuppliedFolder, "root" | "own" | "manifests">,
  before: PackageChange["before"],
  dropped: string[],
): WrongPackage | undefined {
  for (const run of pythonRuns(own)) {
    if (MARKS_OF_TOOLS.some((mark) => has(run.prefix, mark))) continue;
    const ran = manifests.filter((file) => ranCodeIn(run, path.join(root, projectOf(splitPath(file)[0]))));
    const changed = ran.filter((file) => before.has(file));
    // An environment in the checkout was compared with the main manifests before the check.
    const main = isWithin(run.prefix, root) ? [] : ran.filter((file) => MAIN_MANIFESTS.includes(file));
    if (changed.length + main.length + dropped.length === 0) continue;

    const records = importedRecords(run);
    const imported = versionsAmong(records);
    const from = isWithin(run.prefix, path.dirname(root))
      ? "from a copy of your environment"
      : `with the Python in ${run.prefix}`;
    const inSubfolders = ran.filter((file) => projectOf(splitPath(file)[0]) !== "");
    const unmet = [
      ...changed.flatMap((file) => newlyUnmet(root, file, before.get(file) ?? "", imported)),
      ...main.flatMap((file) => unmetInMain(root, file, inSubfolders, imported)),
    ];
    const overridden = overriddenIn(textOf(root, "pyproject.toml"));
    const wrong = unmet.find(({ name }) => !overridden.includes(name));
    if (wrong)
      return {
        why: `${wrong.manifest} asks for ${wrong.wanted}, but a check imported ${wrong.name} ${imported.get(wrong.name)} ${from}`,
        fix: `Install ${wrong.wanted} in your environment.`,
      };
    if (!dropped.some((name) => imported.has(name))) continue;
    const texts = manifests.map((file) => textOf(root, file));
    const [gone] = unneeded(distributionsAmong(records, run.prefix, texts), dropped);
    if (gone)
      return {
        why: `no manifest asks for ${gone.name} any more, but a check imported it ${from}`,
        fix: "If the project needs it, list it again. Otherwise uninstall it from your environment.",
      };
  }
  return undefined;
}

type UnmetIn = Requirement & { manifest: string };

/** The requirements that the `imported` packages met in the manifest's `old` text, and no longer meet. */
function newlyUnmet(root: string, manifest: string, old: string, imported: Versions): UnmetIn[] {
  const oldLists = listsIn(splitPath(manifest)[1], old);
  return [...listsOf(root, manifest)].flatMap(([key, list]) => {
    const [then, now] = [acceptedBy(oldLists.get(key) ?? [], imported), acceptedBy(list, imported)];
    return list.filter(({ name }) => then.has(name) && !now.has(name)).map((one) => ({ ...one, manifest }));
  });
}

/** A subproject may have an environment of its own, so a version that one of the `nearer` manifests accepts is right. */
function unmetInMain(root: string, manifest: string, nearer: string[], imported: Versions): UnmetIn[] {
  const required = listsOf(root, manifest).get("") ?? [];
  const accepted = acceptedBy([...required, ...nearer.flatMap((file) => listsOf(root, file).get("") ?? [])], imported);
  return required
    .filter(({ name, isConditional }) => !isConditional && imported.has(name) && !accepted.has(name))
    .map((one) => ({ ...one, manifest }));
}

function listsOf(root: string, manifest: string): Map<string, Requirement[]> {
  return listsIn(splitPath(manifest)[1], textOf(root, manifest));
}

function ranCodeIn({ prefix, places }: PythonRun, folder: string): boolean {
  return places.some((place) => isWithin(place, folder) && !isWithin(place, prefix));
}

/** The records of the packages whose code the run has loaded. */
function importedRecords({ places }: PythonRun): string[] {
  const sites = unique(places.flatMap((place) => /^.*\/(?:site|dist)-packages(?=\/)/.exec(place)?.[0] ?? []));
  return sites.flatMap((site) => {
    const loaded = new Set(places.flatMap((place) => (isWithin(place, site) ? place.slice(site.length + 1) : [])));
    const topNames = new Set([...loaded].map((place) => place.replace(/[./].*/, "")));
    const isLoaded = (record: string): boolean => {
      // Several packages may share a top folder, as in `google`, so the list of files is the better guide.
      const files = textOf(record, "RECORD").match(/^[^,\r\n]+/gm);
      if (files) return files.some((file) => loaded.has(splitPath(file)[0] || file));
      // Debian's packages have no such list.
      const names = textOf(record, "top_level.txt") || path.basename(record).toLowerCase();
      return names.match(/^\w+/gm)?.some((name) => topNames.has(name)) ?? false;
    };
    return pathsIn(site).filter((one) => /\.(dist|egg)-info$/.test(one) && isLoaded(one) && !isOfLocalFolder(one));
  });
}
