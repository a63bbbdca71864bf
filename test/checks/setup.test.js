import assert from "node:assert/strict";
import fs from "node:fs";
import { npmRegistry } from "../merge/registries.js";
import { mfcrc } from "../support/hooks.js";
import { create, makeRepo, plan, remove, rewrite, setVariable, SIMPLE, START, test } from "../support/repo.js";
import { launcherFor, onWorker } from "../support/workers.js";
import { inWorktree, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const INSTALL = 'echo run >> "$BOX/ran"; mkdir -p node_modules/new; echo new > node_modules/new/i.js';
const manifest = (fields) => rewrite("package.json", JSON.stringify(fields));
const ADD = manifest({ dependencies: { new: "1" } });

function project(setup = INSTALL, more) {
  const repo = makeRepo({
    ...START,
    ".gitignore": "node_modules\ndist\n",
    "package.json": "{}",
    ...mfcrc({ worktree: { setup } }),
    ...more,
  });
  repo.write({ "node_modules/old/i.js": "old\n" });
  return repo;
}
function standInFor(repo, program, script) {
  repo.script(`../tools/${program}`, script);
  setVariable("PATH", `${repo.beside("tools")}:${process.env.PATH}`);
}
const runs = (repo) => repo.noted("ran").length;

test("changed dependencies run worktree.setup, or else the usual install, and never the checks with old packages", async () => {
  const repo = project();
  assert.equal(await inWorktree(repo, "ls node_modules", plan(ADD)), "new\nold");
  assert.equal(await inWorktree(repo, "ls node_modules"), "old");
  repo.write(mfcrc({ worktree: { setup: "false" } }));
  await repo.refuses("SETUP_FAILED", plan(ADD), { checks: ["true"] });
  repo.write(mfcrc({}));
  standInFor(repo, "npm", "echo offline; exit 1");
  const { error } = await repo.refuses("SETUP_FAILED", plan(ADD, create("Cargo.toml", "")), { checks: ["true"] });
  assert.match(error.message, /touches package\.json, and `npm install` failed/);
  assert.match(error.problems[0].detail, /offline/);
  repo.write(mfcrc({ worktree: { setup: "true" } }));
  assert.equal(await inWorktree(repo, "ls node_modules", plan(ADD)), "old");
});

test.slow("if the usual install fails, the checks may do without a package, but not use another version", async () => {
  const repo = project(INSTALL, { ...mfcrc({ checks: ["true"] }), "package.json": '{"dependencies": {"p": "^2"}}' });
  standInFor(repo, "npm", "echo offline; exit 1");
  const { warnings, checks } = await repo.lands(SIMPLE);
  assert.match(warnings.join(), /`npm install` failed \(offline\)/);
  assert.deepEqual([checks.length, checks[0].status], [1, "passed"]);

  repo.write({ "node_modules/p/package.json": '{"version": "1.0.0"}' });
  const { error } = await repo.refuses("SETUP_FAILED", plan(create("new.txt", "")));
  assert.match(error.message, /lacks p \^2, which package\.json asks for/);
  fs.rmSync(repo.path("node_modules"), { recursive: true });
  await repo.lands(plan(ADD));
});

test.slow("work that raises a version by hand is not checked with the one that its worktree still has", async () => {
  const repo = project(INSTALL, { ...mfcrc({ checks: ["true"] }), "package.json": '{"dependencies": {"p": "^1"}}' });
  repo.write({ "node_modules/p/package.json": '{"version": "1.0.0"}' });
  standInFor(repo, "npm", "exit 1");
  const work = await startIn(repo, "w", { "package.json": '{"dependencies": {"p": "^2"}}' });
  await refusesFrom(repo, work, "SETUP_FAILED");
  work.write({ "node_modules/p/package.json": '{"version": "2.0.0"}' });
  await landsFrom(work);
});

test.slow(
  "where mfc knows no install, a change to the packages is refused until someone has installed them",
  async () => {
    const repo = makeRepo({ "requirements.txt": "lib==1\n", ".gitignore": ".venv\n", ...mfcrc({ checks: ["true"] }) });
    const installed = (version) => ({ [`.venv/lib/python3/site-packages/lib-${version}.dist-info/RECORD`]: "" });
    repo.write({ ".venv/pyvenv.cfg": "", ...installed(1) });
    const work = await startIn(repo, "w", { "requirements.txt": "lib==2\n" });
    assert.match((await refusesFrom(repo, work, "SETUP_FAILED")).error.message, /no safe command/);
    fs.rmSync(work.path(".venv/lib"), { recursive: true });
    work.write(installed(2));
    await landsFrom(work);
  },
);

test.slow("an install that succeeds, but leaves a subfolder's old packages, does not let the checks run", async () => {
  const asking = (range) => ({ "web/package.json": JSON.stringify({ dependencies: { p: range } }) });
  const repo = project(INSTALL, { ...mfcrc({ checks: ["true"] }), ...asking("^1") });
  repo.write({ "web/node_modules/p/package.json": '{"version": "1.0.0"}' });
  standInFor(repo, "npm", 'echo run >> "$BOX/ran"');
  const work = await startIn(repo, "w", asking("^2"));
  // The second landing reuses the install.
  for (const _ of [1, 2])
    assert.match((await refusesFrom(repo, work, "SETUP_FAILED")).error.message, /web\/package\.json asks for p \^2/);
  assert.equal(runs(repo), 1);
  work.write({ "web/node_modules/p/package.json": '{"version": "2.0.0"}' });
  await landsFrom(work);

  repo.git("worktree", "remove", "--force", work.root);
  fs.rmSync(repo.path("node_modules"), { recursive: true });
  await repo.lands(SIMPLE);
  await repo.refuses("SETUP_FAILED", plan(create("web/page.js", "")));
});

test("with no worktree.setup, work that adds a package lands, and so does the next", async () => {
  const registry = await npmRegistry();
  for (const [name, value] of Object.entries(registry.env)) setVariable(name, value);
  for (const name of ["one", "two"]) registry.publish(name, "1.0.0");
  const check = `node -e 'Object.keys(require("./package.json").dependencies).map((name) => require(name + "/package.json"))'`;
  const repo = project(INSTALL, mfcrc({ checks: [check] }));
  for (const dependencies of [{ one: "1" }, { one: "1", two: "1" }]) await repo.lands(plan(manifest({ dependencies })));
  await repo.lands(SIMPLE);
  await (await repo.open()).run(["touch", "new.txt"]);
  assert.deepEqual(
    [repo.git("show", "--name-only", "--format="), repo.read("node_modules/one/package.json")],
    ["new.txt", null],
  );

  repo.git("config", "mfc.runner", launcherFor(repo));
  repo.commit(mfcrc({ checks: [onWorker(check)], runner: { env: Object.keys(registry.env) } }));
  await repo.lands(plan(create("more.txt", "")));
});

test("the usual install is the project's own tool, and never runs unasked where no check does", async () => {
  const repo = project(INSTALL, { ...mfcrc({}), "package.json": '{"packageManager": "pnpm@10.0.0"}' });
  standInFor(repo, "pnpm", INSTALL);
  repo.script(".git/hooks/commit-msg", "true");
  const change = plan(manifest({ packageManager: "pnpm@10.0.0", dependencies: { new: "1" } }));
  await repo.apply(change, { dryRun: true });
  assert.equal(runs(repo), 0);
  assert.deepEqual([await inWorktree(repo, "ls node_modules", change), runs(repo)], ["new\nold", 1]);
});

test("it does not run for what no installer reads", async () => {
  const repo = project(INSTALL, { "pyproject.toml": '[project]\nname = "a"\n' });
  const python = rewrite("pyproject.toml", '[project]\nname = "a"\n\n[tool.ruff]\nline-length = 99\n');
  await inWorktree(repo, "true", plan(manifest({ version: "2.0.0", scripts: { test: "x" } }), python));
  assert.equal(runs(repo), 0);
  await inWorktree(repo, "true", plan(manifest({ scripts: { postinstall: "x" } })));
  assert.equal(runs(repo), 1);
});

test("it runs once for the hooks, the checks and later plans, until the user has installed too", async () => {
  const repo = project();
  repo.script(".git/hooks/pre-commit", "test -e node_modules/new && echo tidy >> b.txt && git add b.txt");
  await inWorktree(repo, "mkdir node_modules/.cache; echo spoilt > node_modules/old/i.js", plan(ADD));
  await repo.lands(plan(ADD), { checks: ["test ! -e node_modules/.cache"] });
  assert.equal(await inWorktree(repo, "cat node_modules/*/i.js"), "new\nold");
  assert.equal(runs(repo), 1);

  await inWorktree(repo, "echo spoilt > node_modules/new/i.js");
  assert.deepEqual([await inWorktree(repo, "cat node_modules/new/i.js"), runs(repo)], ["new", 2]);
  repo.write({ "node_modules/new/i.js": "mine\n" });
  assert.deepEqual([await inWorktree(repo, "cat node_modules/new/i.js"), runs(repo)], ["mine", 2]);
});

test("what it builds from the sources serves no other tree", async () => {
  const repo = project(`${INSTALL}; cp a.txt dist`);
  for (let run = 0; run < 2; run += 1) assert.equal(await inWorktree(repo, "cat dist", plan(ADD)), "alpha");
  assert.deepEqual([await inWorktree(repo, "cat dist", plan(ADD, ...SIMPLE.files)), runs(repo)], ["ALPHA", 2]);
});

test("nor does what it may have generated among the dependencies", async () => {
  const generate = "cp a.txt node_modules/client";
  const byScript = manifest({ scripts: { postinstall: generate } });
  for (const [setup, change] of [
    [generate, ADD],
    ["npm install --offline --no-package-lock --no-audit", byScript],
  ]) {
    const repo = project(setup);
    assert.equal(await inWorktree(repo, "cat node_modules/client", plan(change)), "alpha");
    assert.equal(await inWorktree(repo, "cat node_modules/client", plan(change, ...SIMPLE.files)), "ALPHA");
  }
});

test("it cannot take over a submodule, or write into a folder of hooks that is named in full", async () => {
  const library = makeRepo();
  const repo = project(
    'git submodule update --init; d=$(git rev-parse --git-path hooks); mkdir -p "$d"; touch "$d/post-commit"',
  );
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib");
  repo.commit();
  repo.git("config", "core.hooksPath", repo.beside("hooks"));
  const config = repo.read(".git/modules/lib/config");
  await inWorktree(repo, "true", plan(ADD));
  assert.deepEqual([repo.read(".git/modules/lib/config"), repo.read("../hooks/post-commit")], [config, null]);
});

test("it cannot install hooks or settings in the user's repository", async () => {
  const repo = project(
    'git config core.hooksPath x; d=$(git rev-parse --git-common-dir)/hooks; mkdir -p "$d"; touch "$d/pre-commit"',
  );
  const config = repo.read(".git/config");
  await repo.lands(plan(ADD), { checks: ["true"] });
  assert.deepEqual([repo.read(".git/config"), repo.read(".git/hooks/pre-commit")], [config, null]);
});

test("what it installed is not removed through a link that a later plan makes", async () => {
  const repo = project("mkdir -p pkg/node_modules/p", { "pkg/x": "" });
  repo.write({ "../victim/node_modules/p/i.js": "mine\n" });
  await inWorktree(repo, "true", plan(ADD));
  await inWorktree(
    repo,
    "true",
    plan(remove("pkg/x"), { path: "pkg", operation: "create", symlink: repo.beside("victim") }),
  );
  assert.equal(repo.read("../victim/node_modules/p/i.js"), "mine\n");
});

test.run();
