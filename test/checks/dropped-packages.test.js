import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mfcrc } from "../support/hooks.js";
import { makeRepo, plan, rewrite, SIMPLE, START, test } from "../support/repo.js";
import { inWorktree, land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const asking = (...names) => JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, "*"])) });
const SITE = ".venv/lib/python3.12/site-packages";

function nodeProject(names, more) {
  const repo = makeRepo({ ...START, ".gitignore": "node_modules\n", "package.json": asking(...names), ...more });
  repo.write(Object.fromEntries(names.map((name) => [`node_modules/${name}/package.json`, "{}"])));
  return repo;
}

function distribution(name, files, ...requires) {
  return {
    ...Object.fromEntries(files.map((file) => [`${SITE}/${file}`, ""])),
    [`${SITE}/${name}-1.dist-info/RECORD`]: files.map((file) => `${file},sha256=x,1\r\n`).join(""),
    [`${SITE}/${name}-1.dist-info/METADATA`]: requires.map((line) => `Requires-Dist: ${line}\n`).join(""),
  };
}

test("work that drops a package by hand cannot pass on the copy that is still installed", async () => {
  const repo = nodeProject(["p", "q"], mfcrc({ checks: ["test -d node_modules/p"] }));
  const work = await startIn(repo, "w", { "package.json": asking("q") });
  await refusesFrom(repo, work, "CHECK_FAILED");
  work.git("commit", "-qam", "Drop p");
  await refusesFrom(repo, work, "CHECK_FAILED");
  work.write({ "package.json": asking("p") });
  assert.match((await landsFrom(work)).warnings.join(), /No manifest asks for q any more/);
  assert.equal(work.read("node_modules/q/package.json"), "{}");
});

test.slow("work that began before a package was dropped cannot pass on it afterwards", async () => {
  const repo = nodeProject(["p", "q"], mfcrc({ checks: ["test ! -e uses-p || test -d node_modules/p"] }));
  const [drops, uses] = [
    await startIn(repo, "drops", { "package.json": asking("q") }),
    await startIn(repo, "uses", { "uses-p": "" }),
  ];
  await landsFrom(drops);
  await refusesFrom(repo, uses, "CHECK_FAILED");
  repo.commit({ "package.json": asking("p", "q") });
  await landsFrom(uses);
});

test.slow("a drop that failed the checks is not held against later work", async () => {
  const repo = nodeProject(["p"], mfcrc({ checks: ["test -d node_modules/p"] }));
  await refusesFrom(repo, await startIn(repo, "w", { "package.json": asking() }), "CHECK_FAILED");
  repo.commit({ "package.json": asking() });
  await repo.lands(SIMPLE);
});

test.slow("a manifest that does not parse drops nothing", async () => {
  const repo = nodeProject(["p"], mfcrc({ worktree: { setup: "true" } }));
  const work = await startIn(repo, "w", { "package.json": "{" });
  const { checks } = await land(work, { dryRun: true, checks: ["ls node_modules"] });
  assert.equal(checks.at(-1).output, "p\n");
});

test.slow("a package that is dropped by an edit in the target's own checkout goes too", async () => {
  const repo = nodeProject(["p"], mfcrc({ checks: ["test -d node_modules/p"] }));
  repo.write({ "package.json": asking() });
  assert.equal(repo.mfc(["land", "-m", "Drop p", "--json"]).json.error.code, "CHECK_FAILED");
});

test.slow(
  "a dropped module stays if another package or manifest needs it, and is back for the next change",
  async () => {
    const dropped = ["@s/gone", "chain", "deep", "direct", "moved", "peer", "via-kept", "via-gone"];
    const repo = nodeProject(["kept", ...dropped], {
      ...mfcrc({ worktree: { setup: "true" } }),
      "web/package.json": asking("moved"),
    });
    const optionalPeer = { peerDependencies: { peer: "*" }, peerDependenciesMeta: { peer: { optional: true } } };
    repo.write({
      "node_modules/kept/package.json": JSON.stringify({ dependencies: { direct: "*" }, ...optionalPeer }),
      "node_modules/kept/node_modules/inner/package.json": asking("deep"),
      "node_modules/direct/package.json": asking("via-kept"),
      "node_modules/chain/package.json": asking("via-gone"),
    });
    const list = "cd node_modules; echo $(ls -d [a-z]* @s/* 2>/dev/null)";
    const left = await inWorktree(repo, list, plan(rewrite("package.json", asking("kept"))));
    assert.equal(left, "deep direct kept moved via-kept");
    assert.deepEqual((await inWorktree(repo, list)).split(" ").toSorted(), ["kept", ...dropped].toSorted());
  },
);

