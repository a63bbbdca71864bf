// Each real tool locks what two sides add. Later versions are published before the merge, and must not be taken.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import os from "node:os";
import { promisify } from "node:util";
import { has, makeRepo, outerEnvironment, test } from "../support/repo.js";
import { afterTest } from "../support/suite.js";
import { crateFolder, goProxy, npmRegistry, pythonIndex } from "./registries.js";
import { diverged, filesIn, land, landed, versions } from "./scene.js";

const NAMES = ["first", "left", "lemon"];
const YARN_INSTALL = "case $(yarn -v) in 1.*) yarn --ignore-scripts;; *) yarn --mode=skip-build;; esac";
const lines = (names, write) => names.map((name) => `${write(name)}\n`).join("");

function packageJson(names) {
  const dependencies = Object.fromEntries(names.map((name) => [name, "^1.0.0"]));
  const scripts = { install: 'touch "$BOX/script-ran"' };
  return { "package.json": `${JSON.stringify({ name: "p", scripts, dependencies }, null, 2)}\n` };
}

const project = (names) =>
  `[project]\nname = "p"\nversion = "0"\nrequires-python = ">=3.8"\ndependencies = [\n${lines(names, (name) => `    "${name}>=1",`)}]\n`;

/** `lock` writes the lockfile, and `verify` fails unless it fits the manifest. */
const TOOLS = {
  npm: {
    registry: npmRegistry,
    manifests: packageJson,
    lockfile: "package-lock.json",
    lock: "npm install --package-lock-only --ignore-scripts",
    verify: "npm ci --ignore-scripts",
  },
  pnpm: {
    registry: npmRegistry,
    manifests: packageJson,
    lockfile: "pnpm-lock.yaml",
    lock: "pnpm install --lockfile-only --ignore-scripts",
    verify: "pnpm install --frozen-lockfile --ignore-scripts",
  },
  yarn: {
    registry: npmRegistry,
    manifests: packageJson,
    lockfile: "yarn.lock",
    lock: YARN_INSTALL,
    verify: `${YARN_INSTALL} && git diff --exit-code`,
  },
  uv: {
    registry: pythonIndex,
    manifests: (names) => ({
      "pyproject.toml": `${project(names)}\n[build-system]\nrequires = ["absent"]\nbuild-backend = "absent"\n`,
    }),
    lockfile: "uv.lock",
    lock: "uv lock",
    verify: "uv lock --check",
  },
  poetry: {
    registry: pythonIndex,
    manifests: (names, { url }) => ({
      "pyproject.toml": `${project(names)}\n[[tool.poetry.source]]\nname = "here"\nurl = "${url}"\n`,
    }),
    lockfile: "poetry.lock",
    lock: "poetry lock",
    verify: "poetry check --lock",
  },
  cargo: {
    registry: crateFolder,
    manifests: (names) => ({
      "Cargo.toml": `[package]\nname = "p"\nversion = "0.1.0"\n\n[dependencies]\n${lines(names, (name) => `${name} = "1"`)}`,
      "src/lib.rs": "",
    }),
    lockfile: "Cargo.lock",
    lock: "cargo update --workspace",
    verify: "cargo metadata --locked",
  },
  go: {
    registry: goProxy,
    manifests: (names) => ({
      "go.mod": `module p\n\ngo 1.18\n\nrequire (\n${lines([...names, "zebra"], (name) => `\texample.com/${name} v1.0.0`)})\n`,
      "p.go": `package p\n\nimport (\n${lines([...names, "zebra"], (name) => `\t_ "example.com/${name}"`)})\n`,
    }),
    lockfile: "go.sum",
    lock: "go mod tidy",
    verify: "go list -mod=readonly -deps ./...",
  },
};

function setEnvironment(variables) {
  const before = { ...process.env };
  afterTest(() => {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  });
  Object.assign(process.env, variables);
}

