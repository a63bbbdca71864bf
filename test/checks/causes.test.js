import assert from "node:assert/strict";
import { mfcrc } from "../support/hooks.js";
import { makeRepo, SIMPLE, START, test } from "../support/repo.js";

test("a failure names a missing command, or an ignored file that the worktree lacks", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "dist\nbuild\n.env\n_version.py\n", "pkg/shop/x": "" });
  repo.write({ "pkg/dist/node/index.js": "", "build/log": "", ".env": "", "pkg/shop/_version.py": "" });
  const hints = {
    "no-such-runner test": /command `no-such-runner` does not exist/,
    ".venv/bin/python -m pytest": /command `\.venv\/bin\/python` does not exist/,
    "cat .env": /names \.env, .*add "\.env" to worktree\.copy/,
    "node -e 'require(\"./pkg/dist/node/index\")'": /add "pkg\/dist" to/,
    "echo \"No module named 'shop._version'\"; false": /add "pkg\/shop\/_version\.py" to/,
    "echo 'the build could not find dist/other.js'; false": /^Fix what it reports/,
    "echo 'user: not found'; false": /^Fix what it reports/,
  };
  for (const [check, hint] of Object.entries(hints))
    assert.match((await repo.refuses("CHECK_FAILED", SIMPLE, { checks: [check] })).error.hint, hint);
});

test("doctor --checks runs the checks on the tip, logs no plan, and exits 1 if one cannot pass", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "dist\n" });
  repo.write({ "a.txt": "mine\n", dist: "" });
  const doctor = (...checks) => (repo.write(mfcrc({ checks })), repo.mfc(["doctor", "--checks", "--json"]));
  const good = doctor({ run: "cat a.txt", paths: ["docs"] }, { run: "false", passFiles: true });
  assert.deepEqual(
    [good.status, good.json.problems, good.json.checkRun.checks.map(({ output }) => output)],
    [0, [], ["", "alpha\n"]],
  );
  const bad = doctor("cat dist");
  assert.deepEqual([bad.status, bad.json.checkRun.error.code], [1, "CHECK_FAILED"]);
  assert.match(repo.mfc(["doctor", "--checks"]).stdout, /add "dist" to worktree\.copy/);
  assert.equal(doctor({ run: "no-such-formatter", passFiles: true }).status, 1);
  const plain = repo.mfc(["doctor", "--json"]);
  assert.deepEqual([plain.status, plain.json.checkRun], [0, undefined]);
  assert.match(plain.json.problems.join(), /no-such-formatter is not installed/);
  assert.deepEqual([await (await repo.open()).log(), repo.leftovers()], [[], []]);
});

test("init finds each language's checks, and warns of a command that cannot run", async () => {
  const init = async (files) => (await makeRepo({ ...START, ...files }).open()).init();
  const commands = async (files) => {
    const { checks, worktree } = (await init(files)).config;
    return [...checks.map(({ run }) => run), worktree?.setup];
  };
  const python = { "pyproject.toml": "[build-system]\n[tool.pytest]\n" };
  const venv = { "env/pyvenv.cfg": "", "env/bin/pip": "" };
  assert.deepEqual(await commands({ ...python, ...venv }), [
    "env/bin/python -m pytest",
    "env/bin/python -m pip install -e .",
  ]);
  assert.deepEqual(await commands({ ...python, "uv.lock": "" }), ["uv run python -m pytest", "uv sync --inexact"]);
  assert.deepEqual(await commands({ "setup.py": "", "tests/test_a.py": "import unittest" }), [
    "python3 -m unittest discover -s tests",
    undefined,
  ]);
  assert.deepEqual(await commands({ "Cargo.toml": "[workspace]", "go.mod": "module a" }), [
    "cargo test --workspace",
    "go test ./...",
    undefined,
  ]);
  assert.deepEqual(await commands({ Makefile: "check: all\n" }), ["make check", undefined]);

  const scripts = { lint: "node lint.js", test: "CI=1 no-such-runner test" };
  assert.deepEqual((await init({ "package.json": JSON.stringify({ scripts }) })).warnings, [
    "`npm run test` cannot run, since no-such-runner is not installed. Install it, or change the command in .mfcrc.",
  ]);
});

test.run();
