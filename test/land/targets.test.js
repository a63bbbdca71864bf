import assert from "node:assert/strict";
import { create, edit, makeRepo, plan, Repo, START, test } from "../support/repo.js";
import {
  addWorktree,
  filesOn,
  followHint,
  land,
  landsFrom,
  landWhile,
  refusesFrom,
  startIn,
  startOn,
} from "../support/worktrees.js";

const rules = (config) => ({ ".mfcrc": JSON.stringify(config) });
const NO_DRAFT = rules({ checks: ["! grep DRAFT a.txt"] });

function withBranch(repo, name, files) {
  repo.git("switch", "-qc", name);
  repo.commit(files);
  repo.git("switch", "-q", "main");
}

test("work lands where it came from, whatever the main checkout has since", async () => {
  const repo = makeRepo();
  withBranch(repo, "review", { theirs: "" });
  const worktrees = [await startIn(repo, "started", { one: "" }), addWorktree(repo, "added", { two: "" })];
  repo.git("switch", "-q", "review");
  for (const worktree of worktrees) assert.equal((await landsFrom(worktree)).branch, "main");
  worktrees[1].write({ three: "" });
  assert.equal((await landsFrom(repo, {}, "added")).branch, "main");
  assert.deepEqual(filesOn(repo, "main"), ["a.txt", "b.txt", "one", "three", "two"]);
  assert.deepEqual(filesOn(repo, "review"), ["a.txt", "b.txt", "theirs"]);
});

test.slow(
  "the record follows a renamed branch, a renamed target, a moved folder and a new branch in the worktree",
  async () => {
    const repo = makeRepo();
    withBranch(repo, "next", { unreleased: "" });
    const first = await startOn(repo, "w", "next", { one: "" });
    first.git("branch", "-m", "renamed");
    repo.git("branch", "-m", "next", "later");
    repo.git("worktree", "move", first.root, repo.beside("moved"));
    const worktree = new Repo(repo.beside("moved"));
    assert.equal((await landsFrom(worktree)).branch, "later");
    worktree.git("switch", "-qc", "second");
    worktree.write({ two: "" });
    assert.equal((await landsFrom(worktree)).branch, "later");
    worktree.git("switch", "-q", "--detach");
    worktree.write({ three: "" });
    assert.equal((await landsFrom(worktree)).branch, "later");
  },
);

test.slow("a branch that was made again under an old name does not get the old record", async () => {
  const repo = makeRepo();
  withBranch(repo, "develop", { unreleased: "" });
  repo.git("worktree", "remove", (await startOn(repo, "w", "develop")).root);
  repo.git("branch", "-D", "w");
  assert.equal((await landsFrom(addWorktree(repo, "w", { fix: "" }))).branch, "main");
});

test.slow("a worktree that git made lands on the branch that it was made from, named or not", async () => {
  const repo = makeRepo();
  withBranch(repo, "develop", { unreleased: "" });
  const ways = {
    named: ["-b", "named", "develop"],
    hash: ["-b", "hash", "develop^0"],
    detached: ["--detach", "develop"],
  };
  for (const [name, args] of Object.entries(ways)) {
    repo.git("worktree", "add", "-q", repo.beside(name), ...args);
    const worktree = new Repo(repo.beside(name));
    worktree.write({ [name]: "" });
    assert.equal((await landsFrom(worktree)).branch, "develop", name);
  }
});

test.slow("where two branches may be the origin, or the target is gone, land names the choices", async () => {
  const repo = makeRepo();
  const shared = repo.git("commit-tree", "-p", "main", "-m", "Release", "main^{tree}");
  for (const name of ["release/1", "release/2"]) repo.git("branch", name, shared);
  repo.git("worktree", "add", "-q", "-b", "w", "../w", "release/1^0");
  const worktree = new Repo(repo.beside("w"));
  worktree.write({ fix: "" });
  assert.match((await refusesFrom(repo, worktree, "AMBIGUOUS_TARGET")).error.hint, /release\/1, release\/2/);
  await landsFrom(worktree, { branch: "release/2" });
  repo.git("branch", "-D", "release/2");
  worktree.write({ more: "" });
  assert.match((await refusesFrom(repo, worktree, "UNKNOWN_BRANCH")).error.message, /release\/2/);
});

test.slow("commits from another branch stop the landing, however they came, and each way out works", async () => {
  const ways = {
    began: (repo) => startOn(repo, "w", "develop"),
    merged: async (repo) =>
      ((one) => (one.git("merge", "-q", "--no-ff", "-m", "Merge", "develop"), one))(await startIn(repo, "w")),
    rebased: async (repo) => ((one) => (one.git("rebase", "-q", "develop"), one))(await startIn(repo, "w")),
  };
  for (const [name, make] of Object.entries(ways)) {
    const repo = makeRepo();
    withBranch(repo, "develop", { unreleased: "u\n" });
    const worktree = await make(repo);
    worktree.commit({ fix: "f\n" }, "Fix");
    const refusal = await refusesFrom(repo, worktree, "INHERITED_COMMITS", { branch: "main" });
    assert.match(refusal.error.message, /a commit from develop/);
    followHint(worktree, refusal, name === "merged" ? "git mfc land" : "git rebase");
    if (name !== "merged") await landsFrom(worktree, { branch: "main" });
    assert.deepEqual(filesOn(repo, "main").slice(2), name === "merged" ? ["fix", "unreleased"] : ["fix"]);
  }
});

