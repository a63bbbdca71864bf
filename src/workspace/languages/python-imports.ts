// mfc cannot copy conda's or the system's Python, and cannot tell from a check's command which Python it will run. So
// after a check, it compares the packages that were really imported with the manifests.
import path from "node:path";
import { isWithin, splitPath } from "../../base/paths.js";
import type { PackageChange, SuppliedFolder, Unmet, WrongPackage } from "./language.js";
import { has, pathsIn, textOf } from "./project-files.js";
import { distributionsAmong, isOfLocalFolder, nameOfRecord } from "./python-installed.js";
import {
  CONDA_FILE,
  condaRequirements,
  projectOf,
  nameIn,
  UNMET,
  unmetInChoice,
  versionsAmong,
  type Versions,
} from "./python-packages.js";
import { pythonRuns, type PythonRun } from "./python-start-up.js";
import { unneeded } from "./unneeded.js";

/**
 * Any other manifest may describe an environment that the user does not have. So a requirement there counts only if the
 * environment met it before the change.
 */
const ALWAYS_COMPARED = ["requirements.txt", "pyproject.toml"];
/** pipx and uv leave these in a tool's own environment. A tool such as nox runs a file of the project in there. */
const MARKS_OF_TOOLS = ["pipx_metadata.json", "uv-receipt.toml"];

export function wrongImport(
  { root, own, manifests }: Pick<SuppliedFolder, "root" | "own" | "manifests">,
  { before, dropped }: PackageChange,
): WrongPackage | undefined {
  const compared = manifests.filter((file) => ALWAYS_COMPARED.includes(file) || before.has(file));
  for (const run of pythonRuns(own)) {
    if (MARKS_OF_TOOLS.some((mark) => has(run.prefix, mark))) continue;
    const entries = Object.keys(run.imported).flatMap((site) => pathsIn(site));
    const used = (among: string[]): string[] => among.filter((entry) => isImported(entry, run));
    const installed = versionsAmong(entries);
    const from = `from ${isWithin(run.prefix, path.dirname(root)) ? "its copy of your environment" : run.prefix}`;

    for (const file of compared) {
      if (!run.folders.some((folder) => isWithin(folder, projectOf(splitPath(file)[0])))) continue;
      const unmet = (text = ""): string[] => unmetIn(root, file, text, installed).map(({ wanted }) => wanted);
      const excused = ALWAYS_COMPARED.includes(file) ? [] : unmet(before.get(file)).map(nameIn);
      for (const wanted of unmet(textOf(root, file)).filter((one) => !excused.includes(nameIn(one)))) {
        const name = nameIn(wanted);
        const version = versionsAmong(used(entries.filter((entry) => nameOfRecord(entry) === name))).get(name);
        if (version)
          return {
            why: `${file} asks for ${wanted}, but a check imported ${name} ${version} ${from}`,
            fix: "Install that version in your environment",
          };
      }
    }
    if (!dropped.some((name) => installed.has(name))) continue;
    const texts = manifests.map((file) => textOf(root, file));
    const [gone] = unneeded(distributionsAmong(used(entries), run.prefix, texts), dropped);
    if (gone)
      return {
        why: `no manifest asks for ${gone.name} any more, but a check imported it ${from}`,
        fix: "If the code needs it, list it again. Otherwise uninstall it",
      };
  }
  return undefined;
}

/** Whether `entry` is the record of a package that the run has imported. Debian's packages have no RECORD. */
function isImported(entry: string, { imported }: PythonRun): boolean {
  if (!/\.(dist|egg)-info$/.test(entry) || isOfLocalFolder(entry)) return false;
  const files = textOf(entry, "RECORD") || textOf(entry, "top_level.txt") || path.basename(entry).toLowerCase();
  const modules = new Set(files.match(/^\w+/gm));
  return imported[path.dirname(entry)]?.some((name) => modules.has(name)) ?? false;
}

/** setup.py and setup.cfg cannot be read exactly, so what looks like a requirement there counts as an optional one. */
function unmetIn(root: string, manifest: string, text: string, installed: Versions): Unmet[] {
  const [folder, name] = splitPath(manifest);
  if (CONDA_FILE.test(name)) return unmetInChoice(condaRequirements(text).join("\n"), [], installed);
  if (name.startsWith("setup.")) return unmetInChoice(text.replace(/["']|^[ \t]+/gm, "\n"), [], installed);
  return (UNMET[name] ?? UNMET[path.extname(name)])?.(root, folder, text, installed) ?? [];
}
