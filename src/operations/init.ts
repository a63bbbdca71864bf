import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { CONFIG_FILE } from "../formats/settings/config.js";
import type { Config } from "../model/config.js";
import { MfcError } from "../model/errors/errors.js";
import { withoutBom } from "../base/text.js";
import { lstat, readText } from "../system/files.js";
import { readConfig, type Context } from "../engine/repo/context.js";

export interface InitResult {
  path: string;
  /** False if there already was one, which is then left as it is. */
  created: boolean;
  config: Config;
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

const OTHER_PROJECTS: [file: string, mark: RegExp, command: string][] = [
  ["Cargo.toml", /./, "cargo test"],
  ["go.mod", /./, "go test ./..."],
  ["pyproject.toml", /pytest/, "python3 -m pytest"],
  ["Makefile", /^test:/m, "make test"],
];

/** Writes a .mfcrc with the checks that the project already has. */
export function init({ repository, root }: Context): InitResult {
  if (!repository.checkout) {
    throw new MfcError("USAGE", "A bare repository has no place for .mfcrc.", { hint: "Run init in a checkout." });
  }
  const file = path.join(root, CONFIG_FILE);
  if (lstat(file)) return { path: file, created: false, config: readConfig(root) };
  const config = nodeProject(root) ?? otherProject(root);
  fs.writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`, { flag: "wx" });
  return { path: file, created: true, config };
}

function nodeProject(root: string): Config | undefined {
  const text = readText(path.join(root, "package.json"));
  if (text === undefined) return undefined;
  let scripts: Record<string, string>;
  try {
    scripts = z
      .object({ scripts: z.record(z.string(), z.string()).default({}) })
      .parse(JSON.parse(withoutBom(text))).scripts;
  } catch {
    throw new MfcError("INVALID_CONFIG", "package.json cannot be read.", { hint: "Fix it, then run init again." });
  }
  const manager = PACKAGE_MANAGERS.find(([lockfile]) => lstat(path.join(root, lockfile)));
  const [, program = "npm", setup = "npm install"] = manager ?? [];
  const checks = SCRIPTS.flatMap(([name, candidates]) => {
    const script = candidates.find((candidate) => scripts[candidate] && !/no test specified/.test(scripts[candidate]));
    return script === undefined ? [] : { name, run: `${program} run ${script}` };
  });
  return { checks, worktree: { setup } };
}

function otherProject(root: string): Config {
  const found = OTHER_PROJECTS.find(([file, mark]) => mark.test(readText(path.join(root, file)) ?? ""));
  return { checks: found ? [{ name: "test", run: found[2] }] : [] };
}
