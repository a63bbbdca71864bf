import assert from "node:assert/strict";
import fs from "node:fs";
import { create, makeRepo, plan, remove, rewrite, setVariable, SIMPLE, START, test } from "../support/repo.js";
import { inWorktree, landsFrom, startIn } from "../support/worktrees.js";

const mfcrc = (config) => ({ ".mfcrc": JSON.stringify(config) });

test.slow("whatever decides what is installed runs the set-up, and nothing else does", async () => {
  const repo = makeRepo({ ...START, "install.sh": "", ...mfcrc({ worktree: { setup: "sh ./install.sh" } }) });
  const runsSetup = async (change) =>
    (await repo.apply(plan(change), { dryRun: true, checks: ["true"] })).checks.some(({ name }) => name === "setup");
  const names = ["requirements/dev.txt", "dev-requirements.in", "web/patches/p+1.patch", ".yarn/patches/p.patch"];
  for (const name of [...names, ".npmrc", ".yarnrc.yml", "poetry.toml"])
    assert.ok(await runsSetup(create(name, "x")), name);
  assert.ok(await runsSetup(rewrite("install.sh", ":")));
  assert.equal(await runsSetup(create("docs/requirements.md", "")), false);
});

test("with no set-up, a change is checked with the packages that an earlier landing installed in its worktree", async () => {
  const repo = makeRepo({ ".gitignore": "node_modules\n", "package.json": "{}" });
  const files = { "package.json": '{"dependencies": {"p": "1"}}', "node_modules/p/index.js": "" };
  const adder = await startIn(repo, "adder", files);
  await landsFrom(adder);
  repo.commit(mfcrc({ checks: ["cat node_modules/p/index.js"] }));
  await repo.lands(plan(create("README", "")));

  fs.rmSync(adder.path("node_modules"), { recursive: true });
  const { error } = await repo.refuses("CHECK_FAILED", plan(create("NEWS", "")));
  assert.deepEqual([error.failsOnTarget, /lacks p, which package.json asks for/.test(error.hint)], [true, true]);
});

test.slow("kept output goes when a link leads elsewhere or a source is deleted", async () => {
  const link = (operation, symlink) => ({ path: "current", operation, symlink });
  const repo = makeRepo({ ...START, ".gitignore": "out\n", ...mfcrc({ worktree: { keep: ["out"] } }) });
  const keeps = async (change) => {
    const { checks } = await repo.lands(plan(change), { checks: ["ls; mkdir -p out; touch out/o"] });
    return checks[0].output.includes("out\n");
  };
  await keeps(link("create", "a.txt"));
  const changes = [create("n", ""), link("modify", "b.txt"), create("m", ""), remove("n")];
  const kept = [];
  for (const change of changes) kept.push(await keeps(change));
  assert.deepEqual(kept, [true, false, true, false]);
});

test.slow("Cargo's shared build-dir is replaced, wherever it is set, and one inside the project stays", async () => {
  const repo = makeRepo({ ...START, "Cargo.toml": "" });
  setVariable("CARGO_HOME", repo.beside("cargo"));
  const folder = () => inWorktree(repo, 'echo "${CARGO_BUILD_BUILD_DIR##*/}"');
  for (const [text, expected] of [
    ['[build]\nbuild-dir = "{cargo-cache-home}/build"', "cargo-build-dir"],
    ["build = { build-dir = '/shared' }", "cargo-build-dir"],
    ['[build]\nbuild-dir = "{workspace-root}/scratch"', ""],
  ]) {
    repo.write({ "../cargo/config.toml": text });
    assert.equal(await folder(), expected, text);
  }
});

test.slow("an ignored go.work is copied, and one above the checkout leads into the workspace", async () => {
  const repo = makeRepo({ ...START, "go.mod": "", ".gitignore": "go.work\n" });
  repo.write({ "../go.work": "use (\n\t./repo\n\t./lib\n)\n", "../lib/go.mod": "" });
  const [root, ...lines] = (await inWorktree(repo, 'pwd; cat "$GOWORK"')).split("\n");
  assert.deepEqual(lines, ["use (", `\t"${root}"`, `\t"${repo.beside("lib")}"`, ")"]);
  repo.write({ "go.work": "use (\n\t.\n\t../lib\n)\n" });
  assert.equal(await inWorktree(repo, 'test -z "$GOWORK" && ls go.work ../lib/go.mod | wc -l'), "2");
});

test.slow("the environment that Poetry keeps elsewhere is copied for checks and for `start`", async () => {
  const repo = makeRepo({ ...START, "pyproject.toml": "[tool.poetry]\n", "poetry.lock": "", "tests/test_a.py": "" });
  repo.write({
    "../env/pyvenv.cfg": "",
    "../env/shop.pth": `${repo.root}\n`,
    "../bin/poetry": '#!/bin/sh\necho "$BOX/env"\n',
  });
  const record = "lib/python3/site-packages/shop-1.dist-info/RECORD";
  repo.write({ [`../env/${record}`]: `${repo.beside("env/shop.pth")},,\n` });
  fs.chmodSync(repo.beside("bin/poetry"), 0o755);
  setVariable("PATH", `${repo.beside("bin")}:${process.env.PATH}`);
  await repo.lands(SIMPLE, { checks: ['test "$(cat .venv/shop.pth)" = "$PWD"'] });
  const work = await startIn(repo, "w");
  assert.deepEqual([work.read(".venv/shop.pth"), work.status()], [`${work.root}\n`, ""]);
  assert.equal(work.read(`.venv/${record}`), `${work.root}/.venv/shop.pth,,\n`, "an uninstall stays in the copy");
  const { config } = await (await repo.open()).init();
  assert.deepEqual([config.checks[0].run, config.worktree.setup], ["poetry run python -m pytest", "poetry install"]);
});

test.run();
