// pip, uv and Poetry.
import fs from "node:fs";
import path from "node:path";
import { membersOf } from "../../base/json-object.js";
import { isWithin, joinPath, splitPath } from "../../base/paths.js";
import { listIfReadable } from "../../system/copy-tree.js";
import { sha256 } from "../../system/plain-files.js";
import { runProcess } from "../../system/process.js";
import type { Redirects } from "../../system/redirects.js";
import type { Language, Suggestion, SuppliedFolder } from "./language.js";
import { PACKAGE_TABLES } from "./lockfile.js";
import { has, textOf, tomlValue } from "./project-files.js";
import { wrongImport } from "./python-imports.js";
import { installedDistributions, namesInManifest } from "./python-installed.js";
import {
  isVirtualEnvironment,
  packagesIn,
  unmetInLock,
  unmetInOtherRequirements,
  unmetInProject,
  unmetInRequirements,
} from "./python-packages.js";
import { CONDA_FILE } from "./python-requirements.js";
import { startUpSettings } from "./python-start-up.js";

/** The tools under `[tool]` in pyproject.toml that install or build. The others, such as linters, need no set-up. */
const INSTALLING_TOOL = /^(uv|poetry|pdm|hatch|setuptools|flit|maturin|pixi|rye|scikit|meson)/;

