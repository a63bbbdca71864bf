import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { create, edit, home, isAlive, makeRepo, plan, rewrite, SIMPLE, START, test, until } from "../support/repo.js";

const note = (word) => `echo ${word} >> "$BOX/notes"`;

test("checks come from .mfcrc, the plan and the options, in that order, and stop at the first failure", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: [{ name: "first", run: note(1) }] }) });
  const result = await repo.refuses(
    "CHECK_FAILED",
    { ...SIMPLE, checks: [note(2), note(1)] },
    { checks: ["echo out; echo a.txt:1 >&2; exit 7", note(4)] },
  );
  assert.deepEqual(repo.noted("notes"), ["1", "2"]);
  assert.deepEqual(
    result.checks.map(({ status, exitCode }) => [status, exitCode]),
    [
      ["passed", 0],
      ["passed", 0],
      ["failed", 7],
    ],
  );
  assert.deepEqual([result.checks[0].name, result.checks[2].output], ["first", "out\na.txt:1\n"]);
  assert.deepEqual([result.status, result.failedAt.file, result.filesChanged], ["rolled_back", "a.txt", ["a.txt"]]);
});

test(".mfcrc is read from the checkout, never from the plan's result", async () => {
  const repo = makeRepo({ ".mfcrc": '{"checks": ["false"]}' });
  await repo.refuses("CHECK_FAILED", plan(rewrite(".mfcrc", "{}")));
  await repo.lands(plan(rewrite(".mfcrc", "{}")), { skipChecks: true, checks: ["false"] });
});

test("a check with paths runs only when one is touched", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": '{"checks": [{"run": "false", "paths": ["src/**/*.ts"]}]}' });
  assert.equal((await repo.lands(SIMPLE)).checks[0].status, "skipped");
  await repo.refuses("CHECK_FAILED", plan(create("src/deep/x.ts", "")));
});

test("a check runs on the commit, in a private folder outside the checkout, under the plan's own ref", async () => {
  const repo = makeRepo();
  const look =
    'git -C "$BOX/repo" gc -q --prune=now; pwd; git rev-parse HEAD "refs/mfc/$MFC_PLAN_ID"; echo "$MFC_BRANCH"; git status --porcelain; git worktree list | wc -l';
  const { commit, checks } = await repo.lands(SIMPLE, { checks: [look] });
  const [folder, ...rest] = checks[0].output.trim().split(/\s+/);
  assert.deepEqual(rest, [commit, commit, "main", "1"]);
  assert.ok(folder.startsWith(home) && !folder.includes("/.git/"), folder);
  assert.equal(fs.statSync(`${folder}/../..`).mode & 0o077, 0);
  assert.equal(repo.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
});

test("a check gets none of git's repository variables", () => {
  const repo = makeRepo();
  const env = {
    GIT_DIR: repo.path(".git"),
    GIT_INDEX_FILE: repo.beside("index"),
    GIT_WORK_TREE: repo.root,
    GIT_PREFIX: "x/",
    GIT_CONFIG_COUNT: "0",
  };
  const { json } = repo.mfc(["apply", "-", "--json", "--check", "env"], { input: SIMPLE, env });
  const local = repo.git("rev-parse", "--local-env-vars").split("\n");
  assert.deepEqual(
    local.filter((name) => json.checks[0].output.includes(`${name}=`)),
    [],
  );
  assert.deepEqual([repo.status(), repo.read("../index")], ["", null]);
});

test("a time-out is a failure, even for a check that then exits with 0, and its children die", async () => {
  const repo = makeRepo();
  const run = `(trap '' TERM; exec sleep 300) & echo $! > "$BOX/child"; trap 'exit 0' TERM; wait`;
  const { checks } = await repo.refuses("CHECK_TIMED_OUT", SIMPLE, { checks: [{ run, timeoutSeconds: 1 }] });
  assert.equal(checks[0].status, "timed_out");
  await until(() => !isAlive(repo.noted("child")[0]));
});

test("a signal or a missing program is a failure", async () => {
  const repo = makeRepo();
  assert.match((await repo.refuses("CHECK_FAILED", SIMPLE, { checks: ["kill -9 $$"] })).error.message, /SIGKILL/);
  assert.match(
    (await repo.refuses("CHECK_FAILED", SIMPLE, { checks: ["no-such-program"] })).checks[0].output,
    /not found/,
  );
});

test("a passing check's background child neither holds the plan up nor survives it", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE, { checks: ['sleep 300 & echo $! > "$BOX/child"; cat'] });
  await until(() => !isAlive(repo.noted("child")[0]));
});

test("the last MiB of output is kept", async () => {
  const { checks } = await makeRepo().lands(SIMPLE, { checks: ["yes | head -c 5000000; echo end"] });
  assert.deepEqual([checks[0].output.length, checks[0].output.endsWith("y\nend\n")], [2 ** 20, true]);
});

test("a check that rewrites a tracked file changes no commit, and is named in a warning", async () => {
  const repo = makeRepo();
  const { warnings } = await repo.lands(SIMPLE, { checks: ["touch a.txt; echo x > b.txt; git commit -qam sneak"] });
  assert.match(warnings.join(), /rewrote b\.txt\./);
  assert.deepEqual(
    [repo.blob("HEAD:b.txt"), repo.read("b.txt"), repo.git("rev-list", "--count", "HEAD")],
    ["beta\n", "beta\n", "2"],
  );
});

test("a dry run checks and shows the diff, and stays planned", async () => {
  const repo = makeRepo();
  const before = repo.snapshot();
  const result = await repo.apply(SIMPLE, { dryRun: true, checks: ["grep ALPHA a.txt"] });
  assert.deepEqual([result.status, result.dryRun, result.commit], ["completed", true, undefined]);
  assert.match(result.diff, /^-alpha\n\+ALPHA$/m);
  assert.deepEqual(repo.snapshot(), before);
  await repo.refuses("CHECK_FAILED", SIMPLE, { dryRun: true, checks: ["false"] });
  const repository = await repo.open();
  assert.deepEqual(
    (await repository.log()).map(({ status }) => status),
    ["planned", "planned"],
  );
  assert.equal((await repository.applyById(result.planId)).status, "completed");
});

test("keep leaves an ordinary branch and worktree, which later plans, gc and a cleared cache leave alone", async () => {
  const repo = makeRepo();
  const { kept, planId } = await repo.apply(SIMPLE, { keep: true, checks: ["echo clue > left; false"] });
  const inKept = (...args) => execFileSync("git", args, { cwd: kept.worktree, encoding: "utf8" }).trim();
  assert.equal(
    (await repo.lands(plan(edit("b.txt", "beta", "x")), { keep: true, checks: ["test ! -e left"] })).kept,
    undefined,
  );
  await (await repo.open()).gc();
  assert.ok(kept.worktree.startsWith(`${repo.root}.worktrees/`), kept.worktree);
  assert.deepEqual(
    [kept.branch, inKept("branch", "--show-current"), inKept("status", "--porcelain")],
    [`mfc/${planId}`, kept.branch, "?? left"],
  );
  assert.deepEqual([repo.blob(`${kept.branch}:a.txt`), repo.read("a.txt")], ["ALPHA\n", "alpha\n"]);
  repo.git("worktree", "remove", "--force", kept.worktree);
});

test.run();