test.slow("a name that is not UTF-8 on the checkout's branch does not stop a landing on another", async () => {
  const repo = nodeProject(["p"]);
  repo.git("switch", "-qc", "other");
  const input = Buffer.from(`100644 ${repo.git("rev-parse", "HEAD:package.json")}\tcaf\xe9\n`, "latin1");
  execFileSync("git", ["update-index", "--index-info"], { cwd: repo.root, input });
  repo.git("commit", "-qm", "Add a Latin-1 name");
  assert.ok((await repo.apply(SIMPLE, { branch: "main", checks: ["test -d node_modules/p"] })).commit);
});

test.slow("the set-up command can bring a dropped package back", async () => {
  const repo = nodeProject(["p"], mfcrc({ worktree: { setup: "mkdir -p node_modules/p" } }));
  for (const _ of [1, 2])
    assert.equal(await inWorktree(repo, "find node_modules/p", plan(rewrite("package.json", "{}"))), "node_modules/p");
});

test.slow("a dropped Python package goes with all its files, and with no others", async () => {
  const names = ["My.Lib", "ns-a", "h2", "brotli", "pip", "web[http2]"];
  const forms = {
    "requirements.txt": (all) => `# Pinned\r\n${all.map((name) => `${name}==1\r\n`).join("")}`,
    "requirements-dev.txt": (all) => Buffer.from(`\ufeff${all.join("\r\n")}`, "utf16le"),
    "pyproject.toml": (all) => `[project]\ndependencies = ${JSON.stringify(all)}\n`,
    "setup.py": (all) => `setup(install_requires=${JSON.stringify(all)})\n`,
    Pipfile: (all) =>
      `[packages]\n${all.map((name) => `"${name.replace(/\[.*/, "")}" = {extras = ["http2"]}\n`).join("")}`,
  };
  for (const [file, form] of Object.entries(forms)) {
    const repo = makeRepo({
      ...START,
      ".gitignore": ".venv\n",
      [file]: form(names),
      ...mfcrc({ worktree: { setup: "true" } }),
    });
    repo.write({
      ".venv/pyvenv.cfg": "",
      "../outside": "mine",
      ...distribution("my_lib", ["lib/__init__.py", "../../../bin/lib"]),
      [`${SITE}/lib/__pycache__/x.pyc`]: "",
      ...distribution("ns_a", ["ns/a.py"]),
      ...distribution("ns_b", ["ns/b.py"]),
      ...distribution("h2", ["h2.py"]),
      ...distribution("brotli", ["brotli.py"]),
      ...distribution("pip", ["pip.py"]),
      ...distribution("web", ["web.py"], 'h2 ; extra == "http2"', "brotli; extra == 'br'"),
    });
    repo.write({ [`${SITE}/brotli-1.dist-info/RECORD`]: `brotli.py,,\n${repo.beside("outside")},,\n` });
    const list = `cd ${SITE}; echo $(find . ../../../bin -type f ! -path '*-info/*')`;
    const work = await startIn(repo, "w", { [file]: form(names.slice(-1)) });
    const left = (await land(work, { dryRun: true, checks: [list] })).checks.at(-1).output.trim();
    assert.deepEqual(left.split(" ").toSorted(), ["./h2.py", "./ns/b.py", "./pip.py", "./web.py"], file);
    assert.deepEqual([repo.read("../outside"), repo.read(`${SITE}/lib/__init__.py`)], ["mine", ""]);
  }
});

test.run();
