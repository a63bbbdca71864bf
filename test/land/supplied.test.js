import assert from "node:assert/strict";
import fs from "node:fs";
import { has, makeRepo, Repo, START, test } from "../support/repo.js";
import { addWorktree, land, landsFrom, startIn } from "../support/worktrees.js";

const copying = (...copy) => ({ ...START, ".mfcrc": JSON.stringify({ worktree: { copy } }) });
const SITE = ".venv/lib/python3.12/site-packages";
const manifest = (dependencies) => JSON.stringify({ dependencies });

function started(repo, name, ...more) {
  const { status, stdout, stderr } = repo.mfc(["start", name, ...more]);
  assert.equal(status, 0, stderr);
  return [new Repo(stdout.trim()), stderr];
}

test("only what start copied is left out, whatever the names of the new files", async () => {
  const repo = makeRepo(copying("local*", "conf"));
  repo.write({ "local [1].ini": "mine", "conf/a": "a", "node_modules/p/i.js": "" });
  const added = ["conf/b", "local.example", ".gemini/settings.json", "test/node_modules/f/i.js"];
  const work = await startIn(repo, "w", Object.fromEntries(added.map((file) => [file, file])));
  work.write({ "conf/a": "edited", "node_modules/q/i.js": "" });
  const { filesChanged, warnings } = await landsFrom(work);
  assert.deepEqual(filesChanged.toSorted(), added.toSorted());
  assert.match(warnings.join(), /edited or staged here: conf\/a\./);
  assert.equal(work.read("local [1].ini"), "mine");
});

test("git add -A sees no copy, and the user's excludes and the other checkouts are as they were", async () => {
  const repo = makeRepo(copying("local.ini"));
  repo.write({ "local.ini": "mine", "../excludes": "*.swp" });
  repo.git("config", "core.excludesFile", repo.beside("excludes"));
  const work = await startIn(repo, "w", { "a.swp": "" });
  const other = addWorktree(work, "other", { "local.ini": "its own" });
  work.git("add", "-A");
  assert.deepEqual([work.status(), repo.status(), other.status()], ["", "?? local.ini", "?? local.ini"]);

  repo.write({ "../excludes": "*.bak\n" });
  work.write({ "a.bak": "" });
  fs.renameSync(work.path("a.swp"), work.path("b"));
  assert.deepEqual(repo.mfc(["status", "--json"]).json.worktrees.find((one) => one.branch === "w").uncommitted, ["b"]);
  await landsFrom(work);
  assert.equal(work.status(), "");
  work.write({ c: "" });
  await landsFrom(repo, { remove: true }, "w");
  assert.doesNotMatch(repo.read(".git/config"), /includeIf/i);
});

test("a copy stays out when its ignore rule goes, and lands when it is added by force", async () => {
  const repo = makeRepo({ ...copying("local.ini"), ".gitignore": "local.ini\n" });
  repo.write({ "local.ini": "mine" });
  const work = await startIn(repo, "w", { ".gitignore": "" });
  assert.doesNotMatch(repo.read(".git/config"), /includeIf/i);
  assert.deepEqual((await landsFrom(work)).filesChanged, [".gitignore"]);
  fs.rmSync(repo.path("local.ini"));
  work.git("add", "-f", "local.ini");
  assert.deepEqual((await landsFrom(work)).filesChanged, ["local.ini"]);
});

test("worktrees that start at once each hide their copies", async () => {
  const repo = makeRepo(copying("local.ini"));
  repo.write({ "local.ini": "mine" });
  const all = await Promise.all(["a", "b", "c", "d"].map((name) => startIn(repo, name)));
  for (const work of all) assert.deepEqual([work.read("local.ini"), work.status()], ["mine", ""]);
});

