import assert from "node:assert/strict";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { isAlive, makeRepo, NINE_LINES, START, test, until, WAIT_FOR_GO } from "../support/repo.js";

const run = async (repo, script, options) => (await repo.open()).run(["sh", "-c", script], options);

test("all that the command changed lands as one checked commit", async () => {
  const repo = makeRepo({
    ...START,
    d: "file\n",
    ".gitignore": "*.log\n",
    ".mfcrc": '{"worktree": {"copy": [".env"]}}',
  });
  repo.write({ ".env": "secret\n", "node_modules/p/i.js": "", untracked: "" });
  const script =
    "echo A > a.txt; chmod +x a.txt; mv b.txt c.txt; rm d; mkdir d; ln -s x d/l; echo log > x.log; cat .env; echo > node_modules/n";
  const { checks, filesChanged, planId } = await run(repo, script, { checks: ["test ! -e x.log && cat a.txt"] });
  assert.deepEqual(
    checks.map((check) => check.output),
    ["secret\n", "A\n"],
  );
  assert.deepEqual(filesChanged.toSorted(), ["a.txt", "b.txt", "c.txt", "d", "d/l"]);
  assert.match(repo.git("ls-tree", "HEAD", "a.txt"), /^100755/);
  assert.deepEqual([repo.read("x.log"), repo.git("rev-list", "--count", "HEAD"), repo.leftovers()], [null, "2", []]);
  assert.equal((await (await repo.open()).show(planId)).files.length, 5);
});

test("it gets its arguments as they are, the current folder and standard input", () => {
  const repo = makeRepo({ "sub/x": "" });
  const args = [
    "run",
    "-m",
    "mine",
    "--",
    "sh",
    "-c",
    'cat > in; printf "%s|" "$@" > args; echo said | tr a-z A-Z',
    "sh",
    "$(a) b",
    "--json",
    "-m",
    "007",
  ];
  const { status, stdout } = repo.mfc(args, { cwd: "sub", input: "typed" });
  assert.deepEqual([status, repo.read("sub/in"), repo.read("sub/args")], [0, "typed", "$(a) b|--json|-m|007|"]);
  assert.match(stdout, /^SAID\n[^]*Landed/);
  assert.equal(repo.git("log", "-1", "--format=%s"), "mine");
  assert.equal(repo.mfc(["run"]).status, 2);
});

test("commits that the command makes become one, and no change makes none", async () => {
  const repo = makeRepo();
  await run(
    repo,
    "for n in 1 2; do echo $n > $n; git add $n; git commit -qm $n; done; echo 3 > 3; git update-index --assume-unchanged a.txt; echo > a.txt",
  );
  assert.deepEqual(
    [repo.git("diff", "--name-only", "HEAD~"), repo.git("rev-list", "--count", "HEAD")],
    ["1\n2\n3\na.txt", "2"],
  );
  const { status, commit } = await run(repo, "true");
  assert.deepEqual([status, commit], ["completed", undefined]);
});

test("a failure of the command, a check or a rule changes nothing", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": '{"protect": ["b.txt"]}' });
  const { status, error } = await repo.staysPut("COMMAND_FAILED", () => run(repo, "rm a.txt; echo why; exit 3"));
  assert.deepEqual([status, error.problems[0].detail], ["rolled_back", "why"]);
  await repo.staysPut("COMMAND_FAILED", async () => (await repo.open()).run(["no-such-program"]));
  await repo.staysPut("COMMAND_FAILED", () => run(repo, 'cd ..; rm -rf "$OLDPWD"'));
  await repo.staysPut("CHECK_FAILED", () => run(repo, "rm a.txt", { checks: ["false"] }));
  await repo.staysPut("PROTECTED_PATH", () => run(repo, "rm b.txt"));
  await repo.staysPut("SUSPICIOUS_CHANGE", () => run(repo, "git init -q n; git -C n commit -q --allow-empty -m x"));
  assert.match((await run(repo, "rm a.txt", { dryRun: true })).diff, /-alpha/);
  const { kept } = await run(repo, "echo half > half; exit 1", { keep: true });
  assert.equal(repo.blob(`${kept.branch}:half`), "half\n");
});

test("uncommitted edits stop it, and its work can then be applied by id", async () => {
  const repo = makeRepo({ f: NINE_LINES });
  repo.write({ f: NINE_LINES.replace("9", "mine") });
  const { planId } = await repo.staysPut("UNCOMMITTED_CHANGES", () => run(repo, "sed s/1/one/ f > t; mv t f"));
  await (await repo.open()).applyById(planId, { dirty: "merge" });
  assert.deepEqual(
    [repo.blob("HEAD:f"), repo.read("f")],
    [NINE_LINES.replace("1", "one"), NINE_LINES.replace("1", "one").replace("9", "mine")],
  );
});

test("a commit made while it runs is kept", async () => {
  const repo = makeRepo({ f: NINE_LINES });
  const meanwhile = (from, to) => `(cd "$BOX/repo"; sed s/${from}/${to}/ f > t; mv t f; git commit -qam user)`;
  await run(repo, `${meanwhile(9, "user")}; sed s/1/one/ f > t; mv t f`);
  assert.equal(repo.read("f"), NINE_LINES.replace("1", "one").replace("9", "user"));
  assert.equal((await run(repo, `${meanwhile(5, "user")}; sed s/5/five/ f > t; mv t f`)).error.code, "MERGE_CONFLICT");
});

for (const [how, stop] of Object.entries({ interrupted: (pid) => process.kill(pid, "SIGINT"), killed: killTree })) {
  test(`${how} half way, it changes nothing and the command ends`, async () => {
    const repo = makeRepo();
    const before = repo.snapshot();
    const { pid, ended } = repo.start(["run", "--", "sh", "-c", `rm a.txt; ${WAIT_FOR_GO}`]);
    await until(() => repo.noted("waiting").length > 0);
    stop(pid);
    assert.equal((await ended).status, how === "killed" ? null : 130);
    await until(() => !isAlive(repo.noted("waiting")[0]));
    assert.equal(repo.mfc(["log", "--json"]).json[0].status, "rolled_back");
    assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
  });
}

test.run();