export const python: Language = {
  manifests:
    /(?:^|\/)([^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements\/.+\.(txt|in)|(pyproject|uv|poetry)\.toml|setup\.(py|cfg)|(poetry|pdm|uv|Pipfile)\.lock|Pipfile|environment[\w.-]*\.ya?ml|\.python-version)$/,
  lockfiles: /(?:^|\/)(poetry|pdm|uv|Pipfile)\.lock$/,
  neverInstalled: CONDA_FILE,
  relock: {
    // Building a package to learn what it needs would run its code.
    "uv.lock": {
      ...PACKAGE_TABLES,
      command: () => ["uv", "lock", "--no-build"],
      settings: /(?:^|\/)(uv\.toml|\.python-version)$/,
    },
    "poetry.lock": {
      ...PACKAGE_TABLES,
      command: (lockfile) => [
        "poetry",
        "lock",
        ...(/^lock-version = "(1\.|2\.0)/m.test(lockfile) ? ["--no-update"] : []),
      ],
      env: { POETRY_VIRTUALENVS_CREATE: "false" },
      settings: /(?:^|\/)(poetry\.toml|setup\.py)$/,
    },
  },
  essence: (name, text) => (name === "pyproject.toml" ? essenceOfProject(text) : undefined),
  plainInstall: /^((poetry|pdm|uv)( (install|sync))?( -\S+)*|.*\bpip3? install( -[er] \S+| -\S+)+)$/,
  isInstalled: (root, file) => isVirtualEnvironment(path.join(root, file)),
  installedIfIgnored: /(?:^|\/)([^/]+\.egg-info|build\/__editable__\.[^/]+)$/,
  packageFolder: "site-packages",
  unmet: {
    "pyproject.toml": unmetInProject,
    "requirements.txt": unmetInRequirements,
    ".txt": unmetInOtherRequirements,
    "uv.lock": unmetInLock,
    "poetry.lock": unmetInLock,
  },
  packages: { namesIn: namesInManifest, installed: installedDistributions },
  wrongPackageUsed: wrongImport,
  installedElsewhere,
  rewriteCopy: ({ text }, redirects) => runnableScript(text, redirects),
  settings: (folder) => ({
    ...startUpSettings(folder),
    // Poetry would otherwise make an empty environment, named after the folder's path.
    ...(poetryProjects(folder).length > 0 && { POETRY_VIRTUALENVS_IN_PROJECT: "true" }),
  }),
  warnings: ({ root, copies }) => copies.filter(isVirtualEnvironment).flatMap((one) => installedAsCopies(one, root)),
  suggest,
};

function essenceOfProject(text: string): string | undefined {
  const project = tomlValue(text);
  const tools = Object.entries(membersOf(membersOf(project)["tool"])).filter(([name]) => INSTALLING_TOOL.test(name));
  return project ? JSON.stringify({ ...project, tool: tools }) : undefined;
}

function usesPoetry(folder: string): boolean {
  return has(folder, "poetry.lock") || tomlValue(textOf(folder, "pyproject.toml"), "tool", "poetry") !== undefined;
}

function poetryProjects({ root, manifests }: Pick<SuppliedFolder, "root" | "manifests">): string[] {
  const folders = manifests.map(splitPath).flatMap(([folder, name]) => (name === "pyproject.toml" ? folder : []));
  return folders.filter((folder) => usesPoetry(path.join(root, folder)));
}

/**
 * Finds the environments that commands would use by default. They are copied, so that no install changes the originals.
 */
async function installedElsewhere(folder: Omit<SuppliedFolder, "copies" | "redirects">): Promise<Map<string, string>> {
  const { root, own, source, env } = folder;
  const found = new Map<string, string>();
  if (!folder.hasFileEndingIn(".py")) return found;
  const programs = env["PATH"]?.split(path.delimiter).find((one) => has(one, "python3"));
  for (const one of [env["VIRTUAL_ENV"], env["UV_PROJECT_ENVIRONMENT"], programs && path.dirname(programs)]) {
    if (!one || !path.isAbsolute(one) || !isVirtualEnvironment(one)) continue;
    const real = fs.realpathSync(one);
    const isInCheckout = source !== null && isWithin(real, source.root);
    const place = isInCheckout ? path.relative(source.root, real) : `${own}/env-${sha256(real).slice(0, 8)}`;
    found.set(path.relative(root, path.resolve(root, place)), real);
  }
  if (!source || env["VIRTUAL_ENV"]) return found;
  for (const project of poetryProjects(folder)) {
    const cwd = path.join(source.root, project);
    if (!has(cwd, "poetry.lock") || has(cwd, ".venv")) continue;
    const { stdout } = await runProcess("/bin/sh", ["-c", "poetry env info --path"], { cwd, env });
    const environment = stdout.toString().trim();
    if (path.isAbsolute(environment) && isVirtualEnvironment(environment))
      found.set(joinPath(project, ".venv"), fs.realpathSync(environment));
  }
  return found;
}

/** A `#!` line cannot hold a path with a space, so such a script starts through the shell, as pip's own scripts do. */
function runnableScript(text: string, redirects: Redirects): string | undefined {
  if (!/^#!\S+\/python[\d.]*\n/.test(text)) return undefined;
  return redirects.apply(text).replace(/^#!(.* .*)\n/, `#!/bin/sh\n'''exec' "$1" "$0" "$@"\n' '''\n`);
}

/**
 * Warns of each package that was installed from the project's own folder without `-e`, since that copy has older code.
 */
function installedAsCopies(environment: string, root: string): string[] {
  return packagesIn(environment).flatMap((record) => {
    const origin = record.endsWith(".dist-info") ? textOf(record, "direct_url.json") : "";
    const isCopy =
      origin.includes(`"file://${root}`) && origin.includes('"dir_info"') && !/"editable": *true/.test(origin);
    const name = path.basename(record).split("-")[0];
    return isCopy
      ? `${name} is installed as a copy of your checkout, so checks may import that copy instead of the changed code. Install it with \`pip install -e\`.`
      : [];
  });
}

function suggest(root: string): Suggestion | undefined {
  const names = listIfReadable(root).toSorted();
  const manifests = names.filter((name) =>
    /^(pyproject\.toml|setup\.(py|cfg)|(pytest|tox)\.ini|requirements.*\.txt)$/.test(name),
  );
  if (manifests.length === 0) return undefined;
  const venv = names.find((name) => /^[\w.-]+$/.test(name) && isVirtualEnvironment(path.join(root, name)));
  const hasProgram = (program: string): boolean => venv !== undefined && has(root, venv, "bin", program);
  const manager = names.includes("uv.lock") ? "uv" : usesPoetry(root) ? "poetry" : undefined;
  const program = manager ? `${manager} run python` : venv === undefined ? "python3" : `${venv}/bin/python`;
  const tests = names.find((name) => /^tests?$/.test(name));
  const mentionsPytest = manifests.some((name) => (name + textOf(root, name)).includes("pytest"));
  const hasUnitTests =
    tests !== undefined &&
    listIfReadable(path.join(root, tests)).some(
      (name) => /^test.*\.py$/.test(name) && textOf(root, `${tests}/${name}`).includes("unittest"),
    );
  const runner = mentionsPytest || hasProgram("pytest") || !hasUnitTests ? "pytest" : `unittest discover -s ${tests}`;
  const hasTests =
    mentionsPytest ||
    hasProgram("pytest") ||
    (tests !== undefined && listIfReadable(path.join(root, tests)).some((name) => name.endsWith(".py")));

  const isPackage =
    names.includes("setup.py") || tomlValue(textOf(root, "pyproject.toml"), "build-system") !== undefined;
  const wanted = [
    ...(names.includes("requirements.txt") ? ["-r requirements.txt"] : []),
    ...(isPackage ? ["-e ."] : []),
  ];
  const withPip = hasProgram("pip") && wanted.length > 0 ? `${program} -m pip install ${wanted.join(" ")}` : undefined;
  return {
    checks: hasTests ? [{ name: "test", run: `${program} -m ${runner}` }] : [],
    setup: manager ? { uv: "uv sync --inexact", poetry: "poetry install" }[manager] : withPip,
  };
}
