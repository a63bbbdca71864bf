import assert from "node:assert/strict";
import { buildRepo, task, templated } from "../support/builds.js";
import { test } from "../support/repo.js";

const TWO =
  templated("T-2", "y", { depends_on: ["T-1"], status: "pending" }) + templated("T-1", "x", { status: "pending" });
const validation = (command, expected) => ({ validation: { command, expected } });

test("templates land as one commit, in which the tasks are ticked", () => {
  const repo = buildRepo(TWO + task("T-3", "DELETE", "b.txt") + templated("T-0", "old", { status: "complete" }));
  repo.write({ "a.txt": "uncommitted\n" });
  const { status, stdout } = repo.mfc(["build", "tasks.md", "-m", "The lot"]);
  assert.equal(status, 0);
  assert.match(stdout, /3 of 3 tasks, 1 skipped[^]*✓ T-1[^]*✓ T-2[^]*Landed \w+ on main/);
  assert.deepEqual(
    [repo.subjects(), repo.branches(), repo.status(), repo.leftovers()],
    [["The lot", "start"], ["main"], " M a.txt", []],
  );
  assert.deepEqual(
    ["x", "y", "b.txt", "old"].map((file) => repo.read(file)),
    ["T-1\n", "T-2\n", null, null],
  );
  assert.doesNotMatch(repo.read("tasks.md"), /pending/);
  assert.equal(repo.mfc(["undo"]).status, 0);
  assert.equal(repo.git("diff", "--stat", "HEAD~2", "HEAD"), "");
});

test("a dry run shows the order, the commands and the mismatches, and starts nothing", async () => {
  const repo = buildRepo(
    TWO + task("T-3", "UPDATE", "gone", validation("make test")) + task("T-4", "CREATE", "a.txt"),
    "put('x')",
  );
  const before = repo.snapshot();
  const { stdout } = repo.mfc(["build", "tasks.md", "--dry-run"]);
  assert.match(
    stdout,
    /T-1[^]*T-2.*after T-1[^]*\$ make test[^]*update gone, which does not exist[^]*create a\.txt, which already exists/,
  );
  assert.deepEqual([repo.snapshot(), repo.calls(), await (await repo.open()).listBuilds()], [before, [], []]);
});

test("what could never be built is refused before anything starts", async () => {
  const refused = (code, tasks, prepare) => {
    const repo = buildRepo(TWO + tasks, undefined, { config: { protect: ["secret"] } });
    prepare?.(repo);
    return repo.staysPut(code, () => repo.build());
  };
  await refused("MISSING_CONTENT", task("T-3", "UPDATE", "a.txt", { code_template: "// add this" }));
  await refused("FILE_EXISTS", templated("T-3", "a.txt"));
  await refused("FILE_EXISTS", templated("T-3", "x"));
  await refused("PROTECTED_PATH", templated("T-3", "secret"));
  await refused("INVALID_PATH", templated("T-3", "../out"));
  await refused("UNCOMMITTED_CHANGES", "", (repo) => repo.write({ x: "mine\n" }));
});

test("a validation's exit status decides, and expected adds to it", async () => {
  const outcome = async (command, expected, options) => {
    const repo = buildRepo(templated("T-1", "x") + task("T-2", "VERIFY", undefined, validation(command, expected)));
    const build = await repo.build(options);
    assert.equal(repo.read("x"), build.status === "completed" ? "T-1\n" : null);
    return [build.error?.code, ...build.warnings].join();
  };
  assert.equal(await outcome("cat x", "stdout contains 'T-1'"), "");
  assert.equal(await outcome("echo T-1 >&2", "stdout contains 'T-1'"), "CHECK_FAILED");
  assert.equal(await outcome("echo OK; false", "OK"), "CHECK_FAILED");
  assert.equal(await outcome("exit 3", "exit code 3"), "");
  assert.match(await outcome("true", "It looks nice"), /^,T-2: Only the exit status/);
  assert.equal(await outcome("false", undefined, { skipValidation: true }), "");
});