test.slow("a long-lived branch lands what is new each time, and is neither moved nor removed", async () => {
  const repo = makeRepo();
  withBranch(repo, "develop", { n: "1\n" });
  const worktree = await startOn(repo, "w", "develop", { n: "2\n" });
  const tip = repo.git("rev-parse", "develop");
  const { source, warnings } = await landsFrom(repo, { remove: true }, "develop");
  assert.deepEqual([source.moved, source.removed, repo.git("rev-parse", "develop")], [false, false, tip]);
  assert.match(warnings[0], /not removed/);
  assert.equal((await landsFrom(worktree)).branch, "develop");
  await landsFrom(repo, {}, "develop");
  assert.equal(repo.read("n"), "2\n");
});

test.slow("a target behind its upstream is fast-forwarded, and one that has parted from it is refused", async () => {
  const origin = makeRepo();
  const repo = origin.clone("clone");
  const fromUpstream = (name) => {
    origin.commit({ [`${name}-theirs`]: "t\n" });
    repo.git("fetch", "-q");
    repo.git("worktree", "add", "-q", "-b", name, repo.beside(name), "origin/main");
    const worktree = new Repo(repo.beside(name));
    worktree.write({ [name]: "" });
    return worktree;
  };
  await landsFrom(fromUpstream("one"));
  assert.deepEqual([repo.git("rev-parse", "main~"), repo.status()], [origin.head(), ""]);
  assert.match((await refusesFrom(repo, fromUpstream("two"), "INHERITED_COMMITS")).error.hint, /pull --rebase/);
});

test.slow("start takes an existing branch, and gives its worktree again", async () => {
  const repo = makeRepo();
  withBranch(repo, "old", { old: "" });
  const worktree = await startIn(repo, "old");
  assert.equal((await startIn(repo, "old")).root, worktree.root);
  await assert.rejects(startIn(repo, "main"), { code: "BRANCH_EXISTS" });
  await landsFrom(worktree);
  assert.equal(repo.read("old"), "");
});

test.slow("every command obeys the target's rules", async () => {
  const repo = makeRepo({ ...START, ...NO_DRAFT });
  const worktree = await startIn(repo, "w", rules({}));
  await worktree.refuses("CHECK_FAILED", plan(edit("a.txt", "alpha", "DRAFT")), { branch: "main" });
});

test.slow("rules that change while a plan is being checked hold for it, committed or not", async () => {
  for (const how of ["write", "commit"]) {
    const repo = makeRepo();
    const worktree = await startIn(repo, "w", { "a.txt": "DRAFT\n" });
    assert.equal((await landWhile(worktree, () => repo[how](NO_DRAFT))).error?.code, "CHECK_FAILED");
    const repository = await repo.open();
    repository.on("check:started", () => repo[how](rules({ protect: ["key"] })));
    assert.equal((await repository.apply(plan(create("key", "k\n")))).error?.code, "PROTECTED_PATH");
  }
});

test.slow("undo in a worktree reverses its own plans, where they landed", async () => {
  const repo = makeRepo();
  const [mine, other] = [await startIn(repo, "mine", { one: "" }), await startIn(repo, "other", { two: "" })];
  await landsFrom(mine);
  await landsFrom(other);
  await mine.lands(plan(create("draft", "d\n")));
  const undo = async () => (await mine.open()).undo();
  assert.deepEqual([(await undo()).branch, mine.read("draft")], ["mine", null]);
  assert.deepEqual([(await undo()).branch, filesOn(repo, "main").slice(2)], ["main", ["two"]]);
  await assert.rejects(undo(), { code: "NOTHING_TO_UNDO" });
  mine.git("reset", "-q", "--hard", "HEAD~2");
  assert.match((await land(mine)).warnings[0], /was undone/);
});

test.slow("the trailers of squashed commits stay trailers, also under another message", async () => {
  for (const message of [undefined, "Both steps"]) {
    const repo = makeRepo();
    const worktree = await startIn(repo, "w");
    worktree.commit({ one: "" }, "One\n\nWhy.\n\nRefs: 1\nSigned-off-by: Test <test@example.com>");
    worktree.commit({ two: "" }, "Two\n\nRefs: 2\n  and 3\nSigned-off-by: Test <test@example.com>");
    const { planId } = await landsFrom(worktree, { message });
    assert.deepEqual(repo.git("log", "-1", "--format=%(trailers)").split("\n"), [
      "Refs: 1",
      "Signed-off-by: Test <test@example.com>",
      "Refs: 2 and 3",
      `Change-Plan: ${planId}`,
    ]);
  }
});

test.run();