test("the copies in a worktree that has no record are worked out, staged or not, and then remembered", async () => {
  const repo = makeRepo(copying("local*"));
  const copies = { ".env": "A=1", "local.ini": "mine", "node_modules/p/i.js": "" };
  repo.write(copies);
  const work = addWorktree(repo, "w", { ...copies, "local.old": "", "local.example": "new" });
  // The original of this one is gone, but it has the time that 0.1.0 gave its copies.
  fs.utimesSync(work.path("local.old"), new Date("2000-01-01"), new Date("2000-01-01"));
  work.git("add", "local.ini");
  const listing = () =>
    fs.readdirSync(repo.path(".git"), { recursive: true }).filter((name) => !/^mfc($|\/cache)/.test(name));
  const before = listing();
  assert.deepEqual(repo.mfc(["status", "--json"]).json.worktrees[0].uncommitted, ["local.example"]);
  assert.deepEqual(listing(), before);
  assert.deepEqual((await landsFrom(work)).filesChanged, ["local.example"]);

  fs.rmSync(repo.path(".env"));
  work.write({ c: "" });
  work.git("add", "-A");
  const { filesChanged, source } = await landsFrom(repo, { remove: true }, "w");
  assert.deepEqual([filesChanged, source.removed], [["c"], true]);
});

test("a copy that was committed before mfc met the worktree is held back", async () => {
  const repo = makeRepo(copying("local.ini"));
  repo.git("branch", "release");
  repo.write({ "local.ini": "mine" });
  const work = addWorktree(repo, "w");
  work.commit({ "local.ini": "mine", c: "" });
  const { error } = await land(work, { branch: "release" });
  assert.deepEqual([error.code, error.problems.map(({ file }) => file)], ["SUSPICIOUS_CHANGE", ["local.ini"]]);
  work.git("rm", "-q", "--cached", "local.ini");
  assert.deepEqual((await landsFrom(work, { branch: "release" })).filesChanged, ["c"]);
});

test("in the main checkout, local settings and dependencies stay out with a warning, and a fixture lands", async () => {
  const repo = makeRepo({ ...copying("local.ini"), "t/t.js": "" });
  const fixture = "t/node_modules/f/i.js";
  repo.write({ "local.ini": "", ".codex/hooks.json": "{}", "node_modules/p/i.js": "", [fixture]: "", c: "" });
  const partly = await landsFrom(repo, { only: ["c"], checks: [`test -d node_modules && test ! -e ${fixture}`] });
  assert.deepEqual(partly.warnings ?? [], []);
  const { filesChanged, warnings } = await landsFrom(repo);
  assert.deepEqual(filesChanged, [fixture]);
  assert.match(warnings.join(), /\.codex\/hooks\.json, local\.ini.*dependencies: node_modules/);
});

test("start brings the ignored files that .worktreeinclude names, and agents' settings, but no worktree", async () => {
  const rules = {
    ".gitignore": "*.key\n.claude/\n.mcp.json\n",
    ".worktreeinclude": "\uFEFF*.key\r\n!b.key\r\nnotes\r\n",
  };
  const repo = makeRepo({ ...START, ...rules });
  const wanted = [
    "deep/a.key",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/hooks/x.sh",
    ".mcp.json",
  ];
  const unwanted = ["b.key", "notes", ".claude/history.jsonl"];
  repo.write(Object.fromEntries([...wanted, ...unwanted].map((file) => [file, "{}"])));
  repo.git("worktree", "add", "-q", ".claude/worktrees/inner");
  repo.write({ ".claude/worktrees/inner/c.key": "" });
  const work = await startIn(repo, "w");
  const present = [...wanted, ...unwanted, ".claude/worktrees"].filter((file) => fs.existsSync(work.path(file)));
  assert.deepEqual([present, work.status()], [wanted, ""]);
});

test("a hook's ignored helper comes along, and post-checkout runs as for git worktree add", async () => {
  const hook = '#!/bin/sh\n. "$(dirname "$0")/_/helper.sh"\n';
  const repo = makeRepo();
  repo.write({
    "ui/.husky/_/.gitignore": "*\n",
    "ui/.husky/_/helper.sh": 'echo "${0##*/} $1 $3 $(cat a.txt)" >> "$BOX/ran"\n',
  });
  for (const name of ["pre-commit", "post-checkout"])
    fs.writeFileSync(repo.path(`ui/.husky/${name}`), hook, { mode: 0o755 });
  repo.commit();
  repo.git("config", "core.hooksPath", "ui/.husky");
  (await startIn(repo, "w")).git("commit", "-q", "--allow-empty", "-m", "Empty");
  assert.deepEqual(repo.noted("ran"), [`post-checkout ${"0".repeat(40)} 1 alpha`, "pre-commit   alpha"]);
});

