import assert from "node:assert/strict";
import fs from "node:fs";
import { spawnSync } from "node:child_process";
import { makeRepo, NINE_LINES, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const nine = (from, to) => NINE_LINES.replace(from, to);

test("commits and uncommitted work land as one commit, which undo takes back", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "*.log\n" });
  const work = await startIn(repo, "tax");
  work.commit({ "a.txt": "one\n" }, "First step");
  work.write({ "c.txt": "two\n" });
  work.git("add", "-A");
  work.git("commit", "-q", "-m", "Second step", "--author", "Other <other@example.com>");
  const oldTip = work.head();
  work.write({ "b.txt": null, "new dir/é.txt": "three\n", "debug.log": "ignored\n" });

  const { planId, source, branch } = await landsFrom(work);
  assert.deepEqual([branch, source.branch, source.moved], ["main", "tax", true]);
  assert.deepEqual([repo.git("rev-list", "--count", "HEAD"), work.head()], ["2", repo.head()]);
  assert.deepEqual([repo.status(), work.status(), work.git("rev-parse", "tax@{1}")], ["", "", oldTip]);
  assert.deepEqual(
    ["a.txt", "b.txt", "new dir/é.txt", "debug.log"].map((file) => repo.read(file)),
    ["one\n", null, "three\n", null],
  );
  assert.equal(work.read("debug.log"), "ignored\n");
  assert.match(
    repo.git("log", "-1", "--format=%B"),
    /^First step\n\n\* Second step\n\n[^]*Co-authored-by: Other <other@/,
  );

  await (await repo.open()).undo(planId);
  assert.equal(repo.git("diff", "HEAD~2", "HEAD"), "");
});

test("the merge follows a rename on the target, and uses the user's merge driver", async () => {
  const repo = makeRepo({ n: NINE_LINES, list: "a\n", ".gitattributes": "list merge=union\n" });
  const work = await startIn(repo, "w", { n: nine("9", "nine"), list: "a\nmine\n" });
  repo.commit({ n: null, moved: nine("1", "one"), list: "a\ntheirs\n" });
  await landsFrom(work);
  for (const side of [repo, work]) {
    assert.deepEqual(
      ["n", "moved", "list"].map((file) => side.read(file)),
      [null, nine("1", "one").replace("9", "nine"), "a\ntheirs\nmine\n"],
    );
  }
});

test("a conflict that no markers can show changes nothing, and the commands of its hint resolve it", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { "a.txt": "\0mine\n" });
  repo.commit({ "a.txt": "\0theirs\n" });
  const { error } = await refusesFrom(repo, work, "MERGE_CONFLICT");
  assert.deepEqual(
    error.problems.map(({ file }) => file),
    ["a.txt"],
  );
  assert.equal(spawnSync("sh", ["-c", /`(.+?)`/.exec(error.hint)[1]]).status, 1);
  await refusesFrom(repo, work, "OPERATION_IN_PROGRESS");
  work.commit({ "a.txt": "both\n" });
  await landsFrom(work);
  assert.equal(repo.read("a.txt"), "both\n");
});

test("the target's .mfcrc judges, whatever the source has made of its own", async () => {
  const repo = makeRepo({
    ...START,
    ".mfcrc": JSON.stringify({ checks: ["grep -q alpha a.txt"], protect: ["b.txt"] }),
  });
  const work = await startIn(repo, "w", { ".mfcrc": "{}", "a.txt": "bad\n" });
  await refusesFrom(repo, work, "CHECK_FAILED");
  work.write({ "a.txt": "alpha too\n", "b.txt": "changed\n" });
  await refusesFrom(repo, work, "PROTECTED_PATH");
});

test("what is typed and committed during the checks stays, and is all that the next land brings", async () => {
  const repo = makeRepo({ n: NINE_LINES });
  const work = await startIn(repo, "w", { n: nine("1", "one") });
  const landing = landsFrom(work, { checks: [WAIT_FOR_GO] });
  await until(() => repo.read("../waiting"));
  work.commit({ later: "committed\n" }, "Later");
  work.write({ n: nine("1", "one").replace("2", "two") });
  repo.write({ "../go": "" });
  await landing;
  assert.deepEqual([repo.read("n"), repo.read("later"), work.status()], [nine("1", "one"), null, " M n"]);
  const { diffstat } = await landsFrom(work);
  assert.deepEqual(
    diffstat.map(({ path, added }) => [path, added]),
    [
      ["later", 1],
      ["n", 1],
    ],
  );
});

test("--only and --committed leave the other uncommitted work where it is", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ c: "committed\n" });
  work.write({ "a.txt": "chosen\n", "b.txt": "left\n" });
  assert.deepEqual((await landsFrom(work, { committed: true })).filesChanged, ["c"]);
  assert.deepEqual((await landsFrom(work, { only: ["a.txt"] })).filesChanged, ["a.txt"]);
  assert.deepEqual([work.status(), work.read("b.txt")], [" M b.txt", "left\n"]);
  await refusesFrom(repo, work, "INVALID_PATH", { only: ["nowhere"] });
});

