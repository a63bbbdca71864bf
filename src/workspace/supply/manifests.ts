import path from "node:path";
import { withoutBom } from "../../base/text.js";
import { bestEffort } from "../../system/plain-files.js";

const INSTALLED_FROM =
  /(?:^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|requirements[^/]*\.txt|pyproject\.toml|setup\.(py|cfg)|(poetry|pdm|uv|Pipfile|Gemfile|composer)\.lock|Pipfile|Gemfile|composer\.json)$/;
const FETCHED_FROM = /(?:^|\/)(Cargo\.(toml|lock)|go\.(mod|sum|work))$/;

const INSTALL_KEYS =
  /dependencies|overrides|resolutions|workspaces|catalog|^(pnpm|packageManager|bin|name|engines|devEngines|os|cpu|libc)$/i;
const INSTALL_SCRIPTS = /^(pre|post)?(install|prepare)$/;
/** The settings of a tool that installs nothing, such as a linter. */
const OTHER_TOOL = /^\[+tool\.(?!uv|poetry|pdm|hatch|setuptools|flit|maturin|pixi|rye|scikit|meson)/;

/** Whether a change to `file` may change which dependencies should be installed. */
export function isManifest(file: string): boolean {
  return INSTALLED_FROM.test(file) || FETCHED_FROM.test(file);
}

/** Whether the build tool itself fetches what this manifest names. */
export function needsNoInstall(manifest: string): boolean {
  return FETCHED_FROM.test(manifest);
}

export function isLockfile(manifest: string): boolean {
  return /(lockb?|lock\.\w+|shrinkwrap\.json|\.sum)$/.test(manifest);
}

/** Whether the package runs code of its own when it is installed. */
export function hasInstallScripts(essence: string): boolean {
  return /\["(pre|post)?(install|prepare)",/.test(essence);
}

/** What an installer takes from a manifest. Two versions with the same essence need the same dependencies. */
export function essenceOf(manifest: string, text: string): string {
  const name = path.posix.basename(manifest);
  if (name === "package.json") return bestEffort(() => essenceOfPackage(text)) ?? text;
  const sections = text.split(/^(?=\[)/m);
  return name === "pyproject.toml" ? sections.flatMap((one) => (OTHER_TOOL.test(one) ? [] : one.trim())).join() : text;
}

function essenceOfPackage(text: string): string {
  const fields = JSON.parse(withoutBom(text)) as { scripts?: object };
  const chosen = (from: object, keys: RegExp): unknown[] => Object.entries(from).filter(([key]) => keys.test(key));
  return JSON.stringify([chosen(fields, INSTALL_KEYS), chosen(fields.scripts ?? {}, INSTALL_SCRIPTS)]);
}
