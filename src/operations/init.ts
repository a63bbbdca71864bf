import fs from "node:fs";
import path from "node:path";
import { CONFIG_FILE } from "../formats/settings/config.js";
import type { Config } from "../model/config.js";
import { MfcError } from "../model/errors/errors.js";
import { listFolder, lstat, readText } from "../system/files.js";
import { readConfig, type Context } from "../engine/repo/context.js";
import { isVirtualEnvironment } from "../workspace/supply/dependencies.js";
import { connectedAgents, installCommand, likelyAgent } from "./hooks/connect-agent.js";
import { missingPrograms, packageScripts } from "./missing-programs.js";

export interface InitResult {
  path: string;
  /** False if there already was one, which is then left as it is. */
  created: boolean;
  config: Config;
  /** For each new command that cannot run on this machine. */
  warnings: string[];
  /** The command that connects the user's coding agent. Absent if one is connected. */
  connectAgent?: string;
}

/** What one language's part of the project needs. */
interface Part {
  checks: { name: string; run: string }[];
  setup?: string;
}

/** Quickest first, so that a plan fails early. */
const SCRIPTS: [check: string, names: string[]][] = [
  ["lint", ["lint"]],
  ["types", ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"]],
  ["test", ["test"]],
];

const PACKAGE_MANAGERS: [lockfile: string, program: string, install: string][] = [
  ["pnpm-lock.yaml", "pnpm", "pnpm install"],
  ["yarn.lock", "yarn", "yarn install"],
  ["bun.lock", "bun", "bun install"],
  ["bun.lockb", "bun", "bun install"],
];

/** Writes a .mfcrc with the checks that the project already has. */
export async function init(context: Context): Promise<InitResult> {
  const { repository, root } = context;
  if (!repository.checkout) {
    throw new MfcError("USAGE", "A bare repository has no place for .mfcrc.", { hint: "Run init in a checkout." });
  }
  const file = path.join(root, CONFIG_FILE);
  const connectAgent = connectedAgents(context).length > 0 ? undefined : installCommand(likelyAgent(context), true);
  if (lstat(file)) return { path: file, created: false, config: readConfig(root), warnings: [], connectAgent };
  const parts = [nodePart, cargoPart, goPart, pythonPart].flatMap((find) => find(root) ?? []);
  const found = parts.flatMap((part) => part.checks);
  const checks = (found.length > 0 ? found : makeChecks(root)).map(({ name, run }, at, all) => ({
    name: all.findIndex((other) => other.name === name) === at ? name : run,
    run,
  }));
  const setups = parts.flatMap((part) => part.setup ?? []);
  const config: Config = { checks, ...(setups.length > 0 && { worktree: { setup: setups.join(" && ") } }) };
  const warnings = await missingPrograms(context, [...checks.map(({ run }) => run), ...setups]);
  fs.writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`, { flag: "wx" });
  return { path: file, created: true, config, warnings, connectAgent };
}

const textIn = (root: string, name: string): string => readText(path.join(root, name)) ?? "";
const testBy = (run: string): Part["checks"] => [{ name: "test", run }];

function nodePart(root: string): Part | undefined {
  if (!lstat(path.join(root, "package.json"))) return undefined;
  const scripts = packageScripts(root);
  if (!scripts)
    throw new MfcError("INVALID_CONFIG", "package.json cannot be read.", { hint: "Fix it, then run init again." });
  const manager = PACKAGE_MANAGERS.find(([lockfile]) => lstat(path.join(root, lockfile)));
  const [, program = "npm", setup = "npm install"] = manager ?? [];
  const checks = SCRIPTS.flatMap(([name, candidates]) => {
    const script = candidates.find((candidate) => scripts[candidate] && !/no test specified/.test(scripts[candidate]));
    return script === undefined ? [] : { name, run: `${program} run ${script}` };
  });
  return { checks, setup };
}

function cargoPart(root: string): Part | undefined {
  const manifest = textIn(root, "Cargo.toml");
  // By itself, `cargo test` leaves out the members of a workspace whose top is a package too.
  return manifest
    ? { checks: testBy(/^\[workspace\]/m.test(manifest) ? "cargo test --workspace" : "cargo test") }
    : undefined;
}

function goPart(root: string): Part | undefined {
  return textIn(root, "go.mod") ? { checks: testBy("go test ./...") } : undefined;
}

function pythonPart(root: string): Part | undefined {
  const names = listFolder(root).toSorted();
  const manifests = names.filter((name) =>
    /^(pyproject\.toml|setup\.(py|cfg)|(pytest|tox)\.ini|requirements.*\.txt)$/.test(name),
  );
  if (manifests.length === 0) return undefined;
  const venv = names.find((name) => /^[\w.-]+$/.test(name) && isVirtualEnvironment(path.join(root, name)));
  const has = (program: string): boolean => venv !== undefined && !!lstat(path.join(root, venv, "bin", program));
  const usesUv = names.includes("uv.lock");
  const python = usesUv ? "uv run python" : venv === undefined ? "python3" : `${venv}/bin/python`;
  const tests = names.find((name) => /^tests?$/.test(name));
  const mentionsPytest = manifests.some((name) => (name + textIn(root, name)).includes("pytest"));
  const hasUnitTests =
    tests !== undefined &&
    listFolder(path.join(root, tests)).some(
      (name) => /^test.*\.py$/.test(name) && textIn(root, `${tests}/${name}`).includes("unittest"),
    );
  const runner = mentionsPytest || has("pytest") || !hasUnitTests ? "pytest" : `unittest discover -s ${tests}`;
  const hasTests =
    mentionsPytest ||
    has("pytest") ||
    (tests !== undefined && listFolder(path.join(root, tests)).some((name) => name.endsWith(".py")));

  const isPackage = names.includes("setup.py") || /^\[build-system\]/m.test(textIn(root, "pyproject.toml"));
  const wanted = [
    ...(names.includes("requirements.txt") ? ["-r requirements.txt"] : []),
    ...(isPackage ? ["-e ."] : []),
  ];
  const withPip = has("pip") && wanted.length > 0 ? `${python} -m pip install ${wanted.join(" ")}` : undefined;
  return { checks: hasTests ? testBy(`${python} -m ${runner}`) : [], setup: usesUv ? "uv sync --inexact" : withPip };
}

function makeChecks(root: string): Part["checks"] {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].map((name) => textIn(root, name)).find(Boolean) ?? "";
  const goal = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return goal === undefined ? [] : testBy(`make ${goal}`);
}