test("--keep-commits lands each commit after one check, and undo takes back all", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  for (const name of ["one", "two"]) work.commit({ [name]: name }, name);
  repo.commit({ "b.txt": "meanwhile\n" }, "meanwhile");
  const before = repo.head();
  const { planId } = await landsFrom(work, { keepCommits: true, checks: ['echo ran >> "$BOX/runs"'] });
  assert.deepEqual([repo.git("log", "-3", "--format=%s"), repo.noted("runs")], ["two\none\nmeanwhile", ["ran"]]);
  assert.equal(repo.git("rev-parse", "main@{1}"), before);
  await (await repo.open()).undo(planId);
  assert.equal(repo.git("diff", before, "HEAD"), "");
});

test("--remove takes the worktree and its branch, unless they hold work that has not landed", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { one: "1\n", two: "2\n" });
  const first = await landsFrom(repo, { remove: true, only: ["one"] }, "w");
  assert.deepEqual([first.source.removed, work.read("two")], [false, "2\n"]);
  assert.match(first.warnings.join(), /has not landed: two/);
  await landsFrom(repo, { remove: true }, work.root);
  assert.deepEqual([fs.existsSync(work.root), repo.git("branch")], [false, "* main"]);
});

test("in the target's own checkout, land commits the uncommitted work, and trusts its own dry run", async () => {
  const repo = makeRepo();
  const options = { checks: ['test ! -d .git && echo ran >> "$BOX/runs"'], message: "Mine" };
  repo.write({ "a.txt": "edited\n", c: "new\n" });
  assert.equal((await land(repo, { ...options, dryRun: true })).status, "completed");
  assert.equal(repo.status(), " M a.txt\n?? c");
  await landsFrom(repo, options);
  assert.deepEqual([repo.status(), repo.git("log", "-1", "--format=%s"), repo.noted("runs")], ["", "Mine", ["ran"]]);
});

test("a branch with no worktree, and a commit, are sources too", async () => {
  const repo = makeRepo();
  repo.git("switch", "-q", "-c", "side");
  for (const name of ["one", "two"]) repo.commit({ [name]: name }, name);
  repo.git("switch", "-q", "main");
  assert.deepEqual((await landsFrom(repo, {}, "side~1")).filesChanged, ["one"]);
  assert.deepEqual((await landsFrom(repo, {}, "side")).filesChanged, ["two"]);
  assert.equal(repo.git("rev-parse", "side"), repo.head());
});

test("commit hooks see the source's branch", async () => {
  const repo = makeRepo();
  repo.script(".git/hooks/commit-msg", 'echo "On $(git branch --show-current)" > "$1"');
  await landsFrom(await startIn(repo, "PAY-7", { c: "" }));
  assert.equal(repo.git("log", "-1", "--format=%s"), "On PAY-7");
});

test("the user's edit in the target's checkout is refused, or merged with --dirty merge", async () => {
  const repo = makeRepo({ n: NINE_LINES });
  const work = await startIn(repo, "w", { n: nine("1", "one") });
  repo.write({ n: nine("9", "nine") });
  await refusesFrom(repo, work, "UNCOMMITTED_CHANGES");
  await landsFrom(work, { dirty: "merge" });
  assert.deepEqual([repo.blob("HEAD:n"), repo.read("n")], [nine("1", "one"), nine("1", "one").replace("9", "nine")]);
});

test("an unknown source, unrelated history and a nested repository are refused", async () => {
  const repo = makeRepo();
  await repo.staysPut("UNKNOWN_SOURCE", () => land(repo, {}, "--nowhere"));
  repo.git("branch", "alone", repo.git("commit-tree", "-m", "alone", "HEAD^{tree}"));
  await repo.staysPut("UNRELATED_HISTORY", () => land(repo, {}, "alone"));
  const work = await startIn(repo, "w");
  repo.clone("repo.worktrees/w/nested");
  await refusesFrom(repo, work, "NOT_A_FILE");
});

test("a diff with blob ids is merged three ways, and undo follows a rename", async () => {
  const repo = makeRepo({ n: NINE_LINES });
  repo.write({ n: nine("5", "five") });
  const diff = `${repo.git("diff")}\n`;
  repo.git("restore", "n");
  repo.commit({ n: nine("3", "three") });
  const { planId } = await repo.lands(diff);
  assert.equal(repo.read("n"), nine("3", "three").replace("5", "five"));
  repo.git("mv", "n", "m");
  repo.commit();
  await (await repo.open()).undo(planId);
  assert.equal(repo.read("m"), nine("3", "three"));
});

test.run();