test("the project's checks and hooks run once, on the whole result", async () => {
  const repo = buildRepo(TWO, undefined, { config: { checks: ['cat x y >> "$BOX/checked"'] } });
  repo.script(".git/hooks/pre-commit", 'echo hook >> "$BOX/checked"');
  await repo.build();
  assert.deepEqual(repo.noted("checked"), ["hook", "T-1", "T-2"]);
});

test("a failure with no generator stops at once, and leaves no branch if nothing was finished", async () => {
  const repo = buildRepo(templated("T-1", "x", validation("false")));
  const { status, attempts } = await repo.staysPut("CHECK_FAILED", () => repo.build());
  assert.deepEqual([status, attempts.length], ["failed", 1]);
});

test("if the branch moves, the build is made again on it and checked again", async () => {
  const move = 'test -e "$BOX/repo/user" || (cd "$BOX/repo" && echo u > user && git add user && git commit -qm user)';
  for (const commitPerTask of [false, true]) {
    const repo = buildRepo(TWO, undefined, {
      config: { checks: [`ls -m x y user >> "$BOX/checked" 2>/dev/null; ${move}`] },
    });
    const { commit } = await repo.build({ commitPerTask });
    assert.deepEqual([commit, repo.noted("checked"), repo.branches()], [repo.head(), ["x, y", "user, x, y"], ["main"]]);
    assert.deepEqual(repo.subjects().slice(commitPerTask ? 2 : 1), ["user", "start"]);
  }
});

test("with --commit-per-task the branch moves once, and only if the whole passes", async () => {
  const repo = buildRepo(TWO, undefined, { config: { checks: [{ run: 'test -e "$BOX/good"', paths: ["x"] }] } });
  const failed = await repo.build({ commitPerTask: true });
  assert.deepEqual(
    [failed.error.code, repo.subjects(), repo.branches()],
    ["CHECK_FAILED", ["start"], ["main", failed.buildBranch]],
  );
  repo.write({ "../good": "" });
  await (await repo.open()).resumeBuild();
  assert.deepEqual(
    ["HEAD~", "HEAD"].map((commit) => repo.git("show", "--format=", "--name-only", commit)),
    ["tasks.md\nx", "tasks.md\ny"],
  );
  assert.deepEqual([repo.git("reflog", "main").split("\n").length, repo.status()], [2, ""]);
});

test("--no-auto-commit leaves a checked result on its branch, until it is cancelled", async () => {
  const repo = buildRepo(TWO, undefined, { config: { checks: ['cat y >> "$BOX/checked"'] } });
  const { status, json } = repo.mfc(["build", "tasks.md", "--no-auto-commit", "--json"]);
  assert.deepEqual(
    [status, repo.subjects(), repo.noted("checked"), repo.blob(`${json.buildBranch}:y`)],
    [0, ["start"], ["T-2"], "T-2\n"],
  );
  assert.doesNotMatch(repo.blob(`${json.buildBranch}:tasks.md`), /pending/);
  assert.equal(repo.mfc(["build", "cancel", json.id, "--json"]).json.status, "cancelled");
  assert.deepEqual(repo.branches(), ["main"]);
});

test("--only runs one task, and a list that is being edited is not ticked", async () => {
  const repo = buildRepo(TWO);
  await repo.staysPut("UNKNOWN_TASK", () => repo.build({ only: "T-9" }));
  repo.write({ "tasks.md": `${TWO}A note.\n` });
  const { warnings } = await repo.build({ only: "T-2" });
  assert.deepEqual([repo.read("x"), repo.read("y"), repo.read("tasks.md")], [null, "T-2\n", `${TWO}A note.\n`]);
  assert.match(warnings.join("\n"), /depends on T-1[^]*not ticked/);
});

test("a list outside the repository builds its first commit", async () => {
  const repo = buildRepo("");
  repo.git("switch", "-q", "--orphan", "fresh");
  repo.write({ "../list.md": TWO });
  assert.equal(repo.mfc(["build", "../list.md", "--commit-per-task"]).status, 0);
  assert.deepEqual([repo.subjects().length, repo.read("y"), repo.status()], [2, "T-2\n", ""]);
});

test.run();