test("dependencies come from a checkout where they match the commit, or start says that none do", async () => {
  const repo = makeRepo({ ".gitignore": "node_modules\n", "package.json": manifest({ p: "1" }) });
  repo.write({ "node_modules/p/i.js": "" });
  const [first, quiet] = started(repo, "first");
  first.write({ "package.json": manifest({ p: "1", q: "1" }), "node_modules/q/i.js": "q" });
  await landsFrom(first);
  const [second, quietToo] = started(repo, "second");
  assert.deepEqual([quiet, quietToo, second.read("node_modules/q/i.js")], ["", "", "q"]);

  repo.write({ "node_modules/q/package.json": '{"version": "1.0.0"}' });
  repo.commit({ "package-lock.json": JSON.stringify({ packages: { "node_modules/q": { version: "1.1.0" } } }) });
  assert.match(started(repo, "third")[1], /no installed dependencies that match.*lacks q 1\.1\.0/s);
});

test("start notices an install that is behind its manifest or lockfile, for each package manager", () => {
  const node = (version) => ({ "node_modules/p/package.json": JSON.stringify({ version }) });
  const python = (version) => ({ ".venv/pyvenv.cfg": "", [`${SITE}/My_Lib-${version}.dist-info/RECORD`]: "" });
  const pnpm = (version) => `packages:\n\n  '@s/p@${version}':\n    resolution: {integrity: x}\n\n`;
  const forMac = "  fs@1.0.0:\n    resolution: {integrity: y}\n    os: [darwin]\n";
  const cases = [
    [{ "package.json": manifest({ p: "^1" }), "yarn.lock": '"p@^1", p@~1.1:\n  version "1.1.0"\n' }, node],
    [{ "package.json": manifest({ p: "^1" }), "yarn.lock": '"p@npm:^1":\n  version: 1.1.0\n' }, node],
    [{ "pnpm-lock.yaml": pnpm("1.1.0") + forMac }, (version) => ({ "node_modules/.pnpm/lock.yaml": pnpm(version) })],
    [{ "requirements.txt": '-r more.txt\r\nmy.lib[x]==1.1  # why\r\nwin==1; os_name == "nt"\r\n' }, python],
    [{ "uv.lock": '[[package]]\nname = "my-lib"\nversion = "1.1.0"\n' }, python],
    [{ "package.json": manifest({ p: "^1.1 || ^2" }) }, node],
    [{ "requirements-dev.txt": "my-lib>=1.1\nuninstalled\n" }, python],
    [{ "requirements/base.txt": "my-lib==1.1\n", "requirements/next.txt": "my-lib==1.1.5\n" }, python],
    [{ "pyproject.toml": `[project]\ndependencies = ["my_lib (>=1.1,<2)", "win; os_name == 'nt'"]\n` }, python],
    [
      { "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3"\nmy-lib = "^1.1"\nx = {optional = true}\n' },
      python,
    ],
  ];
  for (const [files, installed] of cases) {
    const repo = makeRepo(files);
    repo.write(installed("1.0.0"));
    assert.match(started(repo, "behind")[1], /lacks .*1\.1/);
    repo.git("clean", "-fdq");
    repo.write(installed("1.1.0"));
    assert.equal(started(repo, "current")[1], "");
  }
});

test.slow("start notices a version that is too new, and an override excuses only the package that it names", () => {
  const poetry = (rule) => ({ "pyproject.toml": `[tool.poetry.dependencies]\nlib = "${rule}"\n` });
  const pip = (rule) => ({ "requirements.txt": `lib${rule} \\\r\n  --hash=sha256:00\r\n` });
  const overriding = (name) => ({
    "package.json": JSON.stringify({ dependencies: { p: "^2" }, overrides: { [name]: "1" } }),
  });
  const uv = '[project]\ndependencies = ["lib<2"]\n[tool.uv]\noverride-dependencies = ["Lib>=2"]\n';
  const unmet = [
    ...["<2", ">=1, !=2.1", "~=2.0.0", "==2.0.*", ">2.1", "<=2.0.9"].map(pip),
    ...["^1.4", "2.0", "~2.0"].map(poetry),
    overriding("p-dom"),
  ];
  const met = [
    ...[">=2.1rc1,<10,!=2.0.*,~=2.0", "==2.1.0.*"].map(pip),
    ...["^2.0", "2.1", "~2", "^1 || ^2"].map(poetry),
    ...["p", "**/p", "q>p@2"].map(overriding),
    { "pyproject.toml": uv },
  ];
  for (const files of [...unmet, ...met]) {
    const repo = makeRepo(files);
    repo.write({ ".venv/pyvenv.cfg": "", [`${SITE}/lib-2.1.dist-info/RECORD`]: "" });
    repo.write({ "node_modules/p/package.json": '{"version": "1.0.0"}' });
    assert.equal(/lacks/.test(started(repo, "w")[1]), unmet.includes(files), JSON.stringify(files));
  }
});

test.slow("start notices a missing Python package that a plain install brings, and accepts an override", () => {
  const dev = '[dependency-groups]\ndev = ["pytest", {include-group = "x"}]\n';
  const cases = [
    [{ "pyproject.toml": '[project]\ndependencies = ["httpx[h2]"]\n' }, "httpx"],
    [{ "pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"\n' }, "pytest"],
    [{ "pyproject.toml": dev, "uv.lock": "" }, "pytest"],
    [{ "pyproject.toml": dev }],
    [{ "pyproject.toml": '[project.optional-dependencies]\nall = ["httpx"]\n' }],
    [{ "pyproject.toml": '[tool.poetry.group.docs]\noptional = true\ndependencies = {mkdocs = "*"}\n' }],
    [{ "package.json": JSON.stringify({ dependencies: { p: "^2" }, resolutions: { p: "1.0.0" } }) }],
    [{ "package.json": manifest({ p: "github:shop/p" }) }],
  ];
  for (const [files, missing] of cases) {
    const repo = makeRepo(files);
    repo.write({ ".venv/pyvenv.cfg": "", "node_modules/p/package.json": '{"version": "1.0.0"}' });
    assert.equal(/lacks (\w+)/.exec(started(repo, "w")[1])?.[1], missing, JSON.stringify(files));
  }
});

test("the set-up runs if the checkout was not installed in since its manifest changed, and its output is no work", () => {
  const setup = "echo built > generated";
  const repo = makeRepo({
    ".gitignore": ".venv\n",
    ".mfcrc": JSON.stringify({ worktree: { setup } }),
    "requirements.txt": "p\n",
  });
  repo.write({ ".venv/pyvenv.cfg": "", [`${SITE}/p-1.0.dist-info/RECORD`]: "" });
  assert.equal(fs.existsSync(started(repo, "fresh")[0].path("generated")), false);
  repo.commit({ "requirements.txt": "p\nq\n" });
  const [work] = started(repo, "stale");
  assert.deepEqual([work.read("generated"), work.status()], ["built\n", ""]);
});

test.given(has("git-crypt"), "git-crypt")(
  "under git-crypt, a worktree and the checks see plain text, and none lands",
  async () => {
    const repo = makeRepo();
    repo.git("crypt", "init");
    repo.commit({ ".gitattributes": "*.vault filter=git-crypt diff=git-crypt\n", "a.vault": "first\n" });
    const work = await startIn(repo, "w", { "b.vault": "second\n" });
    assert.equal(work.read("a.vault"), "first\n");
    await landsFrom(repo, { checks: ["grep -q first a.vault && grep -q second b.vault"], remove: true }, "w");
    assert.deepEqual([repo.read("b.vault"), repo.status(), fs.existsSync(work.root)], ["second\n", "", false]);
    assert.match(repo.git("cat-file", "blob", "HEAD:b.vault"), /GITCRYPT/);
    assert.ok(fs.existsSync(repo.path(".git/git-crypt/keys/default")));
  },
);

test.run();