/** A repository in which main has added `lemon`, and work has added `left`. */
async function twoNewDependencies(tool) {
  const registry = await tool.registry();
  const repo = makeRepo({ ".gitignore": "node_modules\n.yarn\n.pnp.*\n", ...registry.files });
  const RUSTUP_HOME = outerEnvironment.RUSTUP_HOME ?? `${os.userInfo().homedir}/.rustup`;
  setEnvironment({
    ...registry.env,
    RUSTUP_HOME,
    HOME: repo.beside("home"),
    GIT_CONFIG_GLOBAL: `${os.homedir()}/.gitconfig`,
  });
  const run = (command) => promisify(exec)(command, { cwd: repo.root });
  const depend = async (...names) => {
    repo.write(tool.manifests(names, registry));
    await run(tool.lock);
    repo.commit();
  };
  for (const name of [...NAMES, "zebra"]) registry.publish(name, "1.0.0");
  await depend("first");
  repo.git("switch", "-qc", "work");
  await depend("first", "left");
  repo.git("switch", "-q", "main");
  await depend("first", "lemon");
  for (const name of NAMES) registry.publish(name, "1.7.7");
  return { repo, run };
}

for (const [name, tool] of Object.entries(TOOLS)) {
  test
    .given(has(name), name)
    .slow(`${name} regenerates its lockfile, moves no package and runs no script`, async () => {
      const { repo, run } = await twoNewDependencies(tool);
      const { resolved } = await landed(repo);
      assert.deepEqual(resolved.at(-1), { file: tool.lockfile, rule: "lockfile" });
      const lockfile = repo.read(tool.lockfile);
      assert.deepEqual([NAMES.filter((one) => lockfile.includes(one)), lockfile.includes("1.7.7")], [NAMES, false]);
      assert.equal(repo.read("../script-ran"), null);
      await run(tool.verify);
    });
}

test.slow(
  "a lockfile stays a conflict if its tool would move a package, and the message gives the command",
  async () => {
    const { repo } = await twoNewDependencies(TOOLS.npm);
    repo.commit(packageJson(["first", "lemon", "zebra"]));
    const { error } = await repo.staysPut("MERGE_CONFLICT", () => land(repo));
    assert.deepEqual(filesIn(error), ["package-lock.json"]);
    assert.match(error.problems[0].message, /would also change zebra from nothing to 1\.0\.0\./);
    assert.match(error.problems[0].hint, /run `npm install --package-lock-only --ignore-scripts`/);
  },
);

test.slow("a tool that fails is quoted, and status runs no tool", async () => {
  const { repo } = await twoNewDependencies(TOOLS.npm);
  repo.script("../bin/npm", 'echo ran >> "$BOX/runs"; echo "The registry is out of reach."; exit 1');
  setEnvironment({ PATH: `${repo.beside("bin")}:${process.env.PATH}` });
  repo.git("worktree", "add", "-q", repo.beside("work"), "work");
  const { worktrees } = repo.mfc(["status", "--json"]).json;
  assert.deepEqual([worktrees.flatMap(({ conflicts }) => conflicts), repo.noted("runs")], [[], []]);
  const [problem] = (await repo.staysPut("MERGE_CONFLICT", () => land(repo))).error.problems;
  assert.match(problem.message, /`npm install .*` failed with exit status 1\./);
  assert.equal(problem.detail, "The registry is out of reach.");
});

test("no tool runs for a manifest that conflicts, a package that both sides moved, or settings that the work changes", async () => {
  const repo = diverged({
    "a/Cargo.toml": versions('[dependencies]\nx = "«1¦2¦3»"\n'),
    "a/Cargo.lock": versions("# «1¦2¦3»\n"),
    "b/uv.lock": versions('[[package]]\nname = "x"\nversion = "«1¦2¦3»"\n'),
    "d/.cargo/config.toml": versions("«¦[build]\nrustc = 'mine'\n»"),
    "d/Cargo.lock": versions("# «1¦2¦3»\n"),
    "c/Gemfile.lock": versions("«a¦A¦a»\n«b¦b¦B»\n"),
  });
  const [first, , second, third, fourth] = (await land(repo)).error.problems;
  assert.match(first.message, /only once a\/Cargo\.toml has merged/);
  assert.match(second.message, /moved x to different versions/);
  assert.match(second.hint, /Keep its lines from main, and then run `uv lock --no-build` in b\./);
  assert.match(third.message, /does not know this lockfile's tool/);
  assert.match(fourth.message, /not run for work that changes d\/\.cargo\/config\.toml/);
});

test.run();
