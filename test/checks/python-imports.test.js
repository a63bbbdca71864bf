import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { mfcrc } from "../support/hooks.js";
import { create, has, makeRepo, plan, test } from "../support/repo.js";
import { land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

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
  assert.match(error.message, /requirements\.txt asks for pylib==2, but a check imported pylib 1\.5\.2 from .*env/);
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
    ["setup.py", (rule) => `setup(install_requires=['pylib${rule}'])\n`],
    ["setup.cfg", (rule) => `[options]\ninstall_requires =\n    pylib${rule}\n`],
    ["environment.yml", (rule) => `dependencies:\r\n  - conda-forge::pylib ${rule}\r\n`],
    ["environment.yml", (rule) => `dependencies:\n  - pylib${rule.replace(">", "")}\n`],
  ];
  const { repo } = project({});
  for (const [at, [file, form]] of forms.entries()) {
    const work = await startIn(repo, `w${at}`, { [file]: form(">=1.6") });
    await refusesFrom(repo, work, "SETUP_FAILED");
    work.write({ [file]: form(">=1.5") });
    assert.equal((await land(work, { dryRun: true })).status, "completed", form(">=1.5"));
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
    "pyproject.toml": '[project.optional-dependencies]\ndocs = ["pylib>=9", "absent"]\n',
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

test.run();
