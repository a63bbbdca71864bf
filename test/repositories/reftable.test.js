import assert from "node:assert/strict";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isGitAtLeast } from "../../scripts/lib/git-version.mjs";
import { create, makeRepo, outerEnvironment, plan, Repo, SIMPLE, START, test } from "../support/repo.js";
import { until, WAIT_FOR_GO } from "../support/repo.js";

const newerGit = outerEnvironment.MFC_TEST_NEWER_GIT;
if (newerGit) process.env.PATH = [path.dirname(newerGit), process.env.PATH].join(path.delimiter);
// Reftable came with 2.45, but a landing can wait for its lock only since 2.47.
const reftableTest = test.given(isGitAtLeast(2, 47), "git 2.47");

const makeReftable = (files = START) => makeRepo(files, ["--ref-format=reftable"]);
const CHECKED = { checks: ["git diff --exit-code HEAD"] };

reftableTest("plans fail and land, on an unborn branch, a linked worktree and a detached HEAD", async () => {
  const repo = makeReftable({});
  repo.script(".git/hooks/pre-commit", 'git diff --cached --name-only >> "$BOX/ran"');
  await repo.lands(plan(create("a.txt", "alpha\n")), CHECKED);
  await repo.refuses("CHECK_FAILED", SIMPLE, { checks: ["false"] });
  repo.git("worktree", "add", "-q", repo.beside("side"));
  const side = new Repo(repo.beside("side"));
  await repo.lands(SIMPLE, { ...CHECKED, branch: "side" });
  side.git("switch", "-q", "--detach");
  const { commit } = await side.lands(plan(create("n", "")), CHECKED);
  assert.deepEqual([side.head(), side.read("a.txt"), side.status()], [commit, "ALPHA\n", ""]);
  assert.deepEqual([repo.noted("ran"), repo.git("for-each-ref", "refs/mfc")], [["a.txt", "a.txt", "a.txt", "n"], ""]);
});

reftableTest("several plans with checks land at once", async () => {
  const repo = makeReftable();
  const names = ["1", "2", "3", "4", "5"];
  const results = await Promise.all(names.map((name) => repo.apply(plan(create(name, name)), CHECKED)));
  for (const { status, error, warnings = [] } of results)
    assert.deepEqual([status, error, warnings], ["completed", undefined, []]);
  assert.deepEqual([repo.git("rev-list", "--count", "HEAD"), repo.status()], ["6", ""]);
  assert.deepEqual([repo.git("for-each-ref", "refs/mfc"), repo.leftovers()], ["", []]);
});

reftableTest("plans wait out a slow landing to make and to drop their own refs", async () => {
  const repo = makeReftable();
  const failing = repo.apply(plan(create("no", "")), {
    checks: ['touch "$BOX/checking"; until test -e "$BOX/waiting"; do sleep 0.02; done; false'],
  });
  await until(() => repo.read("../checking") !== null);
  repo.script(".git/hooks/reference-transaction", `cat > /dev/null; if test "$1" = prepared; then ${WAIT_FOR_GO}; fi`);
  const slow = repo.apply(SIMPLE);
  await until(() => repo.noted("waiting").length > 0);
  const late = repo.apply(plan(create("n", "")), CHECKED);
  // Longer than mfc waits for a lock that is not a landing's.
  await sleep(3000);
  repo.write({ "../go": "" });
  const results = await Promise.all([failing, slow, late]);
  assert.deepEqual(
    results.map(({ error, warnings = [] }) => [error?.code, warnings]),
    [
      ["CHECK_FAILED", []],
      [undefined, []],
      [undefined, []],
    ],
  );
  assert.deepEqual([repo.git("for-each-ref", "refs/mfc"), repo.leftovers()], ["", []]);
});

reftableTest("a table lock that a crashed git left is named, and never removed", async () => {
  const repo = makeReftable();
  repo.write({ ".git/reftable/tables.list.lock": "" });
  assert.match((await repo.refuses("LOCKED", SIMPLE, CHECKED)).error.message, /tables\.list\.lock/);
});

reftableTest("a cherry-pick in progress is seen, though no file marks it", async () => {
  const repo = makeReftable();
  repo.commit({ "b.txt": "one\n" });
  repo.commit({ "b.txt": "two\n" });
  assert.throws(() => repo.git("cherry-pick", "HEAD^"));
  await repo.refuses("OPERATION_IN_PROGRESS", SIMPLE);
});

test.given(isGitAtLeast(2, 56), "git 2.56")("configured hooks do not run for the worktree's upkeep", async () => {
  const repo = makeRepo();
  for (const event of ["post-checkout", "post-index-change"]) repo.git("config", "--add", "hook.x.event", event);
  repo.git("config", "hook.x.command", 'echo ran >> "$BOX/ran" #');
  for (const file of ["x", "y"]) await repo.lands(plan(create(file, "")), { checks: ["true"] });
  assert.deepEqual(repo.noted("ran"), []);
});

test.run();
