import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, plan, Repo, SIMPLE, START, test } from "../support/repo.js";

const CHECKED = { checks: ["grep ALPHA a.txt && git diff --exit-code HEAD"] };

function addWorktree(repo, name, ...options) {
  repo.git("worktree", "add", "-q", repo.beside(name), ...options);
  return new Repo(repo.beside(name));
}

test("a linked worktree lands on its own branch, with the shared hooks and log", async () => {
  const repo = makeRepo();
  const side = addWorktree(repo, "side");
  repo.script(".git/hooks/pre-commit", 'echo hook >> "$BOX/ran"');
  const before = [repo.head(), repo.files()];
  const { commit, planId } = await side.lands(SIMPLE, CHECKED);
  assert.deepEqual([side.head(), side.read("a.txt"), side.status()], [commit, "ALPHA\n", ""]);
  assert.deepEqual([repo.head(), repo.files(), repo.noted("ran")], [...before, ["hook"]]);
  assert.equal((await (await repo.open()).show(planId)).commit, commit);
});

test("a branch that is checked out elsewhere is updated there, and the work there is respected", async () => {
  const repo = makeRepo();
  const side = addWorktree(repo, "side");
  side.write({ "b.txt": "mine\n" });
  await side.staysPut("UNCOMMITTED_CHANGES", () => repo.apply(plan(edit("b.txt", "beta", "x")), { branch: "side" }));
  await repo.lands(SIMPLE, { branch: "side" });
  await side.lands(plan(create("n", "n\n")), { branch: "main" });
  assert.deepEqual([side.read("a.txt"), side.read("n"), side.status()], ["ALPHA\n", null, " M b.txt"]);
  assert.deepEqual([repo.read("a.txt"), repo.read("n"), repo.status()], ["alpha\n", "n\n", ""]);
});

test("a branch that is checked out nowhere moves alone", async () => {
  const repo = makeRepo();
  repo.git("branch", "side");
  repo.write({ "a.txt": "mine\n" });
  const { files, index, worktrees } = repo.snapshot();
  await repo.lands(SIMPLE, { ...CHECKED, branch: "side" });
  assert.deepEqual({ ...repo.snapshot(), refs: "" }, { files, index, worktrees, refs: "" });
  assert.equal(repo.blob("side:a.txt"), "ALPHA\n");
  assert.match((await repo.refuses("UNKNOWN_BRANCH", SIMPLE, { branch: "sid" })).error.hint, /side/);
});

test("a branch in two checkouts, or in one that has gone, is refused", async () => {
  const repo = makeRepo();
  const twice = addWorktree(repo, "twice", "--force", "main");
  await repo.refuses("CHECKOUT_UNAVAILABLE", SIMPLE);
  twice.git("switch", "-qc", "gone");
  fs.renameSync(twice.root, repo.beside("moved"));
  await repo.refuses("CHECKOUT_UNAVAILABLE", SIMPLE, { branch: "gone" });
  await repo.lands(SIMPLE);
});

test("a worktree's old place, since taken by another repository, is not written to", async () => {
  const repo = makeRepo();
  const side = addWorktree(repo, "side");
  fs.rmSync(side.root, { recursive: true });
  const stranger = repo.clone("side");
  await stranger.staysPut("CHECKOUT_UNAVAILABLE", () => repo.apply(SIMPLE, { branch: "side" }));
});

test("a switch of branch during the checks lands on the first branch, and leaves the files alone", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE, { checks: ['git -C "$BOX/repo" checkout -qB other'] });
  assert.deepEqual([repo.blob("main:a.txt"), repo.read("a.txt"), repo.status()], ["ALPHA\n", "alpha\n", ""]);
});

test("a detached HEAD moves, and no branch with it", async () => {
  const repo = makeRepo();
  repo.git("switch", "-q", "--detach");
  const refs = repo.git("for-each-ref");
  const { commit } = await repo.lands(SIMPLE, CHECKED);
  assert.deepEqual([repo.head(), repo.git("for-each-ref"), repo.read("a.txt")], [commit, refs, "ALPHA\n"]);
  assert.deepEqual([repo.git("branch", "--show-current"), repo.status()], ["", ""]);
});

test("an unborn branch gets a first commit, through hooks and checks, without what the user staged", async () => {
  const repo = makeRepo({});
  repo.write({ staged: "mine\n" });
  repo.git("add", "staged");
  repo.script(".git/hooks/pre-commit", 'git diff --cached --name-only > "$BOX/ran"');
  const source = plan(create("a.txt", "ALPHA\n"));
  await repo.refuses("CHECK_FAILED", source, { checks: ["false"] });
  await repo.lands(source, CHECKED);
  assert.deepEqual([repo.git("log", "--format=%P"), repo.noted("ran"), repo.status()], ["", ["a.txt"], "A  staged"]);
});

test("a bare repository takes its checks and attributes from the commit", async () => {
  const mfcrc = JSON.stringify({ checks: ["test ! -e forbidden"] });
  const bare = makeRepo({ ...START, ".mfcrc": mfcrc, ".gitattributes": "n text\n" }).clone("bare.git", "--bare");
  const old = bare.head();
  const { error } = await bare.apply(plan(create("forbidden", "")));
  assert.deepEqual([error.code, bare.head(), bare.leftovers()], ["CHECK_FAILED", old, []]);
  await bare.lands(plan(...SIMPLE.files, create("n", "n\r\n")), CHECKED);
  assert.deepEqual([bare.blob("HEAD:a.txt"), bare.blob("HEAD:n")], ["ALPHA\n", "n\n"]);
  assert.deepEqual([bare.read("a.txt"), bare.read("index")], [null, null]);

  const main = addWorktree(bare, "main", "main");
  await bare.lands(plan(create("from-bare", "")));
  await main.lands(plan(create("from-worktree", "")), CHECKED);
  assert.deepEqual([main.read("from-bare"), main.read("from-worktree"), main.status()], ["", "", ""]);
});

test("a git folder that is kept apart from its checkout", async () => {
  const repo = makeRepo(START, ["--separate-git-dir=../apart"]);
  await repo.lands(SIMPLE, CHECKED);
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["ALPHA\n", ""]);
  const side = addWorktree(repo, "side");
  await repo.staysPut("CHECKOUT_UNAVAILABLE", () => side.apply(plan(create("n", "")), { branch: "main" }));
});

test.run();
