import assert from "node:assert/strict";
import { mfcrc } from "../support/hooks.js";
import { create, makeRepo, plan, remove, rewrite, SIMPLE, START, test } from "../support/repo.js";
import { inWorktree } from "../support/worktrees.js";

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
const runs = (repo) => repo.noted("ran").length;

test("changed dependencies run worktree.setup, or warn that there is none", async () => {
  const repo = project();
  assert.equal(await inWorktree(repo, "ls node_modules", plan(ADD)), "new\nold");
  assert.equal(await inWorktree(repo, "ls node_modules"), "old");
  repo.write(mfcrc({ worktree: { setup: "false" } }));
  await repo.refuses("SETUP_FAILED", plan(ADD), { checks: ["true"] });
  repo.write(mfcrc({}));
  const { warnings } = await repo.apply(plan(ADD, create("Cargo.toml", "")), { dryRun: true, checks: ["true"] });
  assert.match(warnings.join(), /touches package\.json, but.*worktree\.setup/);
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
