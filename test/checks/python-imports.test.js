import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { mfcrc } from "../support/hooks.js";
import { create, has, makeRepo, plan, remove, rewrite, test } from "../support/repo.js";
import { source } from "../support/source.js";
import { inWorktree, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const { meets } = source;
const withPython = test.given(has("python3"), "python3");
const CHECK = '"$BOX/env/bin/python" main.py';

/** A project whose check names a Python outside the checkout, which mfc neither copies nor knows of, as with conda. */
function project(files, folder = "../env") {
  const repo = makeRepo({
    "main.py": "import lib\n",
    ".gitignore": ".venv\n__pycache__\n",
    ...mfcrc({ checks: [CHECK] }),
    ...files,
  });
  execFileSync("python3", ["-m", "venv", "--without-pip", repo.path(folder)]);
  const site = `${folder}/lib/${fs.readdirSync(repo.path(`${folder}/lib`))[0]}/site-packages`;
  const install = (name, version, { module = name, code = "", needs } = {}) =>
    repo.write({
      [`${site}/${module}/__init__.py`]: code,
      [`${site}/${name}-${version}.dist-info/RECORD`]: `${module}/__init__.py,,\n`,
      [`${site}/${name}-${version}.dist-info/METADATA`]: needs ? `Requires-Dist: ${needs}\n` : "",
      [`${site}/${name}-${version}.dist-info/INSTALLER`]: "conda\n",
      [`${site}/${name}-${version}.dist-info/direct_url.json`]: '{"dir_info": {}, "url": "file:///build"}',
    });
  install("PyLib", "1.5.2", { module: "lib" });
  return { repo, install, site };
}

withPython("a check that imported another version than the work asks for does not pass", async () => {
  const { repo, install, site } = project({ "requirements.txt": "pylib==1.5.2\n" });
  const work = await startIn(repo, "w", { "requirements.txt": "pylib==2\n" });
  const { error } = await refusesFrom(repo, work, "SETUP_FAILED");
  assert.match(error.message, /requirements\.txt asks for pylib==2, but a check imported pylib 1\.5\.2 with .*env/);
  fs.rmSync(repo.path(`${site}/PyLib-1.5.2.dist-info`), { recursive: true });
  install("PyLib", "2.0", { module: "lib" });
  await landsFrom(work);
});

withPython.slow("that holds for each kind of manifest, and only if the version is wrong", async () => {
  const forms = [
    ["pyproject.toml", (rule) => `[project]\ndependencies = ["pylib${rule}"]\n`],
    ["pyproject.toml", (rule) => `[project.optional-dependencies]\ntest = ["pylib${rule}"]\n`],
    ["pyproject.toml", (rule) => `[dependency-groups]\ntest = ["pylib${rule}", {include-group = "x"}]\n`],
    ["requirements/dev.txt", (rule) => `\ufeffPyLib${rule}  # why\r\n`],
    ["requirements.txt", (rule) => `pylib${rule}; os_name == "posix"\npylib==9; os_name == "nt"\n`],
    ["setup.py", (rule) => `setup(install_requires=['pylib${rule}'])\n`],
    ["setup.cfg", (rule) => `[options]\ninstall_requires =\n    pylib${rule}\n`],
    ["environment.yml", (rule) => `dependencies:\r\n  - conda-forge::pylib ${rule}\r\n`],
    ["environment.yml", (rule) => `dependencies:\n  - pylib${rule.replace(">", "")}\n`],
  ];
  const { repo } = project({});
  for (const [at, [file, form]] of forms.entries()) {
    repo.commit({ [file]: form(">=1") });
    const work = await startIn(repo, `w${at}`, { [file]: form(">=1.6") });
    await refusesFrom(repo, work, "SETUP_FAILED");
    work.write({ [file]: form(">=1.5") });
    await landsFrom(work);
  }
});

withPython.slow(
  "a version that the target asked for earlier counts too, unless there is a set-up command",
  async () => {
    const { repo } = project({ "requirements.txt": "pylib>=2\n" });
    await repo.refuses("SETUP_FAILED", plan(create("new.txt", "")));
    repo.commit(mfcrc({ checks: [CHECK], worktree: { setup: "true" } }));
    await repo.lands(plan(create("new.txt", "")));
  },
);

withPython.slow("what cannot have misled the check is let through", async () => {
  const { repo, install } = project({ "requirements-docs.txt": "pylib==9\n" });
  install("idle", "1");
  const work = await startIn(repo, "w", {
    "requirements.txt": "idle==2\nabsent==1\n",
    "requirements-docs.txt": "pylib==10\n",
    "docs/requirements.txt": "pylib==9\n",
    "pyproject.toml": '[project.optional-dependencies]\noldest = ["pylib==1.0"]\n',
    "environment.yml": "dependencies:\n  - pylib=1.0\n",
  });
  await landsFrom(work);
  // A tool in an environment of its own may need other versions than the project does.
  repo.write({ "../env/pipx_metadata.json": "{}" });
  await landsFrom(await startIn(repo, "tool", { "requirements.txt": "pylib==2\n" }));
});

withPython.slow("a dropped package may be imported only for a package that needs it", async () => {
  const { repo, install } = project({ "requirements.txt": "pylib\nweb\nidle\n" });
  install("web", "1", { code: "import lib\n", needs: "PyLib" });
  install("idle", "1");
  const work = await startIn(repo, "w", { "requirements.txt": "web\n" });
  assert.match((await refusesFrom(repo, work, "SETUP_FAILED")).error.message, /no manifest asks for pylib any more/);
  work.write({ "main.py": "import web\n" });
  await landsFrom(work);
  await repo.refuses("SETUP_FAILED", plan(create("web.py", "import idle\n")));
});

withPython.slow("the version of an extra counts in a copied environment too", async () => {
  const asking = (rule) => ({ "pyproject.toml": `[project.optional-dependencies]\ntest = ["pylib${rule}"]\n` });
  const { repo } = project({ ...asking(">=1"), ...mfcrc({ checks: [".venv/bin/python main.py"] }) }, ".venv");
  await refusesFrom(repo, await startIn(repo, "w", asking(">=2")), "SETUP_FAILED");
  await landsFrom(await startIn(repo, "other", asking(">=1.5")));
});

withPython.slow("a subproject's own environment is compared with its own manifest", async () => {
  const { repo } = project({
    "requirements.txt": "pylib==1.0\n",
    "api/requirements.txt": "pylib==1.5.2\n",
    "api/main.py": "import lib\n",
    ...mfcrc({ checks: [`cd api && ${CHECK}`] }),
  });
  await repo.lands(plan(create("new.txt", "")));
  await refusesFrom(repo, await startIn(repo, "w", { "api/requirements.txt": "pylib==2\n" }), "SETUP_FAILED");
});

withPython.slow("a dropped package is not confused with one of the same name, or in the same folder", async () => {
  const { repo, install } = project({
    "main.py": "import lib, corp.a\n",
    "requirements.txt": "pylib\na\nb\n",
    "package.json": '{"dependencies": {"pylib": "*"}}',
  });
  for (const name of ["a", "b"]) install(name, "1", { module: `corp/${name}` });
  await landsFrom(await startIn(repo, "w", { "requirements.txt": "pylib\na\n", "package.json": null }));
});

withPython.slow("a package with no list of files, as Debian installs them, is recognised", async () => {
  const { repo, site } = project({ "main.py": "import old\n", "requirements.txt": "python-old\n" });
  repo.write({ [`${site}/old.py`]: "", [`${site}/python_old-1.egg-info/top_level.txt`]: "old\n" });
  await refusesFrom(repo, await startIn(repo, "w", { "requirements.txt": "" }), "SETUP_FAILED");
});

withPython.slow("a refusal is not repeated for the next change, and Python's output stays as it is", async () => {
  const { repo } = project({ "requirements.txt": "pylib==2\n" });
  await repo.refuses("SETUP_FAILED", plan(create("new.txt", "")));
  await landsFrom(await startIn(repo, "w", { Makefile: "PYTHONPATH ?= .\n", "main.py": "" }));
  const fromNowhere = `mkdir gone; cd gone; rmdir ../gone; "$BOX/env/bin/python" -c 'print(1)' 2>&1`;
  assert.equal(await inWorktree(repo, fromNowhere, plan(remove("Makefile"))), "1");
});

test("a change to environment.yml needs no install", async () => {
  const repo = makeRepo({ ".gitignore": "node_modules\n", "environment.yml": "", ...mfcrc({ checks: ["true"] }) });
  repo.write({ "node_modules/p/package.json": "{}" });
  assert.deepEqual((await repo.lands(plan(rewrite("environment.yml", "hosts:\n  - a\n")))).warnings, []);
});

test("versions are in Python's order, however they are spelt", () => {
  const rising = "1.0.dev1 1.0a1 1.0a2.dev1 1.0a2 1.0b1 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 1.0.1 1.10 1!0.1".split(
    " ",
  );
  for (const [at, one] of rising.entries())
    for (const [place, other] of rising.entries())
      assert.deepEqual(
        [meets(one, ">=", other), meets(one, "==", other)],
        [at >= place, at === place],
        `${one} ${other}`,
      );
  for (const clause of [
    "2023.7.22 == 2023.07.22",
    "1.0.0b1 == 1.0-beta.1",
    "1+cpu == 1.0.*",
    "0.2.9 ^ 0.2",
    "1.2.9 ~ 1.2.1",
    "1.9 ~= 1.2",
  ])
    assert.ok(meets(...clause.split(" ")), clause);
  for (const clause of [
    "2.0rc1 < 2",
    "0.3 ^ 0.2",
    "2.0 ^ 1.2",
    "1.3 ~ 1.2.1",
    "2.0 ~= 1.2",
    "1.3 ~= 1.2.1",
    "1.1 == 1.0.*",
  ])
    assert.ok(!meets(...clause.split(" ")), clause);
});

test.run();
