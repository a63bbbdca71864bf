import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { edit, has, makeRepo, plan, remove, test } from "../support/repo.js";
import { inWorktree, landsFrom, startIn } from "../support/worktrees.js";

const withPython = test.given(has("python3"), "python3");
const SHOP = { ".gitignore": ".venv\n__pycache__\n", "src/shop/__init__.py": "PRICE = 1\n", "src/shop/old.py": "" };
const RAISE = plan(edit("src/shop/__init__.py", "1", "2"), remove("src/shop/old.py"));
const PRICE = "-c 'import shop; print(shop.PRICE)'";

/** The ways in which installers tie an environment to a project's folder. */
const INSTALLS = {
  "a path file": (repo, site) => repo.write({ [`${site}/shop.pth`]: `${repo.path("src")}\n` }),
  "a finder": (repo, site) =>
    repo.write({
      [`${site}/shop.pth`]: "import shop_finder\n",
      [`${site}/shop_finder.py`]: `import sys, importlib.util as u
class Finder:
    def find_spec(name, *rest):
        file = {"shop": "__init__.py", "shop.old": "old.py"}.get(name)
        return file and u.spec_from_file_location(name, "${repo.path("src/shop")}/" + file)
sys.meta_path.append(Finder)\n`,
    }),
  "a link": (repo, site) => fs.symlinkSync(repo.path("src/shop"), repo.path(`${site}/shop`)),
};

function withEnvironment(folder, install = INSTALLS["a path file"]) {
  const repo = makeRepo(SHOP);
  execFileSync("python3", ["-m", "venv", "--without-pip", repo.path(folder)]);
  const site = `${folder}/lib/${fs.readdirSync(repo.path(`${folder}/lib`))[0]}/site-packages`;
  install(repo, site);
  repo.write({ [`${folder}/bin/price`]: `#!${repo.path(folder)}/bin/python\nimport shop; print(shop.PRICE)\n` });
  fs.chmodSync(repo.path(`${folder}/bin/price`), 0o755);
  // This leaves bytecode, which must not be trusted in a copy.
  assert.equal(execFileSync(repo.path(`${folder}/bin/price`)).toString(), "1\n");
  return { repo, site };
}

for (const [way, install] of Object.entries(INSTALLS)) {
  withPython(
    `installed by ${way}, an environment in the checkout or named by a check runs the plan's code`,
    async () => {
      const inside = withEnvironment(".venv", install).repo;
      assert.equal(await inWorktree(inside, `.venv/bin/python -I ${PRICE}; .venv/bin/price`, RAISE), "2\n2");
      const outside = withEnvironment("../env", install).repo;
      const look = `cd "$BOX/env/bin"; ./python ${PRICE}; ./python -c 'import shop.old' 2>/dev/null || echo gone`;
      assert.equal(await inWorktree(outside, look, RAISE), "2\ngone");
    },
  );
}

withPython("an active environment elsewhere is copied, so no install reaches the user's own", () => {
  const { repo, site } = withEnvironment("../env");
  const env = { VIRTUAL_ENV: repo.beside("env"), PATH: `${repo.beside("env/bin")}:${process.env.PATH}` };
  const check = `price; python -I ${PRICE}; for file in "$VIRTUAL_ENV"/lib/*/site-packages/shop.pth; do echo /nowhere > "$file"; done`;
  for (let run = 0; run < 2; run += 1)
    assert.equal(
      repo.mfc(["apply", "-", "--json", "--dry-run", "--check", check], { input: RAISE, env }).json.checks[0].output,
      "2\n2\n",
    );
  assert.equal(repo.read(`${site}/shop.pth`), `${repo.path("src")}\n`);
});

withPython("pip may not make an editable install in an environment of the user's", async () => {
  const { repo, site } = withEnvironment("../env");
  repo.write({
    [`${site}/pip/__main__.py`]: "import pip._internal.commands.install\n",
    [`${site}/pip/_internal/commands/install.py`]: "",
  });
  const pip = '"$BOX/env/bin/python" -m pip install';
  const { error } = await repo.refuses("CHECK_FAILED", RAISE, { checks: [`${pip} -e .`] });
  assert.match(error.problems[0].detail, /would point your own Python/);
  await repo.lands(RAISE, { checks: [`${pip} requests`] });
});

withPython("the user's own sitecustomize still runs", () => {
  const { repo } = withEnvironment("../env");
  repo.write({ "custom/sitecustomize.py": "print('custom')\n" });
  repo.commit();
  const args = ["apply", "-", "--json", "--check", `"$BOX/env/bin/python" ${PRICE}`];
  assert.equal(
    repo.mfc(args, { input: RAISE, env: { PYTHONPATH: repo.path("custom") } }).json.checks[0].output,
    "custom\n2\n",
  );
});

withPython("a project that is installed as a copy draws a warning", async () => {
  const { repo, site } = withEnvironment(".venv");
  const installed = async (info) => {
    repo.write({
      [`${site}/shop-1.dist-info/direct_url.json`]: JSON.stringify({ dir_info: info, url: `file://${repo.root}` }),
    });
    return (await repo.apply(RAISE, { dryRun: true, checks: ["true"] })).warnings.join();
  };
  assert.match(await installed({}), /^shop is installed as a copy/);
  assert.equal(await installed({ editable: true }), "");
});

withPython("start gives an agent an environment of its own, which never lands", async () => {
  const { repo } = withEnvironment("env");
  const work = await startIn(repo, "work", { "src/shop/__init__.py": "PRICE = 33\n" });
  assert.equal(execFileSync(work.path("env/bin/price")).toString(), "33\n");
  assert.deepEqual((await landsFrom(work)).filesChanged, ["src/shop/__init__.py"]);
});

withPython("a worktree that --keep kept runs its own code, whatever lands later", async () => {
  const { repo } = withEnvironment(".venv");
  const { kept } = await repo.apply(RAISE, { keep: true, checks: ["false"] });
  await repo.lands(plan(edit("src/shop/__init__.py", "1", "33")), { checks: ["true"] });
  assert.equal(execFileSync(`${kept.worktree}/.venv/bin/price`).toString(), "2\n");
});

withPython("a Makefile's default for PYTHONPATH holds", async () => {
  const repo = makeRepo({ ...SHOP, Makefile: `export PYTHONPATH ?= src\nall:\n\tpython3 ${PRICE}\n` });
  assert.equal(await inWorktree(repo, "make -s", RAISE), "2");
});

test.run();
